package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/build/convert"
	"github.com/recordmill/recordmill/internal/build/plan"
	"github.com/recordmill/recordmill/internal/build/publish"
	"github.com/recordmill/recordmill/internal/build/stages"
	"github.com/recordmill/recordmill/internal/kafka"
	"github.com/recordmill/recordmill/internal/periodic"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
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

// The ways in which a build ends well, as transforms.Status has them.
const (
	Built     = "built"
	Appended  = "appended"
	UpToDate  = "up_to_date"
	Submitted = "submitted"
	Checked   = "checked"
)

// An Outcome is how a build ended, as data. One that failed has no Status.
type Outcome struct {
	Status   string
	Manifest *shards.Manifest `json:"-"`
	Lag      *int64           `json:"-"`
	// IsWaiting says that a watch has too few records to publish.
	IsWaiting bool
	stages.Summary
	// Failure is the error's text, and the flags its type.
	Failure               string
	IsBadInput, IsRefusal bool
	// Passing names the server of a failure that waiting may mend.
	Passing string
	cause   error
}

func (o *Outcome) err() error {
	switch {
	case o.cause != nil:
		return o.cause
	case o.IsBadInput:
		return &sources.DataError{Message: o.Failure}
	case o.Passing != "":
		return &kafka.Error{Server: o.Passing, Err: errors.New(strings.TrimPrefix(o.Failure, o.Passing+": ")), MayPass: true}
	case o.IsRefusal:
		return &shards.Refusal{Message: o.Failure}
	}
	return errors.New(o.Failure)
}

const outcomeFile = "outcome.json"

// An outcomeStore keeps a success, or else the first failure, for the launcher.
type outcomeStore struct {
	output *publish.Output
	// isShared says that the launcher is in another process, and so must be told through storage.
	isShared bool
	mu       sync.Mutex
	outcome  *Outcome
}

// fail may itself fail, and then the launcher has only the runner's words.
func (s *outcomeStore) fail(ctx context.Context, summary stages.Summary, err error) {
	o := Outcome{
		Summary: summary, Failure: err.Error(), cause: err,
		IsBadInput: errors.As(err, new(*sources.DataError)), IsRefusal: errors.As(err, new(*shards.Refusal)),
	}
	if failure, ok := errors.AsType[*kafka.Error](err); ok && failure.MayPass {
		o.Passing = failure.Server
	}
	_ = s.record(context.WithoutCancel(ctx), o)
}

func (s *outcomeStore) record(ctx context.Context, o Outcome) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outcome != nil && o.Status == "" {
		return nil
	}
	s.outcome = &o
	if !s.isShared {
		return nil
	}
	// A step that outlived its build must not bring the build's folder back.
	if _, err := storage.Stat(ctx, s.output.Temp(planFile)); err != nil {
		return err
	}
	var stored Outcome
	if o.Status == "" && storage.ReadJSON(ctx, s.output.Temp(outcomeFile), &stored) == nil && stored.Status != "" {
		return nil
	}
	return storage.WriteJSON(ctx, s.output.Temp(outcomeFile), storage.Replace, o)
}

// read fails with fs.ErrNotExist if no step has recorded anything.
func (s *outcomeStore) read(ctx context.Context) (o Outcome, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outcome != nil {
		return *s.outcome, nil
	}
	err = storage.ReadJSON(ctx, s.output.Temp(outcomeFile), &o)
	return o, err
}
