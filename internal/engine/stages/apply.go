package stages

import (
	"context"
	"math"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/storage"
)

// An applier carries out the verdicts, and applies what has been learned.
type applier struct{ *Build }

type applyTask struct {
	Pass
	// Pieces is as in the State.
	Pieces string `json:",omitempty"`
}

// A pieceName turns an origin into a place in a file.
type pieceName struct {
	File        string
	LinesBefore int64 `json:",omitempty"`
}

// duplicateRule stands for the rule of a duplicate in dropped.jsonl.
const duplicateRule = "dedup"

func (a applier) Divide(_ context.Context, state *State) (tasks []applyTask, err error) {
	for _, task := range a.Passes(state, func(string) bool { return true }) {
		tasks = append(tasks, applyTask{task, state.Pieces})
	}
	return tasks, nil
}

// An application is one task under way.
type application struct {
	*Build
	*BatchWriter
	task     applyTask
	finisher *steps.Finisher
	// rows is the batch being gathered, of size bytes. The three after it have an element for each of its records.
	rows      *batch.Batch
	size      int
	targets   []int
	positions []int64
	headers   batch.Lists[byte]

	pieces       map[uint64]pieceName
	spare, share *batch.Batch
	members      []int
	mostRows     int
	marks        convert.Marks
	wording      record.Wording
}

func (a applier) Run(ctx context.Context, _ *convert.Worker, _ int, task applyTask) (Rewritten, error) {
	finish, err := a.FinishFor(ctx, task.Learned)
	if err != nil {
		return Rewritten{}, err
	}
	own := &application{Build: a.Build, task: task, finisher: finish.NewFinisher(), rows: batch.New(a.Pool.Kept), spare: batch.New(a.Pool.Kept)}
	own.BatchWriter = a.NewBatchWriter(ctx, steps.RecordSpec(finish.Spec).Leaves(), convert.RawRows, task.Splits)
	own.marks.Whole, own.mostRows = stats.WholeRows, a.Pool.PaddedRows(math.MaxInt)
	err = task.Each(ctx, func(row parts.Entry, position int64, split int) error { return own.add(ctx, row, position, split) })
	if err == nil {
		err = own.flush(ctx)
	}
	return own.End(err)
}

func (a *application) add(ctx context.Context, row parts.Entry, position int64, split int) error {
	if split == NoSplit && !a.Pool.KeepsDropped() {
		return nil
	} else if split == NoSplit {
		a.spare.Truncate(0)
		rows.Read(a.spare, row.Body)
		return a.lose(ctx, row.Header, rejects.Cause{Kind: rejects.Dropped, Message: duplicateRule}, "", a.spare.AppendJSON(nil, 0))
	}
	rows.Read(a.rows, row.Body)
	a.targets, a.positions = append(a.targets, split), append(a.positions, position)
	a.headers.Add(row.Header)
	if !IsBatchFull(a.rows, &a.size, row) && a.rows.Len < a.mostRows {
		return nil
	}
	return a.flush(ctx)
}

func (a *application) flush(ctx context.Context) error {
	finished := a.finisher.Apply(a.rows)
	for _, loss := range a.finisher.Losses {
		cause := rejects.Cause{Feature: loss.Fault.Feature, Kind: loss.Fault.Kind, Message: a.wording.Of(loss.Fault)}
		if err := a.lose(ctx, a.headers.At(loss.Record), cause, loss.Fault.Value, a.rows.AppendJSON(nil, loss.Record)); err != nil {
			return err
		}
		a.targets[loss.Record] = NoSplit
	}
	for first, split := range a.targets {
		if split != NoSplit {
			if err := a.writeSplit(finished, first); err != nil {
				return err
			}
		}
	}
	a.rows.Truncate(0)
	a.headers.Truncate(0)
	a.targets, a.positions = a.targets[:0], a.positions[:0]
	return nil
}

// writeSplit writes the records that go to the same split as the given one, and takes them off the targets.
func (a *application) writeSplit(finished *batch.Batch, first int) error {
	split := a.targets[first]
	a.members, a.marks.Positions = a.members[:0], a.marks.Positions[:0]
	a.marks.Headers.Truncate(0)
	for record := first; record < len(a.targets); record++ {
		if a.targets[record] == split {
			_, _, group := a.Pool.Layout.Split(a.headers.At(record))
			a.members, a.marks.Positions, a.targets[record] = append(a.members, record), append(a.marks.Positions, a.positions[record]), NoSplit
			a.marks.Headers.Add(group)
		}
	}
	if len(a.members) == finished.Len {
		return a.write(split, finished, &a.marks)
	}
	if a.share == nil {
		a.share = finished.NewAlike()
	}
	a.share.Truncate(0)
	a.share.Append(finished, a.members)
	return a.write(split, a.share, &a.marks)
}

// lose lists a row under its place in the input.
func (a *application) lose(ctx context.Context, header []byte, cause rejects.Cause, value string, raw []byte) error {
	if a.pieces == nil {
		if err := storage.ReadJSON(ctx, a.task.Pieces, &a.pieces); err != nil {
			return err
		}
	}
	id, at := rows.ParseOrigin(header)
	cause.File, cause.Unit = a.pieces[id].File, at.Unit
	return a.Note(cause, at.After(a.pieces[id].LinesBefore).N, value, raw)
}

func (a applier) Collect(ctx context.Context, state *State, results []Rewritten) error {
	tally, _ := state.ReplaceRecords(results)
	return a.JudgeAgain(ctx, state, &tally, "each is bad or a duplicate")
}
