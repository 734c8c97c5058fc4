package build

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"sync"

	"github.com/recordmill/recordmill/internal/build/decide"
	"github.com/recordmill/recordmill/internal/build/publish"
	"github.com/recordmill/recordmill/internal/build/stages"
	"github.com/recordmill/recordmill/internal/panics"
	"github.com/recordmill/recordmill/internal/steps"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

// A Checkpoint passes from each step that sees all of a stage's results to the next.
type Checkpoint struct {
	Output      *publish.Output
	Fingerprint string
	// State is the path of the stages.State.
	State string
}

// A Task is one piece of parallel work.
type Task struct {
	Output *publish.Output
	stages.Message
}

// Next is what a step leaves to be done. It has no Checkpoint once the build is over.
type Next struct {
	Checkpoint *Checkpoint
	Tasks      []Task
}

// Start is the first step. Without an output it prepares the build, so that no launcher is needed.
func (r *Request) Start(ctx context.Context, output *publish.Output) (Next, error) {
	if output == nil {
		program, err := steps.Compile(r.Spec)
		if err != nil {
			return Next{}, err
		}
		files, err := r.findFiles(ctx)
		if err == nil && r.addSplitsOf(files) {
			err = errors.New("a dataset among the input has a split that it lacked when the job was made; name the splits in the spec")
		}
		if err != nil {
			return Next{}, err
		}
		claimed, decision, _, err := r.prepare(ctx, r.newPool(program, -1), files)
		if err != nil {
			return Next{}, err
		} else if decision.UpToDate {
			return Next{}, release(ctx, claimed, false)
		}
		output = claimed
		defer claimed.Leave()
	}
	return r.step(ctx, output, func(ctx context.Context, p *process, state *stages.State) (Next, error) {
		planned, err := p.plan(ctx)
		if err != nil {
			return Next{}, err
		}
		p.stage.Store(&p.stages[0].Name)
		return startStage(ctx, p.stages, Checkpoint{Output: output, Fingerprint: planned.Base.Fingerprint}, state)
	})
}

// Advance takes all results of a stage, and starts the next or publishes the dataset.
func (r *Request) Advance(ctx context.Context, from Checkpoint, results []stages.Message) (Next, error) {
	return r.step(ctx, from.Output, func(ctx context.Context, p *process, state *stages.State) (Next, error) {
		if err := storage.ReadJSON(ctx, from.State, state); errors.Is(err, fs.ErrNotExist) {
			if r.Detached && publish.Published(ctx, from.Output.Dir, from.Fingerprint) != nil {
				return Next{}, nil // an earlier attempt published it and cleared up
			}
			_, why := p.plan(ctx)
			return Next{}, cmp.Or(why, err)
		} else if err != nil {
			return Next{}, err
		}
		more, err := p.stages.Finish(ctx, state, results)
		if err != nil {
			return Next{}, err
		} else if more {
			p.stage.Store(&p.stages[state.Stage].Name)
			return startStage(ctx, p.stages, from, state)
		}
		return Next{}, r.commit(ctx, p, state)
	})
}

func startStage(ctx context.Context, list stages.List, at Checkpoint, state *stages.State) (Next, error) {
	messages, err := list.Start(ctx, state)
	if err != nil {
		return Next{}, err
	}
	at.State = at.Output.Temp("state-" + rand.Text())
	next := Next{Checkpoint: &at}
	for _, message := range messages {
		next.Tasks = append(next.Tasks, Task{at.Output, message})
	}
	return next, storage.WriteJSON(ctx, at.State, storage.Scratch, state)
}

// step runs a serial step in its process, and records its failure for the launcher.
func (r *Request) step(ctx context.Context, output *publish.Output, run func(context.Context, *process, *stages.State) (Next, error)) (next Next, err error) {
	p, ctx, leave, err := r.join(ctx, output)
	if err != nil {
		return next, err
	}
	defer leave()
	var state stages.State
	if err = panics.Catch(func() (err error) { next, err = run(ctx, p, &state); return err }); err == nil {
		return next, nil
	}
	p.outcomes.fail(ctx, state.Summary, err)
	if r.Detached && !isResumable(err) {
		// No retry can mend it, and no launcher will free the output. The work
		// files stay until the next build, so that each retry gives the same error.
		_ = output.Release(ctx)
	}
	return Next{}, err
}

// commit publishes the dataset. It is a step, since a launcher may be gone by then.
func (r *Request) commit(ctx context.Context, p *process, state *stages.State) error {
	planned, err := p.plan(ctx)
	if err != nil {
		return err
	}
	waits, err := r.judge(ctx, planned, state)
	if err != nil {
		return err
	}
	o := Outcome{Status: Built, Summary: state.Summary}
	switch {
	case waits:
		o = Outcome{Status: UpToDate, IsWaiting: true}
	case r.isCheck:
		o.Status = Checked
	case planned.Extends:
		o.Status = Appended
	case o.Records == 0 && !planned.MayBeEmpty:
		o.Status = UpToDate // a watch has found only empty files so far
	}
	if o.Status == Built || o.Status == Appended {
		if o.Manifest, err = r.publish(ctx, p.build, planned.Target, state); err != nil {
			return err
		}
	}
	if !r.Detached {
		return p.outcomes.record(ctx, o)
	}
	for _, warning := range o.Warnings {
		r.warn(warning)
	}
	return release(ctx, p.output, false)
}

func (r *Request) publish(ctx context.Context, b *stages.Build, target publish.Target, state *stages.State) (*shards.Manifest, error) {
	if output := b.Output; r.Runner != directRunner {
		// An earlier attempt of this step may have got part or all of the way.
		if err := output.CompleteSwap(ctx); err != nil {
			return nil, err
		}
		if current := publish.Published(ctx, output.Dir, target.Base.Fingerprint); current != nil && !target.Repairs {
			return current, nil
		}
	}
	target.Base.NamedFiles = decide.WithNamedFiles(target.Base.NamedFiles, r.Dir, state.NamedFiles)
	return b.Commit(ctx, target, state)
}

// A Bundle runs tasks side by side on the process's threads, since a runner may hand them over on one goroutine only.
type Bundle struct {
	process *process
	ctx     context.Context
	cancel  context.CancelCauseFunc
	leave   func()
	running sync.WaitGroup
	mu      sync.Mutex
	results []stages.Message
}

// NewBundle starts a bundle for the tasks of one output. The caller must Wait for it.
func (r *Request) NewBundle(ctx context.Context, output *publish.Output) (*Bundle, error) {
	p, ctx, leave, err := r.join(ctx, output)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	return &Bundle{process: p, ctx: ctx, cancel: cancel, leave: leave}, nil
}

// Add waits for a free thread, and starts a task on it.
func (b *Bundle) Add(task Task) {
	if b.process.running.Acquire(b.ctx, 1) != nil {
		return // Wait reports why the context ended
	}
	worker, err := b.process.pool.Acquire(b.ctx)
	if err != nil {
		b.process.running.Release(1)
		return
	}
	b.running.Go(func() {
		defer b.process.running.Release(1)
		defer worker.Release()
		result, err := b.process.stages.Run(b.ctx, worker, task.Message)
		if err != nil {
			b.cancel(err)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.results = append(b.results, result)
	})
}

// Wait returns the results of all the tasks, or the first error.
func (b *Bundle) Wait() ([]stages.Message, error) {
	defer b.leave()
	defer b.cancel(nil)
	b.running.Wait()
	if err := context.Cause(b.ctx); err != nil {
		b.process.outcomes.fail(b.ctx, stages.Summary{}, err)
		return nil, err
	}
	return b.results, nil
}
