package stages

import (
	"context"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/shards"
)

// Rewritten is the result of a task that turns rows into records of the next form.
type Rewritten struct {
	Written
	Tally    convert.Tally
	Reshaped shards.Reshaped
}

// A BatchWriter writes the batches of such a task.
type BatchWriter struct {
	*Outlet
	// Result is what End returns. The task counts in its Reshaped.
	Result  Rewritten
	framer  *convert.Framer
	splits  []string
	framed  []byte
	pending struct{ rejects, dropped rejects.List }
}

// NewBatchWriter returns one for a task that reads rows of the given form.
func (b *Build) NewBatchWriter(ctx context.Context, leaves []schema.Leaf, read convert.Form, splits []string) *BatchWriter {
	form := b.Steps.FormAfter(read)
	return &BatchWriter{Outlet: b.outletFor(ctx, b.Output.Temp(PartsDir), form), framer: convert.NewFramer(b.Spec, leaves, form), splits: splits}
}

// IsBatchFull adds a row to the size of its batch, and starts that anew if the batch should now be written.
func IsBatchFull(b *batch.Batch, size *int, row parts.Entry) bool {
	*size += len(row.Body)
	if *size < record.MostHeld/2 && b.Len < feed.BlockRows(len(b.Columns)) {
		return false
	}
	*size = 0
	return true
}

func (w *BatchWriter) write(split int, b *batch.Batch, marks *convert.Marks) error {
	if b.Len == 0 {
		return nil
	}
	if w.framer.Form == convert.Examples && w.framer.Pack(b) >= 0 {
		return &sources.DataError{Message: record.TooLarge().Error()}
	}
	w.framed = w.framer.Append(w.framed[:0], b, marks)
	w.framer.Counter.Add(split, b, &marks.Marks)
	w.Result.Tally.Records = convert.Grown(w.Result.Tally.Records, split)
	w.Result.Tally.Records[split] += int64(b.Len)
	records := parts.Records{Data: w.framed, Count: int64(b.Len), Weight: w.framer.Weight(b, 0, b.Len)}
	if w.sorter == nil {
		records.Sum()
	}
	return w.Records(split, records)
}

// WriteReshaped writes records that were made from rows, and empties their batch and their marks.
func (w *BatchWriter) WriteReshaped(split int, b *batch.Batch, marks *convert.Marks) error {
	w.Result.Reshaped.RecordsOut += int64(b.Len)
	err := w.write(split, b, marks)
	b.Truncate(0)
	marks.Positions = marks.Positions[:0]
	return err
}

// Note lists a record that is bad or dropped.
func (w *BatchWriter) Note(cause rejects.Cause, n int64, value string, raw []byte) error {
	if cause.Kind == rejects.Dropped {
		w.pending.dropped.Add(cause, n, value, raw)
	} else {
		w.pending.rejects.Add(cause, n, value, raw)
		w.Result.Tally.NoteRejects(&cause, 1)
	}
	if w.pending.dropped.Size()+w.pending.rejects.Size() < record.MostHeld {
		return nil
	}
	return w.flushLists()
}

func (w *BatchWriter) flushLists() (err error) {
	if w.pending.rejects.Len() > 0 {
		err = w.Rejects(&w.pending.rejects)
	}
	if w.pending.dropped.Len() > 0 && err == nil {
		err = w.Dropped(&w.pending.dropped)
	}
	w.pending.rejects.Truncate(0)
	w.pending.dropped.Truncate(0)
	return err
}

// End takes the task's error, and returns its result.
func (w *BatchWriter) End(err error) (Rewritten, error) {
	if err == nil {
		err = w.flushLists()
	}
	w.Result.Tally.Findings = w.framer.Counter.Take(w.splits)
	w.Result.Written, err = w.Close(err)
	return w.Result, err
}

// ReplaceRecords makes what some tasks have written the state's records, and returns their sums.
func (s *State) ReplaceRecords(results []Rewritten) (tally convert.Tally, reshaped shards.Reshaped) {
	s.Runs, s.Verdicts = make([][]parts.Run, len(s.Splits)), nil
	for _, r := range results {
		s.Runs = Gather(s.Runs, r.Written)
		s.addLists(r.Written, 0)
		tally.Add(r.Tally)
		reshaped.Add(r.Reshaped)
	}
	s.Statistics = tally.Findings.Statistics
	return tally, reshaped
}

func (s *State) addLists(w Written, linesBefore int64) {
	if w.Rejects != nil {
		s.Rejects = append(s.Rejects, rejects.Stored{Run: w.Rejects, LinesBefore: linesBefore})
	}
	if w.Dropped != nil {
		s.Dropped = append(s.Dropped, rejects.Stored{Run: w.Dropped, LinesBefore: linesBefore})
	}
}
