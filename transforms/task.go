package transforms

import (
	"context"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/recordmill/recordmill/transforms/internal/convert"
	"github.com/recordmill/recordmill/transforms/internal/publish"
)

func init() {
	register.DoFn3x1[context.Context, []byte, func([]byte), error](&taskFn{})
}

// A task is one piece of parallel work, of one of three kinds.
type task struct {
	Output *publish.Output
	Range  *plannedRange `json:",omitempty"`
	Merge  *mergeTask    `json:",omitempty"`
	Shards *shardsTask   `json:",omitempty"`
}

// A taskResult has the field that answers its task.
type taskResult struct {
	Range  *rangeResult     `json:",omitempty"`
	Merge  *mergeResult     `json:",omitempty"`
	Shards []publish.Staged `json:",omitempty"`
}

func (s *session) runTask(ctx context.Context, worker *convert.Worker, t task) (result taskResult, err error) {
	switch {
	case t.Range != nil:
		result.Range, err = s.serialize(ctx, worker, t.Range)
	case t.Merge != nil:
		result.Merge, err = s.merge(ctx, t.Merge)
	default:
		result.Shards, err = s.writeShards(ctx, t.Shards)
	}
	return result, err
}

// taskFn runs tasks on a pool of threads across elements, since a runner may call a DoFn on one goroutine only.
type taskFn struct {
	Job []byte

	bundle *bundle
}

// A bundle is the tasks under way between StartBundle and FinishBundle.
type bundle struct {
	*session
	ctx     context.Context
	cancel  context.CancelCauseFunc
	leave   func()
	running sync.WaitGroup
	mu      sync.Mutex
	results []taskResult
}

func (fn *taskFn) StartBundle(context.Context, func([]byte)) error {
	fn.bundle = nil
	return nil
}

func (fn *taskFn) ProcessElement(ctx context.Context, element []byte, _ func([]byte)) error {
	t, err := decode[task](element)
	if err == nil && fn.bundle == nil {
		fn.bundle, err = newBundle(ctx, fn.Job, t.Output)
	}
	if err != nil {
		return err
	}
	b := fn.bundle
	worker, err := b.engine.Acquire(b.ctx)
	if err != nil {
		return nil // FinishBundle reports why the context ended
	}
	b.running.Go(func() {
		defer worker.Release()
		result, err := b.runTask(b.ctx, worker, t)
		if err != nil {
			b.cancel(err)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.results = append(b.results, result)
	})
	return nil
}

func newBundle(ctx context.Context, encodedJob []byte, output *publish.Output) (*bundle, error) {
	j, err := decode[*job](encodedJob)
	if err != nil {
		return nil, err
	}
	b := new(bundle)
	if b.session, ctx, b.leave, err = j.join(ctx, output); err != nil {
		return nil, err
	}
	b.ctx, b.cancel = context.WithCancelCause(ctx)
	return b, nil
}

func (fn *taskFn) FinishBundle(ctx context.Context, emit func([]byte)) error {
	b := fn.bundle
	if fn.bundle = nil; b == nil {
		return nil
	}
	defer b.leave()
	defer b.cancel(nil)
	if b.running.Wait(); b.ctx.Err() != nil {
		return b.failed(b.ctx, new(outcome), context.Cause(b.ctx))
	}
	for _, result := range b.results {
		result.count(ctx)
		emit(mustJSON(result))
	}
	return nil
}
