package transforms

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/storage"
)

func init() {
	beam.RegisterDoFn(&groupRecordFn{})
	beam.RegisterDoFn(&writeStepFn{})
	beam.RegisterDoFn(&publishFn{})
	register.Emitter2[int64, []byte]()
	register.Emitter1[string]()
}

func decodeWrite(ctx context.Context, encoded parcel) (*engine.Write, *record.Program, error) {
	write := new(engine.Write)
	if err := encoded.open(ctx, write); err != nil {
		return nil, nil, err
	}
	program, err := record.CompileForReading(write.Spec)
	return write, program, err
}

// groupRecordFn checks each record, and keys it by the group that it is sorted in.
type groupRecordFn struct {
	Write parcel
	Split int

	write   *engine.Write
	decoder *record.Decoder
}

func (fn *groupRecordFn) Setup(ctx context.Context) error {
	write, program, err := decodeWrite(ctx, fn.Write)
	if err == nil {
		fn.write, fn.decoder = write, program.NewDecoder()
	}
	return err
}

func (fn *groupRecordFn) ProcessElement(ctx context.Context, example []byte, emit func(int64, []byte)) error {
	if err := fn.decoder.Check(example); err != nil {
		return fmt.Errorf("a record of the split %s does not fit the spec: %w", fn.write.Splits[fn.Split], err)
	}
	emit(int64(fn.write.Group(fn.Split, example)), example)
	return ctx.Err()
}

// The steps that take one key's values in one window.
const (
	sortStep   = "Sort"
	layOutStep = "LayOut"
	shardsStep = "WriteShards"
)

// wholeWindow is the key that brings all of a window's descriptions together.
const wholeWindow = 0

// A shardsMessage is a task of writing shards, and then its result. With no side input, it brings the checkpoint along.
type shardsMessage struct {
	engine.Checkpoint
	stages.Message
}

type writeStepFn struct {
	Write parcel
	Step  string

	write   *engine.Write
	program *record.Program
}

func (fn *writeStepFn) Setup(ctx context.Context) (err error) {
	fn.write, fn.program, err = decodeWrite(ctx, fn.Write)
	return err
}

func (fn *writeStepFn) ProcessElement(ctx context.Context, win beam.Window, key int64, next func(*[]byte) bool, emit func(int64, []byte)) error {
	dir := windowDir(fn.write.Output.Dir, win)
	switch fn.Step {
	case sortStep:
		result, err := fn.write.Sort(ctx, dir, int(key), fn.program.NewDecoder(), func(yield func([]byte) bool) {
			for example := []byte(nil); next(&example) && yield(example); {
			}
		})
		if err == nil {
			emit(wholeWindow, mustJSON(result))
		}
		return err
	case layOutStep:
		groups, err := decodeAll[stages.Message](next)
		if err != nil {
			return err
		}
		laidOut, err := fn.write.LayOut(ctx, dir, groups)
		for i := 0; i < len(laidOut.Tasks) && err == nil; i++ {
			emit(int64(i), mustJSON(shardsMessage{*laidOut.Checkpoint, laidOut.Tasks[i].Message}))
		}
		return err
	}
	attempts, err := decodeAll[shardsMessage](next)
	if err != nil {
		return err
	}
	task := attempts[0]
	if task.Message, err = fn.write.Run(ctx, task.Checkpoint, task.Message); err == nil {
		emit(wholeWindow, mustJSON(task))
	}
	return err
}

func windowDir(dir string, win beam.Window) string {
	const layout = "20060102T150405.999Z"
	if interval, ok := win.(window.IntervalWindow); ok {
		return storage.Join(dir, interval.Start.ToTime().UTC().Format(layout)+"-"+interval.End.ToTime().UTC().Format(layout))
	}
	return dir
}

// publishFn publishes one window's dataset, and emits its folder.
type publishFn struct{ Write parcel }

func (fn *publishFn) ProcessElement(ctx context.Context, _ int64, next func(*[]byte) bool, emit func(string)) error {
	write := new(engine.Write)
	writeErr := fn.Write.open(ctx, write)
	done, doneErr := decodeAll[shardsMessage](next)
	if err := errors.Join(writeErr, doneErr); err != nil {
		return err
	}
	var results []stages.Message
	for _, result := range done {
		results = append(results, result.Message)
	}
	write.Warn = logWarnings(ctx)
	m, err := write.Publish(ctx, done[0].Checkpoint, results)
	if m != nil {
		recordsWritten.Inc(ctx, m.Records())
	}
	if err == nil {
		emit(done[0].Output.Dir)
	}
	return err
}
