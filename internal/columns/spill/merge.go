package spill

import (
	"context"
	"io"
	"slices"
	"sort"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/block"
	"github.com/recordmill/recordmill/internal/columns/order"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/memory"
)

// A Merger reads the records of a slice of sorted runs, in order.
//
// It holds a block of each run. No later block can hold a record that comes before the least of those blocks' last
// records. So it takes all the records up to that one, and sorts their numbers.
type Merger struct {
	keys        int
	first, last uint64
	runs        []*openRun
	taken       *batch.Batch
	sorted      *batch.Batch
	sorter      order.Sorter
	decoder     block.Decoder
}

// An openRun has a block, whose records from next up to end are still to be taken.
type openRun struct {
	blocks    *parts.BlockReader
	held      *batch.Batch
	columns   []*batch.Column
	data      []byte
	next, end int
}

// NewMerger starts reading. The caller closes it.
func NewMerger(ctx context.Context, layout Layout, slice parts.Slice) *Merger {
	m := &Merger{keys: layout.Keys, first: slice.First, last: ^slice.Beyond}
	m.taken, m.sorted = batch.New(layout.Leaves), batch.New(layout.Leaves)
	for _, run := range slice.Runs {
		held := batch.New(layout.Leaves)
		m.runs = append(m.runs, &openRun{blocks: parts.NewBlockReader(ctx, run), held: held, columns: held.Pointers()})
	}
	return m
}

// Close gives up the files.
func (m *Merger) Close() {
	for _, run := range m.runs {
		run.blocks.Close()
	}
}

// Next returns some more records, which are valid until the next call, or io.EOF.
func (m *Merger) Next() (*batch.Batch, error) {
	m.sorted.Empty()
	taken, records, err := m.NextUnsorted()
	if err != nil {
		return nil, err
	}
	m.sorted.Append(taken, records)
	taken.Empty()
	return m.sorted, nil
}

// NextUnsorted is Next without the last copy: it returns the records, and their numbers in order.
func (m *Merger) NextUnsorted() (*batch.Batch, []int, error) {
	m.taken.Empty()
	if err := m.refill(); err != nil {
		return nil, nil, err
	}
	if len(m.runs) == 0 {
		return nil, nil, io.EOF
	}
	bound := 0
	for i, run := range m.runs {
		if m.compare(run, run.end-1, m.runs[bound]) < 0 {
			bound = i
		}
	}

	for i, run := range m.runs {
		// Records that equal the bound come after it if their run is a later one.
		end := run.next + sort.Search(run.end-run.next, func(k int) bool {
			order := m.compare(run, run.next+k, m.runs[bound])
			return order > 0 || order == 0 && i > bound
		})
		m.taken.AppendRange(run.held, run.next, end)
		run.next = end
	}
	for _, run := range m.runs {
		if run.next == run.end {
			run.held.Empty()
		}
	}
	return m.taken, m.sorter.Sort(m.taken.Columns[:m.keys], m.taken.Len), nil
}

// compare orders a record of a run and the last that another holds.
func (m *Merger) compare(run *openRun, record int, other *openRun) int {
	return order.Compare(run.held.Columns[:m.keys], record, other.held.Columns[:m.keys], other.end-1)
}

// refill gives each run some records, and drops those that have no more.
func (m *Merger) refill() error {
	for _, run := range m.runs {
		for run.next == run.end {
			var err error
			if run.data, err = run.blocks.Next(run.data); err == io.EOF {
				break
			} else if err != nil {
				return err
			}
			run.held.Len, _ = m.decoder.Decode(run.data, run.columns)
			memory.Empty(&run.data)
			keys := run.held.Columns[0].Ints
			run.next = sort.Search(len(keys), func(i int) bool { return uint64(keys[i]) >= m.first })
			run.end = sort.Search(len(keys), func(i int) bool { return uint64(keys[i]) > m.last })
		}
	}
	m.runs = slices.DeleteFunc(m.runs, func(run *openRun) bool { return run.next == run.end })
	return nil
}

// WriteRun writes the records that are left as one run.
func (m *Merger) WriteRun(folder *parts.Folder, layout Layout) (parts.Run, error) {
	w := NewWriter(folder, layout, blockSize)
	defer w.Abort()
	for {
		taken, records, err := m.NextUnsorted()
		if err == io.EOF {
			return w.Close()
		} else if err != nil {
			return nil, err
		}
		if err := w.AddInOrder(taken, records); err != nil {
			return nil, err
		}
	}
}

// A Cursor steps through sorted records one at a time.
type Cursor struct {
	merger  *Merger
	batch   *batch.Batch
	records []int
	err     error
}

// NewCursor stands at the first record of a slice. The caller closes it.
func NewCursor(ctx context.Context, layout Layout, slice parts.Slice) *Cursor {
	c := &Cursor{merger: NewMerger(ctx, layout, slice)}
	c.load()
	return c
}

func (c *Cursor) load() { c.batch, c.records, c.err = c.merger.NextUnsorted() }

// Valid reports whether the cursor stands at a record. If it does not, Close tells whether it has failed.
func (c *Cursor) Valid() bool { return len(c.records) > 0 }

// Next goes on to the next record.
func (c *Cursor) Next() {
	if c.records = c.records[1:]; len(c.records) == 0 {
		c.load()
	}
}

// Int returns the record's value in a column of integers.
func (c *Cursor) Int(column int) int64 { return c.batch.Columns[column].Ints[c.records[0]] }

// Text returns its value in a column of texts, which is valid until Next.
func (c *Cursor) Text(column int) []byte { return c.batch.Columns[column].Texts.At(c.records[0]) }

// Err returns what has stopped the cursor before the end, if anything has.
func (c *Cursor) Err() error {
	if c.err == io.EOF {
		return nil
	}
	return c.err
}

// Close gives up the files, and returns Err.
func (c *Cursor) Close() error {
	c.merger.Close()
	return c.Err()
}
