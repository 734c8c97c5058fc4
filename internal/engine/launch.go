package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/periodic"
	"github.com/recordmill/recordmill/shards"
)

// Launch prepares a build, has run take it through its steps, and clears up.
// A detached build is only handed to run, with no output: its first step prepares it.
func (r *Request) Launch(ctx context.Context, run func(context.Context, *publish.Output) error) (Outcome, error) {
	program, err := r.Complete()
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
	pool := r.newPool(program, r.Allowance.Most())
	output, decision, planned, err := r.prepare(ctx, pool, files)
	if err != nil {
		return Outcome{}, err
	}
	if decision.UpToDate {
		return Outcome{Status: UpToDate, Manifest: decision.Current, Lag: r.lag(ctx, decision.Current)}, release(ctx, output, decision.IsWaiting)
	}
	outcome, err := r.supervise(ctx, pool, output, planned, run)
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
		outcome.Manifest = decision.Current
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
func (r *Request) supervise(ctx context.Context, pool *convert.Pool, output *publish.Output, planned plan.Plan,
	run func(context.Context, *publish.Output) error,
) (Outcome, error) {
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	p := r.newProcess(running, pool, output, &planned)
	defer p.register()()
	var inputBytes int64
	for _, planned := range planned.Ranges {
		inputBytes += planned.Pieces.Bytes()
	}
	defer output.OnLost(abort)()
	stopReporting := r.reportProgress(running, p, inputBytes)
	runErr := run(running, output)
	stopReporting()

	outcome, err := p.outcomes.read(context.WithoutCancel(ctx))
	switch {
	case outcome.Status != "" && outcome.Status != UpToDate && outcome.Status != Checked && outcome.Manifest == nil:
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
	pool, written := p.pool, p.written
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
