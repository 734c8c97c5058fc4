package read

import (
	"cmp"
	"errors"
	"math"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/panics"
	"github.com/recordmill/recordmill/internal/values"
)

// A feeder is the feed.Sink of the chunks that one worker runs. It gathers
// records in a batch, and takes that through the pass whenever it is full.
type feeder struct {
	job *job
	// These are made for the first chunk, and grow with the records.
	thread     *passes.Thread
	sourceName string
	reader     *features.Reader
	rules      *features.Rules
	marker     *marker
	mostRows   int
	// ledger is nil unless a record's input may be needed once it is in the batch.
	ledger *ledger

	// What follows describes the current chunk.
	result *result
	source operator.Source
	split  int64
	// places has one for each record of the batch. Place is that of the last that was begun, for the error if reading it panics.
	places []feed.Place
	place  feed.Place
	// quota is how many more records may be read.
	quota int64
}

// run fills a result from its chunk, which may be nil.
func (f *feeder) run(chunk feed.Chunk, r *result) {
	if chunk != nil {
		f.feed(chunk, r)
		f.handOver(r)
	}
}

// handOver gives a result what the thread has made.
func (f *feeder) handOver(r *result) {
	if f.thread != nil {
		r.err = cmp.Or(r.err, panics.Catch(func() error { r.made = f.thread.Take(); return nil }))
	}
}

// feed takes a chunk through the pass.
func (f *feeder) feed(chunk feed.Chunk, r *result) {
	if chunk == nil || r.err != nil {
		return
	}
	if f.thread != nil && f.sourceName != r.piece.Source {
		f.close() // each source has phases of its own
	}
	f.result, f.place = r, feed.Place{}
	if err := f.prepare(r.piece); err != nil {
		f.job.fail(err)
		return
	}
	err := panics.Catch(func() (err error) {
		r.lines, err = chunk(f)
		f.flush()
		return err
	})
	if errors.As(err, new(*panics.Error)) {
		err, *f = &feed.Fault{Place: f.place, Err: err}, feeder{job: f.job}
	}
	r.err = cmp.Or(r.err, err)
}

func (f *feeder) prepare(piece *openPiece) (err error) {
	run := f.job.run
	if f.thread == nil {
		if f.thread, err = run.NewThread(piece.Source, f.deliverEarly); err != nil {
			return err
		}
		f.sourceName = piece.Source
		pass := run.Pass.For(piece.Source)
		f.marker = newMarker(pass.Inputs)
		if pass.Inputs.Has(operator.Raw) || run.Task.Env.SkipsBad && pass.MayLose() {
			f.ledger = new(ledger)
			f.thread.Chain.Input = f.ledger.input
		}
	}
	if f.rules != piece.rules {
		f.takeFindings()
		if f.reader, err = piece.rules.NewReader(run.Task, run.Task.Columns); err != nil {
			return err
		}
		f.rules, f.reader.Converter.NamedFiles = piece.rules, map[string]string{}
		f.mostRows = feed.BlockRows(len(f.reader.Converter.Batch.Columns))
		if f.job.pool.program.WantsLargeBatches() {
			f.mostRows *= 2 * largeBatches // a chunk should not leave a small rest
		}
	}
	f.source = operator.Source{File: piece.Name(), Dir: piece.Dir(), IsMidFile: piece.Start > 0, Ordinal: piece.Ordinal}
	f.source.HasSchema, f.source.Input = piece.IsTyped(), piece.ID
	f.source.IsSampled = piece.Partition == nil && piece.Table.Dir == ""
	f.reader.SetFile(run.Task, &f.source, piece.fields)
	f.split, f.quota = run.Task.Env.Splits.Add(piece.Split), math.MaxInt64
	if limit := f.job.pool.Limit; limit > 0 {
		f.quota = limit - f.job.tally.Read
	}
	return nil
}

// errStopped passes through the phases when the range has ended in the middle of a batch.
var errStopped = errors.New("the range has ended")

// deliverEarly passes on what a chunk has made so far, if that is large.
func (f *feeder) deliverEarly(t *passes.Thread) error {
	f.result.made = t.Take()
	if !f.job.deliver(f.result) {
		return errStopped
	}
	return nil
}

func (f *feeder) takeFindings() {
	if f.reader != nil {
		c := f.reader.Converter
		f.thread.Chain.Tally.Findings.Merge(stats.Findings{Unseen: c.TakeUnseen(), Unused: c.Unused(), NamedFiles: c.NamedFiles})
	}
}

// close hands over the counts, and gives up the buffers.
func (f *feeder) close() {
	if f.thread != nil {
		f.takeFindings()
		f.job.fail(f.thread.Close())
	}
	*f = feeder{job: f.job}
}

// JSON implements feed.Sink.
func (f *feeder) JSON(at feed.Place, text []byte) bool {
	return f.take(at, &features.Given{Text: text})
}

// Tape implements feed.Sink.
func (f *feeder) Tape(at feed.Place, record *values.Tape) bool {
	return f.take(at, &features.Given{Tape: record})
}

// Example implements feed.Sink.
func (f *feeder) Example(at feed.Place, example []byte) bool {
	return f.take(at, &features.Given{Text: example, IsExample: true})
}

// BlankRow implements feed.Sink.
func (f *feeder) BlankRow() { f.result.blank++ }

func (f *feeder) count(records int) {
	f.quota -= int64(records)
	f.result.read += int64(records)
}

func (f *feeder) take(at feed.Place, g *features.Given) bool {
	f.place = at
	f.count(1)
	if f.rules.TriesRulesFirst() && f.dropEarly(at, g) {
		return f.flushIfFull()
	}
	err := g.AddTo(f.reader.Converter)
	if err == nil {
		if f.places = append(f.places, at); f.ledger != nil {
			f.ledger.keep(g)
		}
		return f.flushIfFull()
	}
	if whole, ok := errors.AsType[features.FileError](err); ok {
		f.result.err = whole.Err
		return false
	}
	return f.lose(at, g, err) && f.flushIfFull()
}

// Rows implements feed.Sink.
func (f *feeder) Rows(block *feed.Block, first, end int) bool {
	for row := first; row < end; {
		var more bool
		if f.rules.TriesRulesFirst() {
			more = f.take(block.Place(row), &features.Given{Block: block, Row: row})
			row++
		} else {
			row, more = f.takeRows(block, row, end)
		}
		if !more {
			return false
		}
	}
	return true
}

// takeRows takes as many as the batch has room for.
func (f *feeder) takeRows(block *feed.Block, row, end int) (next int, more bool) {
	f.place = block.Place(row)
	room := int(min(int64(f.mostRows-len(f.places)), f.quota))
	stop, faults, err := f.reader.Converter.AddRows(&block.Columns, row, min(end, row+room))
	if err != nil {
		f.result.err = err
		return end, false
	}
	f.count(stop - row)
	for more = true; row < stop; row++ {
		if len(faults) > 0 && faults[0].Row == row {
			more = more && f.lose(block.Place(row), &features.Given{Block: block, Row: row}, faults[0].Err)
			faults = faults[1:]
		} else if f.places = append(f.places, block.Place(row)); f.ledger != nil {
			f.ledger.keepRow(block, row)
		}
	}
	if f.ledger != nil {
		return stop, f.flush() && more // the block is only borrowed
	}
	return stop, more && f.flushIfFull()
}

func (f *feeder) flushIfFull() (more bool) {
	pending := &f.thread.Pending
	isFull := len(f.places) >= f.mostRows || f.reader.Converter.Held >= batch.MostHeld || f.ledger != nil && f.ledger.isFull()
	// A bad record may end the range, which should not wait for more input.
	hasLosses := pending.Len() > 0 && (f.job.pool.MaxRejects >= 0 || pending.Len() >= 256 || pending.Size() >= operator.MostMade)
	return !isFull && !hasLosses && f.quota > 0 || f.flush()
}

// flush takes the batch through the pass.
func (f *feeder) flush() (more bool) {
	records := f.reader.Records()
	if records.Len > 0 {
		f.mark(records)
	}
	err := f.thread.Process(records)
	f.places = f.places[:0]
	f.reader.Converter.Reset()
	if f.ledger != nil {
		f.ledger.reset()
	}
	if err != nil && err != errStopped {
		f.result.err = cmp.Or(f.result.err, err)
	}
	return err == nil && f.result.err == nil && f.quota > 0 && !f.hasTooManyRejects()
}

func (f *feeder) hasTooManyRejects() bool {
	most := f.job.pool.MaxRejects
	return most >= 0 && f.thread != nil && int64(f.thread.Rejected()) > most
}
