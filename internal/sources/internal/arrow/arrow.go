// Package arrow reads Arrow's IPC files and streams: what Hugging Face's save_to_disk and pandas' to_feather write.
package arrow

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// isFile reports whether data begins as the form with a footer does.
func isFile(head []byte) bool { return bytes.HasPrefix(head, []byte("ARROW1\x00\x00")) }

// HasMagic knows a stream too, by the mark and the length before its schema.
func HasMagic(head []byte) bool {
	return isFile(head) || len(head) > 8 && string(head[:4]) == "\xff\xff\xff\xff" && head[4]%8 == 0 && head[7] == 0
}

// A batch of rows is read whole. It may take this much, or what one record may if that is more.
const leastBatchLimit = 1 << 30

// A Reader is a feed.Reader.
type Reader struct {
	schema  *arrow.Schema
	options feed.Options
	// table names the wanted columns, which have these numbers in the file.
	table   values.Table
	numbers []int
	limit   *allocator
	source  *source
	// file is nil for a stream.
	file io.Closer
	// read returns the next batch and the number of its first row, or io.EOF.
	read func() (arrow.RecordBatch, int64, error)

	batch arrow.RecordBatch
	// first is the number of the batch's first row, next the row in it that follows, and step how many make a chunk.
	first, next, step int64
}

// A source keeps storage's errors apart from the library's, which mean damage.
type source struct {
	io.Reader
	io.Seeker
	at      io.ReaderAt
	failure error
}

func (s *source) note(n int, err error) (int, error) {
	if err != nil && err != io.EOF {
		s.failure = err
	}
	return n, err
}

func (s *source) Read(p []byte) (int, error)                 { return s.note(s.Reader.Read(p)) }
func (s *source) ReadAt(p []byte, offset int64) (int, error) { return s.note(s.at.ReadAt(p, offset)) }

// An allocator refuses a batch that decompresses to more than its limit.
type allocator struct {
	memory.GoAllocator
	limit, used int
	refusal     error
}

func (a *allocator) Allocate(size int) []byte {
	a.used += size
	if size < 0 || a.used > 2*a.limit {
		a.refusal = errors.New("the Arrow file is damaged, or has a batch of more than " + display.Bytes(int64(a.limit)) + "; write it in smaller batches")
		panic(a.refusal)
	}
	return a.GoAllocator.Allocate(size)
}

func (a *allocator) Reallocate(size int, old []byte) []byte {
	grown := a.Allocate(size)
	copy(grown, old)
	return grown
}

func newReader(s *source, options feed.Options) (*Reader, []ipc.Option) {
	r := &Reader{source: s, options: options, limit: &allocator{limit: max(options.MaxRecordSize, leastBatchLimit)}}
	return r, []ipc.Option{ipc.WithAllocator(r.limit), ipc.WithBodySizeLimit(int64(r.limit.limit)), ipc.WithMetadataSizeLimit(maxSchemaSize)}
}

// Open reads a whole file or stream.
func Open(in feed.Input, options feed.Options) (feed.Reader, error) {
	if !isFile(in.Head()) {
		return openStream(in.Stream(), options)
	}
	file, _, err := in.RandomAccess()
	if err != nil {
		return nil, err
	}
	content := file.Seekable()
	r, err := openFile(content, file.Size, options)
	if err != nil {
		return nil, cmp.Or(err, content.Close())
	}
	r.file = content
	return r, nil
}

// openStream reads the form without a footer.
func openStream(stream io.Reader, options feed.Options) (r *Reader, err error) {
	r, settings := newReader(&source{Reader: stream}, options)
	defer r.explain(&err)
	batches, err := ipc.NewReader(&checkedStream{in: bufio.NewReader(r.source)}, settings...)
	if err != nil {
		return r, err
	}
	rows := int64(0)
	r.read = func() (arrow.RecordBatch, int64, error) {
		if !batches.Next() {
			return nil, 0, cmp.Or(batches.Err(), io.EOF)
		}
		batch := batches.RecordBatch()
		batch.Retain() // chunks go on using it, and the collector frees it
		rows += batch.NumRows()
		return batch, rows - batch.NumRows(), nil
	}
	r.choose(batches.Schema())
	return r, nil
}

// openFile reads the form with a footer.
func openFile(file io.ReaderAt, size int64, options feed.Options) (r *Reader, err error) {
	whole := io.NewSectionReader(file, 0, size)
	r, settings := newReader(&source{Reader: whole, Seeker: whole, at: whole}, options)
	defer r.explain(&err)
	checkBatchAt, err := checkFile(r.source, size)
	if err != nil {
		return r, err
	}
	batches, err := ipc.NewFileReader(r.source, settings...)
	if err != nil {
		return r, err
	}
	number, rows := 0, int64(0)
	r.read = func() (arrow.RecordBatch, int64, error) {
		if number == batches.NumRecords() {
			return nil, 0, io.EOF
		}
		if err := checkBatchAt(number); err != nil {
			return nil, 0, fmt.Errorf("batch %d: %w", number+1, err)
		}
		batch, err := batches.RecordBatchAt(number)
		if err != nil {
			return nil, 0, fmt.Errorf("batch %d: %w", number+1, err)
		}
		number, rows = number+1, rows+batch.NumRows()
		return batch, rows - batch.NumRows(), nil
	}
	r.choose(batches.Schema())
	return r, nil
}

func (r *Reader) choose(schema *arrow.Schema) {
	r.schema, r.table = schema, values.Table{IsTyped: true, Point: '.'}
	for number, field := range schema.Fields() {
		if r.options.Wants(field.Name) {
			r.table.Columns, r.numbers = append(r.table.Columns, field.Name), append(r.numbers, number)
		} else {
			r.table.Unread = append(r.table.Unread, field.Name)
		}
	}
}

// Metadata returns the schema's value for a key, or "".
func (r *Reader) Metadata(key string) string {
	value, _ := r.schema.Metadata().GetValue(key)
	return value
}

func (r *Reader) readBatch() (err error) {
	defer r.explain(&err)
	r.limit.used, r.next = 0, 0
	if r.batch, r.first, err = r.read(); err != nil {
		return err
	}
	rows := r.batch.NumRows()
	if rows < 0 || rows > 8*int64(r.limit.limit) {
		return fmt.Errorf("a batch states %d rows", rows)
	}
	for _, number := range r.numbers {
		column := r.batch.Column(number)
		completeNulls(column.Data().(*array.Data))
		if err := array.ValidateFull(column); err != nil {
			return err
		}
	}
	r.step = min(max(rows*feed.ChunkSize/int64(r.limit.used+1), 1), int64(feed.BlockRows(len(r.numbers))))
	return nil
}

// completeNulls gives each array of the null type the one empty buffer that the library's validator wants, and its
// reader leaves out.
func completeNulls(data *array.Data) {
	if data == nil {
		return
	}
	kind := data.DataType()
	if extension, ok := kind.(arrow.ExtensionType); ok {
		kind = extension.StorageType()
	}
	if kind.ID() == arrow.NULL && len(data.Buffers()) == 0 {
		data.Reset(data.DataType(), data.Len(), []*memory.Buffer{nil}, nil, data.Len(), data.Offset())
	}
	for _, child := range data.Children() {
		completeNulls(child.(*array.Data))
	}
	completeNulls(data.Dictionary().(*array.Data))
}

// Next implements feed.Reader.
func (r *Reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	for r.batch == nil || r.next == r.batch.NumRows() {
		if err := r.readBatch(); err != nil {
			return nil, err
		}
	}
	batch, first, start, end := r.batch, r.first, r.next, min(r.next+r.step, r.batch.NumRows())
	r.next = end
	return func(sink feed.Sink) (_ int64, err error) {
		b := feed.StateOf[block](w)
		b.Table, b.first = &r.table, first+start
		if err := b.fill(batch, r.numbers, int(start), int(end), r.options.MaxRecordSize); err != nil {
			return 0, &feed.Fault{Place: b.Place(0), Err: err}
		}
		b.send(sink, r.options.MaxRecordSize)
		return 0, nil
	}, nil
}

// Close implements feed.Reader.
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}
