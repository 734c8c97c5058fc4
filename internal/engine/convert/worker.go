package convert

import (
	"cmp"
	"errors"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// A Worker is one thread's buffers. It is the feed.Sink of the chunk that it runs: it
// gathers records in a batch, and takes that through the steps and frames it whenever it is full.
type Worker struct {
	pool      *Pool
	workspace *feed.Workspace
	*tools

	// What follows describes the current chunk.
	job *rangeJob
	*result
	// place is that of the last record that was begun, for the error if converting it panics.
	place feed.Place
	// quota is how many more records may be taken, and rejectQuota how many more bad ones, if not negative.
	quota, rejectQuota int64
}

// tools are what a worker makes from the program. They grow with the records, and are dropped after a huge one.
type tools struct {
	runner    *steps.Runner
	converter *record.Converter
	wording   record.Wording
	mostRows  int
	// places has one for each record of the converter's batch.
	places []feed.Place
	// ledger is nil for a spec without steps, whose bad records are all known as they are read.
	ledger *ledger
	dealer
}

func (p *Pool) newTools(program *steps.Program) *tools {
	t := &tools{runner: program.NewRunner(), dealer: dealer{framer: NewFramer(p.Spec, program.Kept, p.Form)}}
	t.converter = t.runner.Converter
	t.mostRows = program.BatchRows(feed.BlockRows(len(t.converter.Batch.Columns)))
	t.converter.NamedFiles = map[string]string{}
	if program.HasSteps() {
		t.ledger = new(ledger)
	}
	return t
}

func (t *tools) takeFindings(splits []string) stats.Findings {
	found := t.framer.Counter.Take(splits)
	found.Unseen, found.Unused = t.runner.TakeUnseen(), t.converter.Unused()
	found.NamedFiles, t.converter.NamedFiles = t.converter.NamedFiles, map[string]string{}
	return found
}

// Release returns the worker's thread to its pool.
func (w *Worker) Release() { w.pool.idle <- w }

// JSON implements feed.Sink.
func (w *Worker) JSON(at feed.Place, text []byte) bool { return w.take(at, &steps.Given{Text: text}) }

// Tape implements feed.Sink.
func (w *Worker) Tape(at feed.Place, record *values.Tape) bool {
	return w.take(at, &steps.Given{Tape: record})
}

// Example implements feed.Sink.
func (w *Worker) Example(at feed.Place, example []byte) bool {
	return w.take(at, &steps.Given{Text: example, IsExample: true})
}

func (w *Worker) take(at feed.Place, g *steps.Given) bool {
	w.place = at
	if w.ledger != nil {
		return w.takeForSteps(at, g)
	}
	if err := g.AddTo(w.converter); err != nil {
		return w.reject(at, g.Raw(), err)
	}
	w.places = append(w.places, at)
	return w.flushIfFull()
}

// Rows implements feed.Sink.
func (w *Worker) Rows(block *feed.Block, first, end int) bool {
	if w.ledger != nil {
		return w.rowsForSteps(block, first, end)
	}
	for row := first; row < end; {
		w.place = block.Place(row)
		stop, faults, err := w.converter.AddRows(&block.Columns, row, min(end, row+w.room()))
		if err != nil {
			w.err = err
			return false
		}
		for ; row < stop; row++ {
			if len(faults) == 0 || faults[0].Row != row {
				w.places = append(w.places, block.Place(row))
				continue
			}
			if !w.reject(block.Place(row), block.Raw(row), faults[0].Err) {
				w.converter.Batch.Truncate(len(w.places))
				return false
			}
			faults = faults[1:]
		}
		if !w.flushIfFull() {
			return false
		}
	}
	return true
}

// room returns how many more records the batch may take.
func (w *Worker) room() int {
	if w.quota >= 0 {
		return int(min(w.quota, int64(w.mostRows))) - len(w.places)
	}
	return w.mostRows - len(w.places)
}

func (w *Worker) flushIfFull() (more bool) {
	return w.room() > 0 && w.converter.Held < record.MostHeld && (w.ledger == nil || !w.ledger.isFull()) || w.flush()
}

// flush turns the batch into framed records in their splits' buffers.
func (w *Worker) flush() (more bool) {
	if w.converter.Batch.Len == 0 && (w.ledger == nil || len(w.ledger.lost) == 0) {
		return true
	}
	b := w.runner.Run(w.piece.isPartitioned)
	for w.pool.Form == Examples || w.pool.hashesExamples {
		large := w.framer.Pack(b)
		if large < 0 {
			break
		}
		b = w.runner.Reject(large, record.TooLarge())
	}
	more = w.settle()
	if b.Len > 0 && w.err == nil {
		w.emit(b)
	}
	w.quota, w.places = w.quota-int64(b.Len), w.places[:0]
	w.converter.Reset()
	return more && w.quota != 0 && w.err == nil && w.hasRoom()
}

// hasRoom passes on what a chunk has made so far, if records that name files have made that large.
func (w *Worker) hasRoom() bool {
	if w.held+w.rejects.Size()+w.dropped.Size() < feed.LargeSize {
		return true
	}
	w.sum()
	return w.job.deliver(w.result)
}

// Reject implements feed.Sink.
func (w *Worker) Reject(at feed.Place, raw []byte, cause error) bool {
	if w.ledger == nil {
		return w.reject(at, raw, cause)
	}
	w.ledger.lose(len(w.places), at, w.ledger.keep(&steps.Given{Text: raw}), loss{cause: cause})
	return w.flush()
}

func (w *Worker) cause(at feed.Place) rejects.Cause {
	return rejects.Cause{File: w.piece.Name(), IsMidFile: w.piece.Start > 0, Unit: at.Unit}
}

func (w *Worker) reject(at feed.Place, raw []byte, cause error) bool {
	if w.err = cmp.Or(w.err, w.runner.Failure()); w.err != nil {
		return false
	}
	shared, value := w.cause(at), ""
	if fault, ok := errors.AsType[*record.Error](cause); ok {
		shared.Feature, shared.Kind, shared.Message, value = fault.Feature, fault.Kind, w.wording.Of(fault), fault.Value
	} else {
		shared.Kind, shared.Message = kindOfUnreadable(cause), cause.Error()
	}
	w.rejects.Add(shared, at.N, value, raw)
	w.rejectQuota--
	return w.rejectQuota != 0 && w.hasRoom()
}

func kindOfUnreadable(cause error) string {
	switch {
	case errors.Is(cause, feed.ErrTooLarge):
		return "size"
	case errors.Is(cause, feed.ErrRestLost):
		return RestLost
	}
	return "unreadable"
}

// RestLost is the kind of a reject that stands for the rest of its file.
const RestLost = "rest_of_file"

// BlankRow implements feed.Sink.
func (w *Worker) BlankRow() { w.blank++ }
