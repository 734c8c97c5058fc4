package main

import (
	"context"
	"flag"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

func overview() string {
	var b strings.Builder
	b.WriteString("Recordmill turns raw records into datasets for machine learning.\n\nUsage: recordmill [COMMAND] [FLAGS]\n\nCommands (with none, build is meant):\n")
	for _, cmd := range commands() {
		fmt.Fprintf(&b, "  %-8s %s\n", cmd.name, cmd.summary)
	}
	b.WriteString("\n\"recordmill help COMMAND\" gives a command's flags and examples, and \"recordmill help beam\" the runners' flags.")
	return b.String()
}

func help(args []string, c *console) error {
	switch {
	case len(args) == 0:
		return c.print(overview())
	case args[0] == "beam":
		return c.print("Flags of Apache Beam's runners, for recordmill build:\n" + flagList(flag.CommandLine, func(string) bool { return true }))
	}
	cmd, err := findCommand(args[0])
	if err != nil {
		return err
	}
	return c.print(usage(cmd))
}

func usage(cmd command) string {
	flags := flag.NewFlagSet(cmd.name, flag.ContinueOnError)
	cmd.define(flags, nil)
	text := fmt.Sprintf("Usage: recordmill %s\n\n%s.\n\nExamples:\n  %s",
		strings.TrimSpace(cmd.name+" "+cmd.arguments), strings.ToUpper(cmd.summary[:1])+cmd.summary[1:], strings.Join(cmd.examples, "\n  "))
	if own := flagList(flags, func(name string) bool { return name == "runner" || flag.Lookup(name) == nil }); own != "" {
		text += "\n\nFlags:" + own
	}
	return text
}

func flagList(flags *flag.FlagSet, shown func(name string) bool) string {
	var b strings.Builder
	flags.VisitAll(func(f *flag.Flag) {
		if !shown(f.Name) {
			return
		}
		value, text := flag.UnquoteUsage(f)
		if value != "" {
			value = "=" + strings.ToUpper(value)
		}
		fmt.Fprintf(&b, "\n  %-26s %s", "--"+f.Name+value, strings.ReplaceAll(text, "`", ""))
	})
	return b.String()
}

// version is set when a release is linked.
var version string

var versionCommand = command{
	name: "version", summary: "print the version", examples: []string{"recordmill version"},
	define: func(_ *flag.FlagSet, c *console) func(context.Context, []string) error {
		return func(context.Context, []string) error {
			name := version
			if info, ok := debug.ReadBuildInfo(); ok && name == "" {
				name = info.Main.Version
			}
			return c.print(fmt.Sprintf("recordmill %s (dataset format %d, %s, %s/%s)", name, shards.FormatVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH))
		}
	},
}

var schemaCommand = command{
	name: "schema", summary: "print the JSON Schema of a spec, for editors", examples: []string{"recordmill schema > spec.schema.json"},
	define: func(_ *flag.FlagSet, c *console) func(context.Context, []string) error {
		return func(context.Context, []string) error { return c.print(strings.TrimSpace(specs.JSONSchema())) }
	},
}

// recordsName matches files that hold records. It leaves out .json, since JSON is YAML and so may be a spec.
var recordsName = regexp.MustCompile(`(?i)\.(jsonl|ndjson|csv|tsv|parquet|avro|tfrecord)(\.(gz|zst|bz2))?$`)

func isYAML(path string) bool {
	return strings.HasSuffix(path, ".yaml") || strings.HasSuffix(path, ".yml")
}

func suggestSpecFlag(path string) string {
	return "; did you mean --spec=" + display.Escape(path) + "?"
}

func suggestInfer(path string) string {
	return `; "recordmill infer ` + display.Escape(path) + ` > spec.yaml" writes a spec`
}

// suggestForArgument guesses what was meant by an argument of build or check, which take only flags.
func suggestForArgument(arg string) string {
	switch {
	case isYAML(arg):
		return suggestSpecFlag(arg)
	case arg == "true" || arg == "false":
		return "; a switch takes its value after =, as in --shuffle=" + arg
	}
	return "; give files with --input, and put a glob in quotes"
}
