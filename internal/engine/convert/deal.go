package convert

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/tfrecord"
)

// A dealer holds the buffers for marking a batch's records and dealing them to their splits.
type dealer struct {
	framer *Framer
	marks  Marks
	// splits and hashes are by record, and numbers has the pool's for each of the runner's split names.
	splits, numbers []int
	hashes          []uint64
	// examples holds the records as Examples where those are only hashed, and framed holds them on their way to several splits.
	examples, framed, key []byte
	columns               []*batch.Column
	members               [][]int
	share                 *batch.Batch
	shareMarks            stats.Marks
}

// DedupKeySize is that of a record's hash, and of the number of its split after it.
const DedupKeySize = rows.HashSize + 2

// emit frames the records that have survived the steps, into their splits' buffers.
func (w *Worker) emit(b *batch.Batch) {
	p := w.pool
	w.markPlaces()
	if p.Form != Examples && p.hashesExamples {
		w.examples = w.framer.encoder.AppendFramed(w.examples[:0], 0)
	}
	if p.Form == Examples && w.piece.split < 0 {
		w.framed = w.framer.Append(w.framed[:0], b, &w.marks)
	}
	w.hashes = w.hashes[:0]
	if w.piece.isPartitioned && p.Weights.Names != nil {
		w.hashes = w.runner.AppendPartitionHashes(w.hashes)
		for i := len(w.hashes); i < b.Len; i++ {
			w.hashes = append(w.hashes, xxhash.Sum64(w.example(i)))
		}
	}
	w.chooseSplits(b.Len)
	if p.Form != Examples {
		w.makeHeaders(b.Len)
	}
	if p.Spec.Dedup != nil {
		w.addDedupKeys(b.Len)
	}
	if split := w.piece.split; split >= 0 {
		w.out = Grown(w.out, split)
		out := &w.out[split]
		w.held -= len(out.Data)
		out.Data, out.Count, out.Weight = w.framer.Append(out.Data, b, &w.marks), out.Count+int64(b.Len), out.Weight+w.framer.Weight(b, 0, b.Len)
		w.held += len(out.Data)
		w.framer.Counter.Add(split, b, &w.marks.Marks)
	} else if w.err == nil {
		w.deal(b)
	}
}

func (w *Worker) markPlaces() {
	m, unit := &w.marks, w.places[0].Unit
	m.File, m.Whole, m.Positions, m.Depths = w.piece.Ordinal, stats.WholeBytes, m.Positions[:0], m.Depths[:0]
	first := int64(0)
	if partition := w.piece.Partition; partition != nil {
		m.Whole, first = stats.WholeRows, partition.First
	} else if unit == feed.Row {
		m.Whole = stats.WholeRows
	}
	for _, record := range w.runner.Survivors {
		m.Positions = append(m.Positions, w.places[record].Key)
	}
	// A line's number depends on where the range began, and its key is its offset.
	for i := 0; i < len(m.Positions) && unit != feed.Line; i++ {
		m.Depths = append(m.Depths, w.places[w.runner.Survivors[i]].N-first)
	}
}

func (w *Worker) example(i int) []byte {
	framed, lead, encoder := w.examples, 0, w.framer.encoder
	if w.pool.Form == Examples {
		framed, lead = w.framed, w.framer.lead
	}
	return framed[encoder.Starts[i]+lead+tfrecord.HeaderSize:][:encoder.Sizes[i]]
}

func (w *Worker) chooseSplits(n int) {
	p, names := w.pool, w.runner.SplitNames
	w.splits = w.splits[:0]
	if w.piece.split >= 0 {
		return
	}
	if p.Weights.Names != nil {
		names = p.Weights.Names
	}
	if len(names) > steps.MostSplits {
		w.err = ErrManySplits
		names = names[:0]
	}
	for _, name := range names[min(len(w.numbers), len(names)):] {
		w.numbers = append(w.numbers, p.number(name))
	}
	for i := 0; i < n && w.err == nil; i++ {
		if p.Weights.Names != nil {
			w.splits = append(w.splits, w.numbers[p.Weights.Split(w.hashes[i])])
		} else {
			w.splits = append(w.splits, w.numbers[w.runner.Splits[i]])
		}
	}
}

func (w *Worker) appendHash(dst []byte, columns []*batch.Column, record int) []byte {
	w.key = rows.AppendKey(w.key[:0], columns, record)
	return rows.AppendHash(dst, w.key)
}

func (w *Worker) makeHeaders(n int) {
	spec, layout, headers := w.pool.Spec, w.pool.Layout, &w.marks.Headers
	var class, by, order []*batch.Column
	if layout.Stratum {
		class = w.runner.Columns(nil, spec.Input.Partition.Stratify)
	}
	if layout.Group {
		by = w.runner.Columns(nil, spec.Group.By...)
	}
	if layout.Group && spec.Group.OrderBy != "" {
		order = w.runner.Columns(nil, spec.Group.OrderBy)
	}
	headers.Truncate(0)
	for i := range n {
		header := headers.Values
		if layout.Origin {
			header = rows.AppendOrigin(header, w.piece.id, w.places[w.runner.Survivors[i]])
		}
		if layout.Stratum {
			w.hashes = Grown(w.hashes, i)
			header = binary.BigEndian.AppendUint64(w.appendHash(header, class, i), w.hashes[i])
		}
		if layout.Group {
			header = w.appendHash(header, by, i)
		}
		if order != nil {
			header = rows.AppendOrder(header, order[0], i)
		}
		headers.Values = header
		headers.Close()
	}
}

// addDedupKeys keeps the keys of all splits in one stream, since the first of equal records is that in the input.
func (w *Worker) addDedupKeys(n int) {
	keys := &w.dedupKeys
	w.columns = w.runner.Columns(w.columns[:0], w.pool.Spec.Dedup.By...)
	for i := 0; i < n && w.err == nil; i++ {
		if len(w.columns) == 0 {
			keys.Data = rows.AppendHash(keys.Data, w.example(i))
		} else {
			keys.Data = w.appendHash(keys.Data, w.columns, i)
		}
		split := w.piece.split
		if split < 0 {
			split = w.splits[i]
		}
		keys.Data, keys.Count = binary.LittleEndian.AppendUint16(keys.Data, uint16(split)), keys.Count+1
	}
}

// deal gives each record to its own split.
func (w *Worker) deal(b *batch.Batch) {
	if w.share == nil {
		w.share = b.NewAlike()
	}
	if w.pool.Form != Examples {
		w.framed = w.framer.Append(w.framed[:0], b, &w.marks)
	}
	for i, split := range w.splits {
		w.out, w.members = Grown(w.out, split), Grown(w.members, split)
		out := &w.out[split]
		out.Data, out.Count = append(out.Data, w.framed[w.framer.Starts[i]:w.framer.Starts[i+1]]...), out.Count+1
		out.Weight, w.members[split] = out.Weight+w.framer.Weight(b, i, i+1), append(w.members[split], i)
	}
	w.held += len(w.framed)
	for split, members := range w.members {
		if len(members) == b.Len {
			w.framer.Counter.Add(split, b, &w.marks.Marks)
		} else if len(members) > 0 {
			w.share.Truncate(0)
			w.share.Append(b, members)
			w.shareMarks.Pick(&w.marks.Marks, members)
			w.framer.Counter.Add(split, w.share, &w.shareMarks)
		}
		w.members[split] = members[:0]
	}
}
