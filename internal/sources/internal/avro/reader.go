// Package avro reads Avro object container files.
//
// The reader only copies blocks out of the file; chunks decompress and decode them.
package avro

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

const (
	// maxWholeBlock is the stored size above which a block is streamed and split.
	maxWholeBlock = 2 << 20
	// maxBatchRecords ends a batch of tiny records, whose output is much larger than they are.
	maxBatchRecords = 8 << 10
	// assumedRatio guesses the content of compressed blocks from their size.
	assumedRatio = 4
)

var errMarker = errors.New("the block is not followed by the file's sync marker")

type reader struct {
	header        *header
	root          *node
	maxRecordSize int
	in            *input
	// closer is nil where the caller owns the stream.
	closer io.Closer
	// end is the offset before which a block must begin.
	end int64
	// splitter is set inside a large block.
	splitter *splitter
}

// unknownEnd is the end of a stream.
const unknownEnd = math.MaxInt64

// OpenInput reads a piece of a file.
func OpenInput(in feed.Input, options feed.Options) (feed.Reader, error) {
	if !in.IsDirect() {
		return OpenStream(in.Stream(), options)
	}
	file, span, err := in.RandomAccess()
	if err != nil {
		return nil, err
	}
	return Open(file, span, options)
}

// Open returns a reader of the blocks that begin in span. Of a record's own
// fields it decodes only those that options.Wants.
func Open(file feed.File, span feed.Span, options feed.Options) (feed.Reader, error) {
	r, err := openFile(file, options)
	if err != nil {
		return nil, err
	}
	r.end = min(span.End, file.Size)
	if span.Start > r.in.offset {
		if err := r.seek(file, span.Start); err != nil {
			return nil, errors.Join(fmt.Errorf("offset %d: %w", span.Start, err), r.Close())
		}
	}
	return r, nil
}

// OpenStream returns a reader of a whole file that can only be read in order. It does not close r.
func OpenStream(r io.Reader, options feed.Options) (feed.Reader, error) {
	opened, err := newReader(r, options)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func openFile(file feed.File, options feed.Options) (*reader, error) {
	if file.Size == 0 {
		return newReader(bytes.NewReader(nil), options)
	}
	stream, err := file.Open(0, file.Size)
	if err != nil {
		return nil, err
	}
	r, err := newReader(stream, options)
	if err == nil && r.header == nil {
		err = errCutOff
	}
	if err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	r.closer = stream
	return r, nil
}

func newReader(stream io.Reader, options feed.Options) (*reader, error) {
	r := &reader{in: newInput(stream, 0), maxRecordSize: options.MaxRecordSize, root: &node{kind: recordKind}}
	isEmpty, err := r.in.isAtEnd()
	if err != nil || isEmpty {
		return r, err
	}
	if r.header, err = readHeader(r.in); err != nil {
		return nil, err
	}
	r.end = unknownEnd
	r.root, err = compileSchema(r.header.schema, options.Wants)
	return r, err
}

// seek moves to the first block that begins at start or later, which is where a sync marker ends.
func (r *reader) seek(file feed.File, start int64) error {
	if start >= r.end {
		r.end = 0
		return nil
	}
	if err := r.Close(); err != nil {
		return err
	}
	from := start - markerSize
	stream, err := file.Open(from, file.Size-from)
	if err != nil {
		return err
	}
	r.in, r.closer = newInput(stream, from), stream
	return r.in.seekMarker(r.header.marker[:], r.end)
}

func (r *reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	b := feed.StateOf[batch](w)
	b.workspace, b.root, b.maxRecordSize, b.blocks = w, r.root, r.maxRecordSize, b.blocks[:0]
	w.Buffer = w.Buffer[:0]
	if err := r.gather(b); err != nil {
		return nil, err
	}
	if len(b.blocks) > 0 {
		return b.send, nil
	}
	if r.splitter == nil {
		return nil, io.EOF
	}
	offset := r.splitter.rest.offset
	if err := r.split(b); err != nil {
		return nil, inBlock(offset, err)
	}
	return b.send, nil
}

// gather reads blocks until the batch is full, the span ends, or a large block begins.
func (r *reader) gather(b *batch) error {
	size := feed.ChunkSize
	if r.header != nil && r.header.codec != nullCodec {
		size /= assumedRatio
	}
	for records := int64(0); r.splitter == nil && r.in.offset < r.end && len(b.workspace.Buffer) < size && records < maxBatchRecords; {
		offset := r.in.offset
		if r.end == unknownEnd {
			if isAtEnd, err := r.in.isAtEnd(); err != nil {
				return inBlock(offset, err)
			} else if isAtEnd {
				r.end = offset
				return nil
			}
		}
		count, err := r.readBlock(b)
		if err != nil {
			return inBlock(offset, err)
		}
		records += count
	}
	return nil
}

func (r *reader) readBlock(b *batch) (count int64, err error) {
	offset := r.in.offset
	if count, err = r.in.long(); err != nil {
		return 0, err
	}
	size, err := r.in.long()
	if err != nil {
		return 0, err
	}
	// The bound on count keeps keys apart. No codec comes near it with records that take any bytes.
	if count < 0 || size < 0 || count>>keyShift-markerSize >= size {
		return 0, damaged(fmt.Errorf("the block claims %d records in %d bytes", count, size))
	}
	next := block{offset: offset, count: count, codec: r.header.codec}
	if size > maxWholeBlock {
		r.splitter, err = newSplitter(r.in, next, size, r.maxRecordSize)
		return count, err
	}
	w := b.workspace
	w.Reserve(int(size))
	next.start, next.end = len(w.Buffer), len(w.Buffer)+int(size)
	w.Buffer = w.Buffer[:next.end]
	if _, err := io.ReadFull(r.in, w.Buffer[next.start:]); err != nil {
		return 0, err
	}
	if count > 0 || size > 0 {
		b.blocks = append(b.blocks, next)
	}
	return count, r.checkMarker()
}

func (r *reader) split(b *batch) error {
	isDone, err := r.splitter.cut(b)
	if err != nil || !isDone {
		return err
	}
	r.splitter = nil
	return r.checkMarker()
}

func (r *reader) checkMarker() error {
	marker, err := r.in.take(markerSize)
	if err == nil && !bytes.Equal(marker, r.header.marker[:]) {
		return damaged(errMarker)
	}
	return err
}

func (r *reader) Close() error {
	closer := r.closer
	r.closer = nil
	if closer == nil {
		return nil
	}
	return closer.Close()
}
