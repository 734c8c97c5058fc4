package transforms

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/storage"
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
//
// The graph is one chain: Flink's optimizer follows every path, so a branch in each stage would double its time.
func buildGraph(ctx context.Context, request *engine.Request, output *publish.Output) (*beam.Pipeline, error) {
	names, err := request.StageNames(output)
	if err != nil {
		return nil, err
	}
	encoded, err := packRequest(ctx, request, output)
	if err != nil {
		return nil, err
	}
	p, s := beam.NewPipelineWithRoot()
	rounds := nameRounds(names)
	work := beam.ParDo(s.Scope("Start"), &startFn{Request: encoded, Output: mustJSON(output), Rounds: len(rounds)}, beam.Impulse(s))
	for i, stage := range rounds {
		scope, after := s.Scope(stage), s.Scope("After"+stage)
		results := beam.ParDo(scope, &taskFn{Request: encoded}, beam.Reshuffle(scope, work))
		work = beam.ParDo(after, &advanceFn{Request: encoded, Rounds: len(rounds) - i - 1}, beam.GroupByKey(after, results))
	}
	return p, nil
}

// packRequest takes no output for a detached build.
func packRequest(ctx context.Context, request *engine.Request, output *publish.Output) (parcel, error) {
	switch encoded := mustJSON(request); {
	case request.Runner == "direct":
		return parcel{JSON: encoded}, nil // its graph never leaves the process
	case output == nil:
		return storedBeside(ctx, request.Output.Dir, encoded)
	default:
		return storedAt(ctx, output.Dir, output.Temp("request"), encoded)
	}
}

// decodeRequest sends the warnings of a build that has no launcher to the job's log.
func decodeRequest(ctx context.Context, encoded parcel) (*engine.Request, error) {
	request := &engine.Request{Warn: logWarnings(ctx)}
	err := encoded.open(ctx, request)
	if errors.Is(err, fs.ErrNotExist) && !storage.IsBucket(encoded.Path) {
		err = stages.Unseen(encoded.Dir)
	}
	return request, marked(err)
}

// An element has one of its fields. A stage's checkpoint travels with its tasks, and then with their results, of which there may be none.
type element struct {
	Checkpoint *engine.Checkpoint `json:",omitempty"`
	Task       *engine.Task       `json:",omitempty"`
	Result     *stages.Message    `json:",omitempty"`
}

// wholeStage is the key that brings a stage's results together.
const wholeStage = 0

// startFn emits the first stage's checkpoint and tasks.
type startFn struct {
	Request parcel
	Output  []byte
	Rounds  int
}

func (fn *startFn) ProcessElement(ctx context.Context, _ []byte, emit func([]byte)) error {
	request, requestErr := decodeRequest(ctx, fn.Request)
	output, outputErr := decode[*publish.Output](fn.Output)
	if err := errors.Join(requestErr, outputErr); err != nil {
		return err
	}
	next, err := request.Start(ctx, output)
	if err != nil {
		return marked(err)
	}
	return marked(startRound(ctx, request, next, fn.Rounds, emit))
}

// taskFn runs the tasks of one stage.
type taskFn struct {
	Request parcel

	bundle *engine.Bundle
}

func (fn *taskFn) StartBundle(context.Context, func(int64, []byte)) error {
	fn.bundle = nil
	return nil
}

func (fn *taskFn) ProcessElement(ctx context.Context, encoded []byte, emit func(int64, []byte)) error {
	e, err := decode[element](encoded)
	if err != nil {
		return err
	}
	if e.Task == nil {
		emit(wholeStage, encoded)
		return nil
	}
	if fn.bundle == nil {
		request, err := decodeRequest(ctx, fn.Request)
		if err != nil {
			return err
		}
		if fn.bundle, err = request.NewBundle(ctx, e.Task.Output); err != nil {
			return err
		}
	}
	fn.bundle.Add(*e.Task)
	return nil
}

func (fn *taskFn) FinishBundle(ctx context.Context, emit func(int64, []byte)) error {
	if fn.bundle == nil {
		return nil
	}
	results, err := fn.bundle.Wait()
	for _, result := range results {
		countRecords(ctx, result.Counts)
		emit(wholeStage, mustJSON(element{Result: &result}))
	}
	return marked(err)
}

// advanceFn sees all the results of one stage, and emits whatever the engine says comes next.
type advanceFn struct {
	Request parcel
	// Rounds counts those that follow it in the graph.
	Rounds int
}

func (fn *advanceFn) ProcessElement(ctx context.Context, _ int64, nextElement func(*[]byte) bool, emit func([]byte)) error {
	request, requestErr := decodeRequest(ctx, fn.Request)
	elements, elementsErr := decodeAll[element](nextElement)
	if err := errors.Join(requestErr, elementsErr); err != nil {
		return err
	}
	var checkpoint *engine.Checkpoint
	var results []stages.Message
	for _, e := range elements {
		if checkpoint = cmp.Or(checkpoint, e.Checkpoint); e.Result != nil {
			results = append(results, *e.Result)
		}
	}
	if checkpoint == nil {
		return marked(stages.ErrIncomplete)
	}
	next, err := request.Advance(ctx, *checkpoint, results)
	if err != nil {
		return marked(err)
	}
	return marked(startRound(ctx, request, next, fn.Rounds, emit))
}
