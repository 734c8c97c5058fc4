package main

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

var historyCommand = command{
	name: "history", arguments: "DIR [FLAGS]", summary: "list the changes of a dataset",
	examples: []string{"recordmill history out/events/1.0.0", "recordmill history out/events/1.0.0 --json"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		asJSON := flags.Bool("json", false, "print one JSON object")
		return func(ctx context.Context, dirs []string) error {
			if err := checkFolders(dirs, 1); err != nil {
				return err
			}
			changes, err := shards.ReadHistory(ctx, dirs[0])
			switch {
			case err != nil && *asJSON:
				return c.conclude(err, true, newEnding(err, time.Now(), c), "")
			case err != nil:
				return err
			case *asJSON:
				return c.printJSON(map[string]any{"changes": changes})
			}
			var lines []string
			for _, change := range changes {
				lines = append(lines, fmt.Sprintf("%s  %-8s  +%s -%s = %s", change.Time.Format(time.RFC3339), display.Escape(change.Command),
					display.Number(change.Added), display.Number(change.Removed), display.Count(change.Records, "record")))
				lines = append(lines, changeLines(&change)...)
			}
			return c.print(strings.Join(lines, "\n"))
		}
	},
}

// changeLines words all of a change but its records.
func changeLines(change *shards.Change) (lines []string) {
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, "  "+label+" "+display.Escape(text))
		}
	}
	add("added:", someNames(change.InputsAdded))
	add("changed:", someNames(change.InputsChanged))
	add("removed:", someNames(change.InputsRemoved))
	add("read unchanged files too, since", change.Why)
	add("where:", change.Where)
	add("to:", change.From)
	for _, rule := range change.Undone {
		add("undid the delete where:", rule)
	}
	return lines
}

func someNames(n shards.Names) string {
	shown := n.Names[:min(len(n.Names), 5)]
	text := strings.Join(shown, ", ")
	if n.Count > len(shown) {
		text += " and " + display.Count(n.Count-len(shown), "more input")
	}
	return text
}
