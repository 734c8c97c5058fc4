package rewrite

import (
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/rules/where"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/shards"
)

// A worker judges and counts some records beside other threads, and delivers them in its turn.
type worker struct {
	*job
	tester  *where.Tester
	decoder *record.Decoder
	counter *stats.Counter
	marks   stats.Marks
	// fates has one for each record that has been worked on.
	fates []fate
}

type fate struct {
	isRemoved bool
	tokens    int64
}

func (j *job) newWorker() *worker {
	w := &worker{job: j, decoder: j.program.NewDecoder(), counter: stats.NewCounter(j.leaves)}
	if j.filter != nil {
		w.tester = j.filter.NewTester()
	}
	return w
}

// Work implements container.Visitor.
func (w *worker) Work(records []container.Record) {
	var isMatched []bool
	if w.tester != nil {
		isMatched = w.tester.TestAll(records)
	}
	w.fates = w.fates[:0]
	for i := 0; i < len(records) && records[i].Err == nil; i++ {
		own := fate{isRemoved: w.tester != nil && isMatched[i] || w.removesInput(w.inputOf(&records[i]))}
		if own.isRemoved && w.tokens != nil {
			own.tokens, records[i].Err = w.countTokens(records[i].Data)
		}
		w.fates = append(w.fates, own)
	}
	if w.Counts {
		w.countKept(records)
	}
}

func (w *worker) countTokens(example []byte) (count int64, _ error) {
	b, err := w.decoder.Decode(example)
	if err != nil {
		return 0, err
	}
	for _, t := range w.tokens {
		if t.mask < 0 {
			count += int64(len(b.Columns[t.ids].Ints))
			continue
		}
		for _, isToken := range b.Columns[t.mask].Ints {
			count += min(isToken, 1)
		}
	}
	return count, nil
}

// countKept samples a shard as a build does a file of rows.
func (w *worker) countKept(records []container.Record) {
	w.decoder.Reset()
	w.marks = stats.Marks{Positions: w.marks.Positions[:0], Whole: stats.WholeRows}
	for i, own := range w.fates {
		if own.isRemoved {
			continue
		}
		if records[i].Err = w.decoder.Add(records[i].Data); records[i].Err != nil {
			return
		}
		w.marks.Positions = append(w.marks.Positions, records[i].Number)
	}
	w.counter.Add(0, w.decoder.Batch(), &w.marks)
}

// Deliver implements container.Visitor.
func (w *worker) Deliver(records []container.Record) bool {
	for i := 0; i < len(records) && w.err == nil; i++ {
		switch r := &records[i]; {
		case r.Err != nil:
			w.err = shards.Fault{Path: w.path, Record: r.Number, Offset: r.Offset, Cause: r.Err.Error()}
		case w.fates[i].isRemoved:
			w.countRemoved(w.inputOf(r), Removed{1, w.fates[i].tokens})
		default:
			w.err = w.keep(r)
		}
	}
	return w.err == nil
}
