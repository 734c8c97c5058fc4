// Package parquet reads Parquet files a page at a time.
//
// The reader fetches pages and deals runs of their rows to batches.
// A batch's chunk turns its columns into vectors, and afterwards its thread
// decompresses and decodes a share of the pages that the reader will need next.
//
// The library parquet-go supplies the schema's types and the bit unpacking. Its
// own page readers expand a page whole, to sizes that the file dictates.
package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

// maxBatchRows bounds a batch of tiny rows, whose output is much larger than they are.
const maxBatchRows = 8 << 10

type reader struct {
	schema  *schema
	limit   sizeLimit
	fetcher fetcher
	// coming is for the next row group. So many of its columns have been started, or comingErr says why not more.
	columns, coming []column
	started         int
	comingErr       error
	// groups are those not yet started.
	groups []rowGroup
	// row is the next to be read, counted from 1, and rowsLeft is what remains of its group.
	row, rowsLeft int64
	// Rows before first are decoded and dropped, and those after last are not read.
	first, last int64
	batches     int
	chunkSize   int
	queue       readAhead
}

// OpenInput reads a piece of a file.
func OpenInput(in feed.Input, options feed.Options) (feed.Reader, error) {
	file, span, err := in.RandomAccess()
	if err != nil {
		return nil, err
	}
	return Open(file, span, options)
}

// Open returns a reader of the rows of a span. It reads only the columns that options.Wants.
func Open(file feed.File, span feed.Span, options feed.Options) (feed.Reader, error) {
	f, err := readFooter(file, span, options.Wants)
	if err != nil {
		return nil, err
	}
	r := &reader{
		schema: f.schema, limit: sizeLimit(options.MaxRecordSize), groups: f.groups, first: span.FirstRow + 1, last: cmp.Or(span.EndRow, math.MaxInt64),
		fetcher: fetcher{file: file, coming: f.chunks},
	}
	r.chunkSize = max(feed.ChunkSizeFor(len(f.schema.leaves)), options.TableChunkSize)
	for _, l := range f.schema.leaves {
		r.columns = append(r.columns, column{leaf: l, limit: r.limit, queue: &r.queue, spares: new(spares)})
	}
	r.coming = slices.Clone(r.columns)
	return r, nil
}

func (r *reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	if r.rowsLeft == 0 && len(r.groups) == 0 || r.row > r.last {
		return nil, io.EOF
	}
	b := feed.StateOf[batch](w)
	b.reset(w, r.schema, r.limit)
	if err := r.fill(b); err != nil {
		return nil, fmt.Errorf("near row %d: %w", r.row, err)
	}
	r.row += int64(b.rows)
	w.Afterwards = r.queue.nextDecodeTask()
	if b.firstRow < r.first {
		b.rows = 0
	}
	return b.send, nil
}

func (r *reader) fill(b *batch) (err error) {
	if r.rowsLeft == 0 {
		if err := r.startGroup(); err != nil {
			return err
		}
	}
	if b.rows, err = r.chooseRows(); err != nil {
		return err
	}
	for i := range r.columns {
		if err := r.columns[i].take(b, &b.columns[i], b.rows); err != nil {
			return r.columns[i].wrap(err)
		}
	}
	b.firstRow, r.rowsLeft = r.row, r.rowsLeft-int64(b.rows)
	if r.rowsLeft == 0 {
		return r.endGroup()
	}
	return nil
}

func (r *reader) startGroup() error {
	r.row, r.rowsLeft, r.groups = r.groups[0].rowsBefore+1, r.groups[0].rows, r.groups[1:]
	for r.started < len(r.coming) && r.comingErr == nil {
		r.startComing()
	}
	r.columns, r.coming, r.started, r.fetcher.streams, r.queue.dictionaries = r.coming, r.columns, 0, 0, 0
	return r.comingErr
}

// startComing starts one more column of the next row group, and reads its first page.
func (r *reader) startComing() {
	c := &r.coming[r.started]
	err := c.start(&r.fetcher)
	r.started++
	if err == nil && c.unread > 0 {
		err = r.queue.add(c)
	}
	if c.dictionary != nil {
		r.queue.dictionaries += c.dictionary.storedSize + 2*c.dictionary.size
	}
	if err != nil {
		r.comingErr = c.wrap(err)
	}
}

// chooseRows readies every column and sizes the next batch. That stays inside
// the current windows, which bounds its memory, unless it is a single row.
func (r *reader) chooseRows() (int, error) {
	rows, rowSize, isAllRead := int(min(r.rowsLeft, r.last-r.row+1, maxBatchRows)), 1, true
	if r.row < r.first {
		rows = int(min(int64(rows), r.first-r.row))
	}
	for i := range r.columns {
		c := &r.columns[i]
		more, err := c.fill()
		if err == nil && !more {
			err = damaged("the column ends %d rows before its row group", r.rowsLeft)
		}
		if err == nil && r.batches >= readAheadFrom {
			err = r.queue.extend(c, len(r.columns))
		}
		if err != nil {
			return 0, c.wrap(err)
		}
		rows, rowSize, isAllRead = min(rows, c.wholeRows()), rowSize+c.current.rowSize, isAllRead && c.unread == 0
	}
	r.batches++
	if isAllRead && len(r.groups) > 0 && r.started < len(r.coming) && r.comingErr == nil && r.queue.memory+r.queue.dictionaries < readAheadMemory {
		r.startComing()
	}
	return max(min(rows, r.chunkSize/rowSize), 1), nil
}

func (r *reader) endGroup() error {
	for i := range r.columns {
		more, err := r.columns[i].fill()
		if err == nil && more {
			err = damaged("the column has more rows than its row group")
		}
		if err != nil {
			return r.columns[i].wrap(err)
		}
	}
	return closeAll(r.columns)
}

func (r *reader) Close() error { return errors.Join(closeAll(r.columns), closeAll(r.coming)) }

func closeAll(columns []column) (err error) {
	for i := range columns {
		err = errors.Join(err, columns[i].end())
	}
	return err
}
