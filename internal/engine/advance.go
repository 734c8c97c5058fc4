package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// A Checkpoint passes from each step that sees all of a stage's results to the next.
type Checkpoint struct {
	Output      *publish.Output
	Fingerprint string
	// State is the path of the stages.State, or "" if that is in the launcher's memory.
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
	// Stages counts those that are left, with the one of the tasks.
	Stages int
}

// Start is the first step. Without an output it prepares the build, so that no launcher is needed.
func (r *Request) Start(ctx context.Context, output *publish.Output) (Next, error) {
	if output == nil {
		var err error
		if output, err = r.prepareDetached(r.withEncoding(ctx)); output == nil {
			return Next{}, err
		}
		defer output.Leave()
	}
	return r.step(ctx, output, func(ctx context.Context, p *process, state *stages.State) (Next, error) {
		planned, err := p.build.Plan(ctx)
		if err != nil {
			return Next{}, err
		}
		*state = *stages.NewState(planned.Notes)
		p.stage.Store(&p.stages.Names()[0])
		return r.start(ctx, p, Checkpoint{Output: output, Fingerprint: planned.Base.Fingerprint}, state)
	})
}

// prepareDetached returns the claimed output, or nil if there is nothing to do.
func (r *Request) prepareDetached(ctx context.Context) (*publish.Output, error) {
	files, err := r.findFiles(ctx)
	if err != nil {
		return nil, err
	}
	if r.addSplitsOf(files) {
		return nil, errors.New("a dataset among the input has a split that it lacked when the job was made; name the splits in the spec")
	}
	p, err := r.newProcess()
	if err != nil {
		return nil, err
	}
	defer p.build.Program.Close()
	decision, _, err := r.prepare(ctx, p, files)
	if err != nil {
		return nil, err
	}
	if decision.UpToDate {
		return nil, release(ctx, p.build.Output, false)
	}
	return p.build.Output, nil
}

// Advance takes all results of a stage, and starts the next or publishes the dataset.
func (r *Request) Advance(ctx context.Context, from Checkpoint, results []stages.Message) (Next, error) {
	return r.step(ctx, from.Output, func(ctx context.Context, p *process, state *stages.State) (Next, error) {
		if from.State == "" {
			*state = *p.state
		} else if err := storage.ReadJSON(ctx, from.State, state); errors.Is(err, fs.ErrNotExist) {
			if r.Detached && publish.Published(ctx, from.Output.Dir, from.Fingerprint) != nil {
				return Next{}, nil // an earlier attempt published it and cleared up
			}
			_, why := p.build.Plan(ctx)
			return Next{}, cmp.Or(why, err)
		} else if err != nil {
			return Next{}, err
		}
		more, err := p.stages.Finish(ctx, state, results)
		if err != nil {
			return Next{}, err
		} else if more {
			p.stage.Store(&p.stages.Names()[state.Stage])
			return r.start(ctx, p, from, state)
		}
		return Next{}, r.commit(ctx, p, state)
	})
}

// start begins the stage that the state is at. Where each step runs once and in this process, the state stays in memory.
func (r *Request) start(ctx context.Context, p *process, at Checkpoint, state *stages.State) (Next, error) {
	if !r.isLocal() {
		return startStage(ctx, p.stages, at, state)
	}
	p.state = state
	return tasksOf(ctx, p.stages, at, state)
}

func startStage(ctx context.Context, list *stages.List, at Checkpoint, state *stages.State) (Next, error) {
	at.State = at.Output.Temp("state-" + rand.Text())
	next, err := tasksOf(ctx, list, at, state)
	if err != nil {
		return Next{}, err
	}
	return next, storage.WriteJSON(ctx, at.State, storage.Scratch, state)
}

func tasksOf(ctx context.Context, list *stages.List, at Checkpoint, state *stages.State) (Next, error) {
	messages, err := list.Start(ctx, state)
	if err != nil {
		return Next{}, err
	}
	next := Next{Checkpoint: &at, Stages: len(list.Names()) - state.Stage}
	for _, message := range messages {
		next.Tasks = append(next.Tasks, Task{at.Output, message})
	}
	return next, nil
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
	err = exported(err)
	p.outcomes.fail(ctx, state.Summary, err)
	if r.Detached && !isResumable(err) {
		// No retry can reconvert it, and no launcher will free the output. The work
		// files stay until the next build, so that each retry gives the same error.
		_ = output.Release(ctx)
	}
	return Next{}, err
}
