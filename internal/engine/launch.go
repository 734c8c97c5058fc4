package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/periodic"
	"github.com/recordmill/recordmill/shards"
)

// Launch prepares a build, has run take it through its steps, and clears up.
// A detached build is only handed to run, with no output: its first step prepares it.
func (r *Request) Launch(ctx context.Context, run func(context.Context, *publish.Output) error) (Outcome, error) {
	ctx = r.withEncoding(ctx)
	err := r.Complete()
	switch {
	case err != nil:
		return Outcome{}, err
	case r.Detached && !storage.IsBucket(r.Output.Dir):
		return Outcome{Status: Submitted}, &shards.Refusal{Message: "a build that nobody waits for needs its output in a bucket"}
	case r.Detached:
		// Workers must know the splits of any dataset that is input. Whatever else is wrong, the job's first step reports.
		if files, err := sources.Find(ctx, r.Spec, sources.FindOptions{Exclude: r.Output.Dir, WithoutTopics: true}); err == nil {
			r.addSplitsOf(files)
		}
		return Outcome{Status: Submitted}, run(ctx, nil)
	}
	files, err := r.findFiles(ctx)
	if err != nil {
		return Outcome{}, err
	}
	r.addSplitsOf(files)
	p, err := r.newProcess()
	if err != nil {
		return Outcome{}, err
	}
	defer p.build.Program.Close()
	decision, planned, err := r.prepare(ctx, p, files)
	if err != nil {
		return Outcome{Summary: stages.Summary{Breaches: breachesOf(err)}}, err
	}
	output := p.build.Output
	if r.DryRun && !decision.UpToDate {
		outcome := Outcome{Status: DryRun, Manifest: decision.Current, OldShards: planned.OldShards}
		outcome.Change = &planned.Change
		return outcome, release(ctx, output, true)
	}
	if decision.UpToDate {
		return Outcome{Status: UpToDate, Manifest: decision.Current, Lag: r.lag(ctx, decision.Current)}, release(ctx, output, decision.IsWaiting || r.DryRun)
	}
	outcome, err := r.supervise(ctx, p, planned, run)
	for _, warning := range outcome.Warnings {
		r.warn(warning)
	}
	if errors.Is(err, ErrMayBeRunning) && storage.IsBucket(output.Dir) {
		output.Leave()
		return outcome, err
	} else if errors.Is(err, ErrMayBeRunning) {
		return outcome, cmp.Or(err, output.Release(context.WithoutCancel(ctx)))
	}
	if outcome.IsWaiting {
		// The next round will have more input, and so can reuse only what was read.
		outcome.Manifest, err = decision.Current, storage.RemoveAll(ctx, output.Kept(stages.LaterDir))
	}
	if !isResumable(err) {
		outcome.Lag = r.lag(ctx, cmp.Or(outcome.Manifest, decision.Current))
	}
	// The last range of a partition is another in each round, so a watch that kept them would keep ever more.
	return outcome, cmp.Or(err, release(ctx, output, isResumable(err) || outcome.IsWaiting && !r.Input.ReadsTopics()))
}

// ErrMayBeRunning is the error of a runner that has lost sight of its job.
var ErrMayBeRunning = errors.New("the job may still be running, so its files and its lease are left as they are")

// supervise reports progress while the runner works. Runners may report success for a job that
// was cancelled, and bury errors in their own words, so the outcome is read from what the steps themselves recorded.
func (r *Request) supervise(ctx context.Context, p *process, planned plan.Plan, run func(context.Context, *publish.Output) error) (Outcome, error) {
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	output := p.build.Output
	if p.launcher = running; r.isLocal() {
		p.build.Plan = func(ctx context.Context) (plan.Plan, error) { return planned, ctx.Err() }
	}
	defer p.register()()
	defer output.OnLost(abort)()
	stopReporting := r.reportProgress(running, p, planned.InputBytes())
	runErr := run(running, output)
	stopReporting()

	outcome, err := p.outcomes.read(context.WithoutCancel(ctx))
	switch {
	case outcome.Status != "" && (outcome.Status != UpToDate || planned.Confirms) && outcome.Status != Checked && outcome.Manifest == nil:
		outcome.Manifest, err = shards.ReadManifest(context.WithoutCancel(ctx), output.Dir)
		return outcome, err
	case outcome.Status != "":
		return outcome, nil
	case errors.Is(runErr, ErrMayBeRunning) && !r.isLocal():
		return Outcome{}, runErr
	case running.Err() != nil:
		return Outcome{}, cmp.Or(ctx.Err(), context.Cause(running))
	case !errors.Is(err, fs.ErrNotExist):
		return outcome, cmp.Or(err, outcome.err())
	}
	return Outcome{}, cmp.Or(runErr, fmt.Errorf("the %s job ended without publishing the dataset; it may have been cancelled", r.Runner))
}

func (r *Request) reportProgress(ctx context.Context, p *process, inputBytes int64) (stop func()) {
	pool, written := p.build.Pool, p.written
	return periodic.Start(ctx, 100*time.Millisecond, func(context.Context) {
		progress := Progress{Bytes: pool.BytesRead.Load(), TotalBytes: inputBytes, Records: pool.Records.Load()}
		if stage := p.stage.Load(); stage != nil {
			progress.Stage = *stage
		}
		if total := written.Total.Load(); total > 0 {
			progress.Writing, progress.Bytes, progress.TotalBytes = true, written.Written.Load(), total
		}
		if r.Progress != nil {
			r.Progress(progress)
		}
	})
}
