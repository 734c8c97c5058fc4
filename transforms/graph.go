package transforms

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
)

// The generic register.DoFn would save a call by reflection, but takes a minute to compile.
func init() {
	beam.RegisterDoFn(&startFn{})
	beam.RegisterDoFn(&taskFn{})
	beam.RegisterDoFn(&advanceFn{})
	register.Emitter1[[]byte]()
	register.Iter1[[]byte]()
}

// buildGraph returns the graph of a build. Its elements are small descriptions of work, and
// records flow through storage. Every step may be run twice.
func buildGraph(request *engine.Request, output *publish.Output) (*beam.Pipeline, error) {
	names, err := request.StageNames()
	if err != nil {
		return nil, err
	}
	p, s := beam.NewPipelineWithRoot()
	encoded := mustJSON(request)
	checkpoint, tasks := beam.ParDo2(s.Scope("Start"), &startFn{Request: encoded, Output: mustJSON(output)}, beam.Impulse(s))
	for _, stage := range names {
		scope := s.Scope(stage)
		results := beam.ParDo(scope, &taskFn{Request: encoded}, beam.Reshuffle(scope, tasks))
		// The checkpoint drives the step, since there may be no results at all.
		checkpoint, tasks = beam.ParDo2(s.Scope("After"+stage), &advanceFn{Request: encoded}, checkpoint, beam.SideInput{Input: results})
	}
	return p, nil
}

// decodeRequest sends the warnings of a build that has no launcher to the job's log.
func decodeRequest(ctx context.Context, encoded []byte) (*engine.Request, error) {
	request := &engine.Request{Warn: logWarnings(ctx)}
	return request, json.Unmarshal(encoded, request)
}

func emitNext(next engine.Next, emitCheckpoint, emitTask func([]byte)) {
	if next.Checkpoint != nil {
		emitCheckpoint(mustJSON(next.Checkpoint))
	}
	for _, task := range next.Tasks {
		emitTask(mustJSON(task))
	}
}

// startFn emits the first stage's checkpoint and tasks.
type startFn struct{ Request, Output []byte }

func (fn *startFn) ProcessElement(ctx context.Context, _ []byte, emitCheckpoint, emitTask func([]byte)) error {
	request, requestErr := decodeRequest(ctx, fn.Request)
	output, outputErr := decode[*publish.Output](fn.Output)
	if err := errors.Join(requestErr, outputErr); err != nil {
		return err
	}
	next, err := request.Start(ctx, output)
	emitNext(next, emitCheckpoint, emitTask)
	return marked(err)
}

// taskFn runs the tasks of one stage.
type taskFn struct {
	Request []byte

	bundle *engine.Bundle
}

func (fn *taskFn) StartBundle(context.Context, func([]byte)) error {
	fn.bundle = nil
	return nil
}

func (fn *taskFn) ProcessElement(ctx context.Context, element []byte, _ func([]byte)) error {
	task, err := decode[engine.Task](element)
	if err == nil && fn.bundle == nil {
		var request *engine.Request
		if request, err = decodeRequest(ctx, fn.Request); err == nil {
			fn.bundle, err = request.NewBundle(ctx, task.Output)
		}
	}
	if err == nil {
		fn.bundle.Add(task)
	}
	return err
}

func (fn *taskFn) FinishBundle(ctx context.Context, emit func([]byte)) error {
	if fn.bundle == nil {
		return nil
	}
	results, err := fn.bundle.Wait()
	for _, result := range results {
		countRecords(ctx, result.Counts)
		emit(mustJSON(result))
	}
	return marked(err)
}

// advanceFn sees all the results of one stage, and emits whatever the engine says comes next.
type advanceFn struct{ Request []byte }

func (fn *advanceFn) ProcessElement(ctx context.Context, element []byte, nextResult func(*[]byte) bool, emitCheckpoint, emitTask func([]byte)) error {
	request, requestErr := decodeRequest(ctx, fn.Request)
	checkpoint, checkpointErr := decode[engine.Checkpoint](element)
	results, resultsErr := decodeAll[stages.Message](nextResult)
	if err := errors.Join(requestErr, checkpointErr, resultsErr); err != nil {
		return err
	}
	next, err := request.Advance(ctx, checkpoint, results)
	emitNext(next, emitCheckpoint, emitTask)
	return marked(err)
}
