package engine

import (
	"context"
	"sync"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
)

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
	worker, err := b.process.build.Pool.Acquire(b.ctx)
	if err != nil {
		b.process.running.Release(1)
		return
	}
	b.running.Go(func() {
		defer b.process.running.Release(1)
		defer worker.Release()
		result, err := b.process.stages.Run(b.ctx, worker, task.Message)
		if err != nil {
			b.cancel(exported(err))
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
