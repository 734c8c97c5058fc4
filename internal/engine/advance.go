package build

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/panics"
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
		// No retry can reconvert it, and no launcher will free the output. The work
		// files stay until the next build, so that each retry gives the same error.
		_ = output.Release(ctx)
	}
	return Next{}, err
}
