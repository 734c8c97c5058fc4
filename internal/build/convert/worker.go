package convert

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/batch"
	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/build/rejects"
	"github.com/recordmill/recordmill/internal/encode"
	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/record"
	"github.com/recordmill/recordmill/internal/stats"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/tfrecord"
)

// A Worker is one thread's buffers. It is the feed.Sink of the chunk that it runs: it
// gathers records in a batch, and encodes and counts that whenever it is full.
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
	converter *record.Converter
	encoder   *encode.Encoder
	counter   *stats.Counter
	wording   record.Wording
	mostRows  int
	// places has one for each record of the batch.
	places []feed.Place

	// These are for dealing a batch to several splits.
	framed  []byte
	hashes  []uint64
	members [][]int
	share   *batch.Batch
}

func (p *Pool) newTools(program *record.Program) *tools {
	t := &tools{converter: program.NewConverter(), encoder: p.NewEncoder(), counter: stats.NewCounter(p.Spec())}
	t.mostRows = feed.BlockRows(len(t.converter.Batch.Columns))
	t.converter.NamedFiles = map[string]string{}
	return t
}

func (t *tools) takeFindings(splits []string) stats.Findings {
	found := t.counter.Take(splits)
	found.Unseen, found.Unused = t.converter.TakeUnseen(), t.converter.Unused()
	found.NamedFiles, t.converter.NamedFiles = t.converter.NamedFiles, map[string]string{}
	return found
}

// Release returns the worker's thread to its pool.
func (w *Worker) Release() { w.pool.idle <- w }

// JSON implements feed.Sink.
func (w *Worker) JSON(at feed.Place, text []byte) bool {
	w.place = at
	if err := w.converter.AddJSON(text); err != nil {
		return w.Reject(at, text, err)
	}
	return w.added(at)
}

// Tape implements feed.Sink.
func (w *Worker) Tape(at feed.Place, record *values.Tape) bool {
	w.place = at
	if err := w.converter.AddTape(record); err != nil {
		return w.Reject(at, record.Source(0), err)
	}
	return w.added(at)
}

// Example implements feed.Sink.
func (w *Worker) Example(at feed.Place, example []byte) bool {
	w.place = at
	if err := w.converter.AddExample(example); err != nil {
		return w.Reject(at, example, err)
	}
	return w.added(at)
}

// Rows implements feed.Sink.
func (w *Worker) Rows(block *feed.Block, first, end int) bool {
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
			if !w.Reject(block.Place(row), block.Raw(row), faults[0].Err) {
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

func (w *Worker) added(at feed.Place) bool {
	w.places = append(w.places, at)
	return w.flushIfFull()
}

func (w *Worker) flushIfFull() (more bool) {
	return w.room() > 0 && w.converter.Held < record.MostHeld || w.flush()
}

// flush turns the batch into framed records in their splits' buffers.
func (w *Worker) flush() (more bool) {
	b := w.converter.Batch
	if b.Len == 0 {
		return true
	}
	w.encoder.Pack(b)
	if large := slices.IndexFunc(w.encoder.Sizes, func(size int) bool { return size > encode.MaxSize }); large >= 0 {
		return w.rejectTooLarge(large)
	}
	if split := w.piece.split; split >= 0 {
		out := &w.out[split]
		out.Data, out.Count = w.appendFramed(out.Data), out.Count+int64(b.Len)
		w.counter.Add(split, b)
	} else {
		w.deal(b)
	}
	w.quota, w.places = w.quota-int64(b.Len), w.places[:0]
	w.converter.Reset()
	return w.quota != 0 && w.hasRoom()
}

func (w *Worker) rejectTooLarge(large int) (more bool) {
	var rest []int
	for i := large + 1; i < len(w.places); i++ {
		rest = append(rest, i)
	}
	at := w.places[large]
	w.converter.Batch.Select(large, rest)
	w.places = slices.Delete(w.places, large, large+1)
	return w.Reject(at, nil, record.TooLarge()) && w.flush()
}

// lead returns the size of what stands before each record's frame.
func (w *Worker) lead() int {
	if w.pool.Spec().Output.Shuffle {
		return parts.KeySize
	}
	return 0
}

func (w *Worker) appendFramed(dst []byte) []byte {
	out := w.encoder.AppendFramed(dst, w.lead())
	if output := &w.pool.Spec().Output; output.Shuffle {
		for i, at := range w.places {
			binary.LittleEndian.PutUint64(out[w.encoder.Starts[i]:], parts.ShuffleKey(output.Seed, w.piece.Ordinal, at.Key))
		}
	}
	w.held += len(out) - len(dst)
	return out
}

// deal gives each record to the split that its hash chooses.
func (w *Worker) deal(b *batch.Batch) {
	if w.share == nil {
		w.share, w.members = b.NewAlike(), make([][]int, len(w.out))
	}
	w.framed, w.hashes = w.appendFramed(w.framed[:0]), w.converter.AppendPartitionHashes(w.hashes[:0])
	for i, size := range w.encoder.Sizes {
		framed := w.framed[w.encoder.Starts[i]:w.encoder.Starts[i+1]]
		if i == len(w.hashes) {
			w.hashes = append(w.hashes, xxhash.Sum64(framed[w.lead()+tfrecord.HeaderSize:][:size]))
		}
		split := w.pool.partition.split(w.hashes[i])
		out := &w.out[split]
		out.Data, out.Count, w.members[split] = append(out.Data, framed...), out.Count+1, append(w.members[split], i)
	}
	for split, members := range w.members {
		if len(members) > 0 {
			w.share.Truncate(0)
			w.share.Append(b, members)
			w.counter.Add(split, w.share)
			w.members[split] = members[:0]
		}
	}
}

// hasRoom passes on what a chunk has made so far, if records that name files have made that large.
func (w *Worker) hasRoom() bool {
	if w.held+w.rejects.Size() < feed.LargeSize {
		return true
	}
	w.sum()
	return w.job.deliver(w.result)
}

// Reject implements feed.Sink.
func (w *Worker) Reject(at feed.Place, raw []byte, cause error) bool {
	if w.err = w.converter.Failure(); w.err != nil {
		return false
	}
	shared, value := rejects.Cause{File: w.piece.Name(), IsMidFile: w.piece.Start > 0, Unit: at.Unit}, ""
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
