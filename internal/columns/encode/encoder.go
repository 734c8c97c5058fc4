// Package encode writes a batch's records as Examples or SequenceExamples, in canonical bytes: keys in order, numbers packed.
//
// It works a key at a time. First it packs each key's values for all the records. That gives the
// size of every record, and so its place in the output. Then it writes each key's entries into those places.
package encode

import (
	"cmp"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values/simd"
	"github.com/recordmill/recordmill/tfrecord"
)

// MaxSize is the most bytes that a protocol buffer can have.
const MaxSize = math.MaxInt32

// An Encoder holds the buffers that one goroutine reuses.
type Encoder struct {
	// sections has the features and then, for a SequenceExample, the feature lists.
	sections []section
	tensors  Tensors
	// Sizes holds the size of each record that was packed.
	Sizes []int
	// Starts holds where each record that was written begins, its lead included, and where the last ends.
	Starts []int

	// rowColumns is above 0 in an Encoder of rows, and rows has those that were packed.
	rowColumns int
	rows       batch.Lists[byte]
}

// A section is a message with an entry for each of some keys.
type section struct {
	keys []*key
	// sizes is by record, and next holds where each record's next entry goes.
	sizes, next []int
}

// New returns an Encoder for batches whose first columns are those of the leaves.
func New(leaves []schema.Leaf, sequenceExample bool) *Encoder {
	e := &Encoder{sections: make([]section, 1, 2)}
	if sequenceExample {
		e.sections = e.sections[:2]
	}
	for column, leaf := range leaves {
		for _, k := range newKeys(column, leaf, sequenceExample) {
			s := &e.sections[0]
			if k.form == steps {
				s = &e.sections[1]
			}
			s.keys = append(s.keys, k)
		}
	}
	for _, s := range e.sections {
		slices.SortFunc(s.keys, func(a, b *key) int { return cmp.Compare(a.name, b.name) })
	}
	return e
}

func extend[T any](s []T, n int) []T { return slices.Grow(s, n)[:len(s)+n] }

// Pack readies a batch for writing, and sets Sizes. The batch must not change until it is written.
func (e *Encoder) Pack(b *batch.Batch) {
	e.Sizes = extend(e.Sizes[:0], b.Len)
	clear(e.Sizes)
	if e.rowColumns > 0 {
		e.packRows(b)
	}
	for i := range e.sections {
		s := &e.sections[i]
		s.sizes, s.next = extend(s.sizes[:0], b.Len), extend(s.next[:0], b.Len)
		clear(s.sizes)
		for _, k := range s.keys {
			k.pack(&b.Columns[k.column], &e.tensors)
			k.addSizes(s.sizes)
		}
		for record, size := range s.sizes {
			e.Sizes[record] += fieldSize(size)
		}
	}
}

// AppendExample appends the one record that was packed.
func (e *Encoder) AppendExample(dst []byte) []byte { return e.write(dst, 0, 0) }

// AppendFramed appends the packed records as TFRecord has them, each after lead bytes that are left to the caller.
func (e *Encoder) AppendFramed(dst []byte, lead int) []byte {
	dst = e.write(dst, lead+tfrecord.HeaderSize, tfrecord.Overhead-tfrecord.HeaderSize)
	for record, size := range e.Sizes {
		start := e.Starts[record] + lead
		tfrecord.Seal(dst[:start+tfrecord.HeaderSize+size], start)
	}
	return dst
}

// write leaves so many bytes before and after each record. Between two records those must add up to simd.Overshoot or more.
func (e *Encoder) write(dst []byte, before, after int) []byte {
	end := len(dst)
	e.Starts = e.Starts[:0]
	for _, size := range e.Sizes {
		e.Starts, end = append(e.Starts, end), end+before+size+after
	}
	e.Starts = append(e.Starts, end)
	out := extend(dst, end-len(dst)+simd.EntryRoom)
	for record := range e.rows.Ends {
		copy(out[e.Starts[record]+before:], e.rows.At(record))
	}
	for i := range e.sections {
		s := &e.sections[i]
		for record, size := range s.sizes {
			at := e.Starts[record] + before
			if i > 0 {
				at = e.sections[i-1].next[record]
			}
			s.next[record] = at + fieldSize(size) - size
		}
		for _, k := range s.keys {
			k.write(out, s.next)
		}
		// The tags come last, since the entries of the record before may overshoot into them.
		for record, size := range s.sizes {
			appendTag(out[:s.next[record]-fieldSize(size)], byte(i+1)<<3|2, size)
		}
	}
	return out[:end]
}
