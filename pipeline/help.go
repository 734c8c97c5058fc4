package main

import (
	"flag"
	"fmt"
	"strings"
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
