// Package spill sorts more records than memory holds. They are written as sorted runs of column blocks,
// and read back in order by merging those a stretch at a time. No step handles a record alone.
package spill

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/block"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A Layout describes the columns of records that are sorted. The first is of integers.
type Layout struct {
	Leaves []schema.Leaf
	// Keys is how many of the columns, from the first, decide the order. Equal records keep theirs.
	Keys int
	// IsHashed says that the first column is spread over all integers, which lets sorting stay in the cache.
	IsHashed bool
}

// OfHashes returns the layout with IsHashed.
func (l Layout) OfHashes() Layout {
	l.IsHashed = true
	return l
}

// Ints returns a layout of so many columns of integers.
func Ints(columns, keys int) Layout {
	return Layout{Leaves: slices.Repeat([]schema.Leaf{batch.Scalar(schema.Int64)}, columns), Keys: keys}
}

// WithText returns the layout with a column of texts after the others.
func (l Layout) WithText() Layout {
	l.Leaves = append(slices.Clip(l.Leaves), batch.Scalar(schema.Bytes))
	return l
}

// blockSize is about how many bytes a block's records take in memory. A merge holds one block of each run.
const blockSize = 96 << 10

// A Writer writes records that are already sorted, as one run.
type Writer struct {
	file    *parts.Writer
	size    int
	pending *batch.Batch
	columns []*batch.Column
	encoder block.Encoder
	encoded []byte
}

// NewWriter makes blocks of about so many bytes.
func NewWriter(folder *parts.Folder, layout Layout, size int) *Writer {
	w := &Writer{file: folder.NewWriter(1), size: size, pending: batch.New(layout.Leaves)}
	w.columns = w.pending.Pointers()
	return w
}

// AddInOrder adds the given records of a batch.
func (w *Writer) AddInOrder(from *batch.Batch, records []int) error {
	step := max(w.size/2*from.Len/max(from.SizeBetween(0, from.Len), 1), 1)
	for some := range slices.Chunk(records, step) {
		// A large record gets a block to itself, which only one task has to read.
		if step == 1 && from.SizeBetween(some[0], some[0]+1) > w.size {
			if err := w.flush(); err != nil {
				return err
			}
		}
		w.pending.Append(from, some)
		if w.pending.SizeBetween(0, w.pending.Len) < w.size*3/4 {
			continue
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) flush() error {
	pending := w.pending
	if pending.Len == 0 {
		return nil
	}
	if err := w.file.Begin(int64(pending.Len), uint64(pending.Columns[0].Ints[0])); err != nil {
		return err
	}
	if keys := pending.Columns[0].Ints; keys[0] == keys[len(keys)-1] {
		w.file.SetOneKey()
	}
	var err error
	w.encoded, err = w.encoder.Write(w.file, w.encoded, w.columns, pending.Len)
	pending.Empty()
	return err
}

// Close returns the run.
func (w *Writer) Close() (parts.Run, error) {
	if err := w.flush(); err != nil {
		return nil, err
	}
	return w.file.Close()
}

// Abort gives up a run that has not been closed.
func (w *Writer) Abort() { w.file.Abort() }
