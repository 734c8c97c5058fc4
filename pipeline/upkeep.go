package main

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/engine/upkeep"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/transforms"
)

var deleteCommand = command{
	name: "delete", arguments: "DIR --where=EXPRESSION [FLAGS]", summary: "remove records from a dataset for good",
	examples: []string{`recordmill delete out/events/1.0.0 --where='user == "u42"' --dry_run`},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		u, deletion := newUpkeep(flags, c), upkeep.Deletion{}
		u.defineDryRun(flags)
		flags.StringVar(&deletion.Where, "where", "", "remove the records for which this CEL `expression` holds, now and in later appends and syncs")
		flags.BoolVar(&deletion.RemovesRaw, "remove_raw", false, "also remove rejected.jsonl and dropped.jsonl, whose raw input the rule cannot judge")
		return func(ctx context.Context, dirs []string) error {
			return u.run(ctx, dirs, 1, describeDeletion, func(ctx context.Context) (upkeep.Result, error) {
				if deletion.Options = u.options; strings.TrimSpace(deletion.Where) == "" {
					return upkeep.Result{}, usageError("delete needs --where, which says which records to remove")
				}
				return deletion.Run(ctx, dirs[0])
			})
		}
	},
}

var compactCommand = command{
	name: "compact", arguments: "DIR [FLAGS]", summary: "join a dataset's small shards",
	examples: []string{"recordmill compact out/events/1.0.0", "recordmill compact gs://bucket/events/1.0.0 --shard_size=1GiB --wait=1h"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		u, compaction := newUpkeep(flags, c), upkeep.Compaction{}
		u.defineDryRun(flags)
		flags.Func("shard_size", "join shards up to this `size` (default: that of the last build)", func(text string) (err error) {
			compaction.ShardSize, err = schema.ParseSize(text)
			return err
		})
		return func(ctx context.Context, dirs []string) error {
			return u.run(ctx, dirs, 1, describeCompaction, func(ctx context.Context) (upkeep.Result, error) {
				compaction.Options = u.options
				return compaction.Run(ctx, dirs[0])
			})
		}
	},
}

var snapshotCommand = command{
	name: "snapshot", arguments: "DIR TO [FLAGS]", summary: "make a frozen copy of a dataset, or roll back to one",
	examples: []string{"recordmill snapshot out/events/1.0.0 runs/42/data", "recordmill snapshot runs/42/data out/events/1.0.0 --overwrite"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		u, copying := newUpkeep(flags, c), upkeep.Copy{}
		flags.BoolVar(&copying.Overwrite, "overwrite", false, "replace the dataset in TO; that rolls it back, unless it is a snapshot")
		return func(ctx context.Context, dirs []string) error {
			return u.run(ctx, dirs, 2, describeCopy, func(ctx context.Context) (upkeep.Result, error) {
				copying.Options = u.options
				return copying.Run(ctx, dirs[0], dirs[1])
			})
		}
	},
}

// An upkeepCommand is what delete, compact and snapshot share.
type upkeepCommand struct {
	console *console
	options upkeep.Options
	json    bool
}

func newUpkeep(flags *flag.FlagSet, c *console) *upkeepCommand {
	u := &upkeepCommand{console: c}
	flags.BoolVar(&u.json, "json", false, "print the result as one JSON object, on failure too")
	flags.DurationVar(&u.options.Wait, "wait", 10*time.Second, "the longest `time` to wait for a build that has the folder (default 10s)")
	c.defineQuiet(flags)
	return u
}

func (u *upkeepCommand) defineDryRun(flags *flag.FlagSet) {
	flags.BoolVar(&u.options.DryRun, "dry_run", false, "only say what would be done")
}

// An upkeepOutcome is the object that --json prints.
type upkeepOutcome struct {
	ending
	changeOutcome
	Removed   int64 `json:"removed"`
	NewShards int   `json:"new_shards"`
	// Undone has the rules of deletion that a rollback has given up.
	Undone []string `json:"undone,omitempty"`
}

// A describer returns the status of a command that has changed something, and words its result.
type describer func(o upkeepOutcome, r upkeep.Result, isDryRun bool) (status, words string)

func (u *upkeepCommand) run(ctx context.Context, dirs []string, want int, describe describer, do func(context.Context) (upkeep.Result, error)) error {
	began := time.Now()
	var result upkeep.Result
	err := checkFolders(dirs, want)
	if err == nil {
		ctx, total, stop := u.console.showReading(ctx)
		u.options.Warn, u.options.OnSize = u.console.warn, func(bytes int64) { total.Add(bytes) }
		result, err = do(ctx)
		stop()
	}
	o := upkeepOutcome{ending: newEnding(err, began, u.console)}
	var words string
	if err == nil {
		o.Output, o.NewShards = dirs[len(dirs)-1], result.NewShards
		o.changeOutcome = newChangeOutcome(result.Change, result.OldShards)
		if result.Change != nil {
			o.Removed, o.Undone = result.Change.Removed, result.Change.Undone
		}
		o.describe(result.Manifest)
		if o.Status, words = describe(o, result, u.options.DryRun); u.options.DryRun {
			o.Status = string(transforms.DryRun)
		}
	}
	return u.console.conclude(err, u.json, o, words)
}

// checkFolders wants one, or two.
func checkFolders(dirs []string, want int) error {
	switch {
	case len(dirs) != want && want == 1:
		return usageError("give one dataset's folder")
	case len(dirs) != want:
		return usageError("give a dataset's folder, and then the folder for its copy")
	}
	return checkPaths(dirs...)
}

func describeDeletion(o upkeepOutcome, _ upkeep.Result, isDryRun bool) (status, words string) {
	what := fmt.Sprintf("%s from %s of %s", display.Count(o.Removed, "record"), display.Count(o.OldShards, "shard"), display.Escape(o.Output))
	if isDryRun {
		return "", "Dry run: this would delete " + what + "."
	}
	return "deleted", fmt.Sprintf("Deleted %s in %.1f s. It has %s, and later appends and syncs obey the rule.",
		what, o.Seconds, display.Count(o.TotalRecords, "record"))
}

func describeCompaction(o upkeepOutcome, _ upkeep.Result, isDryRun bool) (status, words string) {
	dir := display.Escape(o.Output)
	what := fmt.Sprintf("%s of %s into %s", display.Count(o.OldShards, "shard"), dir, display.Number(o.NewShards))
	switch {
	case o.OldShards == 0:
		return string(transforms.UpToDate), dir + " has no shards to join."
	case isDryRun:
		return "", "Dry run: this would join " + what + "."
	}
	return "compacted", fmt.Sprintf("Joined %s in %.1f s.", what, o.Seconds)
}

func describeCopy(o upkeepOutcome, r upkeep.Result, _ bool) (status, words string) {
	dir, records := display.Escape(o.Output), display.Count(o.TotalRecords, "record")
	if r.Change != nil {
		return "rolled_back", fmt.Sprintf("Rolled %s back to %s, with %s.", dir, display.Escape(r.Change.From), records)
	}
	return "copied", fmt.Sprintf("Copied %s to %s in %.1f s.", records, dir, o.Seconds)
}
