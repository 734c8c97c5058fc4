package main

import (
	"cmp"
	"context"
	"flag"
	"time"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/pipeline/internal/tune"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms"
)

var buildCommand = command{
	name: "build", arguments: "--spec=FILE [FLAGS]", summary: "turn raw records into a sharded dataset",
	examples: []string{
		"recordmill --spec=specs/reviews.yaml",
		"recordmill --spec=s.yaml --input='train=data/*.jsonl.gz' --output=gs://bucket/reviews/1.0.0 --shuffle",
		"recordmill --spec=s.yaml --sync --max_bad_records=0.1% --json",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		b := &build{console: c}
		b.define(flags, c)
		flags.BoolVar(&b.options.Overwrite, "overwrite", false, "replace a different dataset, once the new one is ready")
		flags.BoolVar(&b.options.Force, "force", false, "build anew, even if the dataset is up to date")
		flags.BoolVar(&b.options.Append, "append", false, "add only the files and messages that the dataset does not have; use it from the first build on")
		flags.BoolVar(&b.options.Sync, "sync", false, "make the dataset hold what a fresh build would, reading only what has changed; with --dry_run, only say what that takes")
		flags.BoolVar(&b.options.KeepDropped, "keep_dropped", false, "list the records that rules and steps drop, in dropped.jsonl")
		flags.DurationVar(&b.interval, "watch", 0, "keep appending or syncing, looking for new input at this `interval`, such as 30s")
		flags.DurationVar(&b.maxWait, "max_wait", 0, "the longest `time` that a watch lets messages wait for a full shard (default: 20 intervals)")
		flags.BoolVar(&b.options.SkipLost, "skip_lost", false, "go on, once, though a topic has lost messages that were never read")
		flags.BoolVar(&b.options.Accept, "accept", false, "publish, once, in spite of a breach of expect")
		flags.DurationVar(&b.options.LeaseTerm, "lease", 0, "the `time` for which a dead build blocks its output in a bucket (default 2m)")
		b.runner.define(flags)
		return b.run
	},
}

var checkCommand = command{
	name: "check", arguments: "--spec=FILE [FLAGS]", summary: "check the spec and every record, and write nothing",
	examples: []string{"recordmill check --spec=specs/reviews.yaml", "recordmill check --spec=s.yaml --input=new.csv --limit=1000"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		b := &build{console: c}
		b.define(flags, c)
		return func(ctx context.Context, args []string) error {
			began := time.Now()
			spec, err := b.load(ctx, args)
			if err != nil {
				return b.report(nil, transforms.Result{}, err, began)
			}
			return b.once(ctx, spec, transforms.Check)
		}
	},
}

type build struct {
	specFlags
	console           *console
	runner            runnerFlags
	interval, maxWait time.Duration
}

func (b *build) run(ctx context.Context, args []string) error {
	began := time.Now()
	spec, err := b.load(ctx, args)
	if err == nil {
		err = b.runner.apply(spec, &b.options, b.console)
	}
	if err == nil && (b.interval < 0 || b.interval > 0 && b.options.Detached) {
		err = usageError("--watch needs a positive interval, and a launcher that waits for each job")
	}
	if err == nil && b.maxWait != 0 && (b.maxWait < 0 || b.interval == 0) {
		err = usageError("--max_wait needs a positive time, and --watch")
	}
	if err != nil {
		return b.report(nil, transforms.Result{}, err, began)
	}
	if b.options.Runner == "direct" {
		b.options.Threads = tune.Threads(b.options.Threads)
	}
	if b.interval > 0 {
		return b.watch(ctx, spec)
	}
	return b.once(ctx, spec, transforms.Build)
}

type operation func(context.Context, *specs.Spec, transforms.Options) (transforms.Result, error)

func (b *build) once(ctx context.Context, spec *schema.Spec, do operation) error {
	began := time.Now()
	result, err := b.attempt(ctx, spec, do)
	return b.report(spec, result, err, began)
}

// grace is how long an interrupted build gets to clear up. One that is stuck
// on a pipe or a runner is left behind, which is as safe as being killed.
const grace = 700 * time.Millisecond

func (b *build) attempt(ctx context.Context, spec *schema.Spec, do operation) (transforms.Result, error) {
	options := b.options
	options.Warn, options.Progress = b.console.warn, b.console.progress()
	type ending struct {
		result transforms.Result
		err    error
	}
	ended := make(chan ending, 1)
	go func() {
		result, err := do(ctx, (*specs.Spec)(spec), options)
		ended <- ending{result, err}
	}()
	var e ending
	select {
	case e = <-ended:
	case <-ctx.Done():
		select {
		case e = <-ended:
		case <-time.After(grace):
			e.err = ctx.Err()
		}
	}
	if e.err != nil {
		e.err = cmp.Or(ctx.Err(), b.runner.explain(e.err))
	}
	return e.result, e.err
}
