package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A command is one thing that the program does.
type command struct {
	name, arguments, summary string
	examples                 []string
	// define adds the command's flags, and returns what runs it with the other arguments.
	define func(*flag.FlagSet, *console) func(ctx context.Context, args []string) error
}

func commands() []command {
	return []command{
		buildCommand, checkCommand, previewCommand, inferCommand, catCommand, verifyCommand, inspectCommand, diffCommand,
		deleteCommand, compactCommand, snapshotCommand, historyCommand, prepareCommand, schemaCommand, versionCommand,
	}
}

// The exit codes.
const (
	exitFailure     = 1
	exitWrongCall   = 2
	exitInterrupted = 130
)

// A usageError is a wrong call.
type usageError string

func (e usageError) Error() string { return string(e) }

func exitCode(err error) int {
	switch {
	case err == nil, errors.Is(err, syscall.EPIPE) && !errors.As(err, new(*storage.Error)):
		return 0
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.As(err, new(usageError)), errors.As(err, new(schema.Problems)), errors.As(err, new(*shards.Refusal)):
		return exitWrongCall
	}
	return exitFailure
}

func run(ctx context.Context, args []string, c *console) int {
	err := dispatch(ctx, args, c)
	code := exitCode(err)
	if code == exitInterrupted {
		c.note("interrupted")
	} else if code != 0 {
		c.fail(err)
	}
	return code
}

func dispatch(ctx context.Context, args []string, c *console) error {
	name := buildCommand.name
	switch {
	case len(args) == 0:
		return usageError(overview())
	case args[0] == "help":
		return help(args[1:], c)
	case len(args) == 1 && slices.Contains([]string{"-h", "-help", "--help"}, args[0]):
		return c.print(overview() + "\n\n" + usage(buildCommand))
	case args[0] == "--version" && len(args) == 1:
		name, args = versionCommand.name, nil
	case !strings.HasPrefix(args[0], "-"):
		name, args = args[0], args[1:]
	}
	cmd, err := findCommand(name)
	if err != nil {
		return err
	}
	flags := flag.NewFlagSet(cmd.name, flag.ContinueOnError)
	start := cmd.define(flags, c)
	positional, err := parseFlags(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		return c.print(usage(cmd))
	} else if err != nil {
		if flags.Lookup("json") != nil && slices.Contains(args, "--json") {
			_ = c.printJSON(newOutcome(err, time.Now(), c)) // the wrong call matters more
		}
		return err
	}
	return start(ctx, positional)
}

func findCommand(name string) (command, error) {
	var names []string
	for _, cmd := range commands() {
		names = append(names, cmd.name)
		if cmd.name == name {
			return cmd, nil
		}
	}
	advice := display.Suggest(name, names)
	if isYAML(name) {
		advice = suggestSpecFlag(name)
	} else if _, err := os.Stat(name); err == nil && advice == "" {
		advice = suggestInfer(name)
	}
	return command{}, usageError(fmt.Sprintf("unknown command %s%s\n\"recordmill help\" lists the commands", display.Quote(name), advice))
}

// parseFlags lets flags follow positional arguments, up to a "--".
func parseFlags(flags *flag.FlagSet, args []string) (positional []string, err error) {
	flags.SetOutput(io.Discard)
	var literal []string
	if end := slices.Index(args, "--"); end >= 0 {
		args, literal = args[:end], args[end+1:]
	}
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, err
		} else if err != nil {
			return nil, flagError(flags, err)
		}
		args = flags.Args()
		if len(args) == 0 {
			return append(positional, literal...), nil
		}
		positional, args = append(positional, args[0]), args[1:]
	}
}

func flagError(flags *flag.FlagSet, err error) error {
	message := strings.NewReplacer("flag -", "flag --", "for -", "for --", ": -", ": --").Replace(err.Error())
	if name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		known := map[string]bool{}
		flags.VisitAll(func(f *flag.Flag) { known["--"+f.Name] = true })
		message = "unknown flag --" + name + display.Suggest("--"+name, slices.Collect(maps.Keys(known)))
	}
	return usageError(display.Escape(message) + "\n\"recordmill help " + flags.Name() + "\" lists the flags")
}

// checkPaths makes an unknown scheme a wrong call, and never a local folder.
func checkPaths(paths ...string) error {
	for _, path := range paths {
		if err := storage.CheckScheme(path); err != nil {
			return usageError(err.Error())
		}
	}
	return nil
}
