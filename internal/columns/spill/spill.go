// Package spill sorts more records than memory holds. They are written as sorted runs of column blocks,
// and read back in order by merging those a stretch at a time. No step handles a record alone.
package spill

import (
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/block"
	"github.com/recordmill/recordmill/internal/columns/order"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A Layout describes the columns of records that are sorted. The first is of integers.
type Layout struct {
	Leaves []schema.Leaf
	// Keys is how many of the columns, from the first, decide the order. Equal records keep theirs.
	Keys int
}

// Ints returns a layout of so many columns of integers.
func Ints(columns, keys int) Layout {
	return Layout{slices.Repeat([]schema.Leaf{batch.Scalar(schema.Int64)}, columns), keys}
}

// WithText returns the layout with a column of texts after the others.
func (l Layout) WithText() Layout {
	l.Leaves = append(slices.Clip(l.Leaves), batch.Scalar(schema.Bytes))
	return l
}

// blockSize is about how many bytes a block's records take in memory. A merge holds one block of each run.
const blockSize = 192 << 10

// sortingSize is what sorting takes for each record, beside its values.
const sortingSize = 40

// A Sorter writes a sorted run whenever it holds enough. It is not safe for concurrent use.
type Sorter struct {
	// Pending holds the records that are not written yet. A caller may add to its columns, and then calls Added.
	Pending *batch.Batch

	layout Layout
	folder *parts.Folder
	limit  int
	runs   []parts.Run
}

var sorters = sync.Pool{New: func() any { return new(order.Sorter) }}

// NewSorter holds about limit bytes at most.
func NewSorter(folder *parts.Folder, layout Layout, limit int) *Sorter {
	return &Sorter{Pending: batch.New(layout.Leaves), layout: layout, folder: folder, limit: limit}
}

// Add adds the records of a batch that has the layout's columns.
func (s *Sorter) Add(b *batch.Batch) error {
	s.Pending.AppendRange(b, 0, b.Len)
	return s.writeIfFull()
}

// AddInts adds a record to a layout of integers.
func (s *Sorter) AddInts(values ...int64) error {
	for i, v := range values {
		s.Pending.Columns[i].AddInt(v)
	}
	s.Pending.Len++
	if s.Pending.Len%16 != 0 {
		return nil
	}
	return s.writeIfFull()
}

// AddWithText adds a record to a layout of integers and a text.
func (s *Sorter) AddWithText(text []byte, values ...int64) error {
	s.Pending.Columns[len(values)].AddText(text)
	return s.AddInts(values...)
}

func (s *Sorter) writeIfFull() error {
	if s.Pending.SizeBetween(0, s.Pending.Len)+sortingSize*s.Pending.Len < s.limit {
		return nil
	}
	return s.write()
}

func (s *Sorter) write() error {
	pending := s.Pending
	if pending.Len == 0 {
		return nil
	}
	sorter := sorters.Get().(*order.Sorter)
	defer sorters.Put(sorter)
	w := NewWriter(s.folder, s.layout, min(blockSize, s.limit/4))
	defer w.Abort()
	if err := w.AddInOrder(pending, sorter.Sort(pending.Columns[:s.layout.Keys], pending.Len)); err != nil {
		return err
	}
	run, err := w.Close()
	s.runs = append(s.runs, run)
	pending.Truncate(0)
	return err
}

// Close writes what is left, and returns the runs in the order in which their records came.
func (s *Sorter) Close() ([]parts.Run, error) {
	err := s.write()
	return s.runs, err
}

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
	w.encoded = w.encoder.Append(w.encoded[:0], w.columns, pending.Len)
	pending.Truncate(0)
	_, err := w.file.Write(w.encoded)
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
