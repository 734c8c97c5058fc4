package arrayrecord

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// longestTail is the most that follows a footer: padding up to one of the next two blocks, and the postscript.
const longestTail = 2*blockSize + chunkHeaderSize + blockHeaderSize

// A Reader reads records in order from a stream, and verifies every hash on the way.
type Reader struct {
	// MaxRecordSize is the longest record that Next returns: 256 MiB unless set to a positive number.
	// A group of several records may take that much or 1 GiB, whichever is more.
	MaxRecordSize int

	in     *bufio.Reader
	chunks chunkReader
	// end is the offset from which on chunks are not read.
	end   int64
	group group
	// damage stands for each of the lost records.
	damage error
	lost   int64
	err    error
}

// NewReader returns a Reader of a whole file. It reads ahead in r.
func NewReader(r io.Reader) *Reader { return newReader(r, 0, math.MaxInt64) }

func newReader(r io.Reader, start, end int64) *Reader {
	in := bufio.NewReaderSize(r, longestTail+blockSize)
	return &Reader{MaxRecordSize: defaultMaxRecordSize, in: in, chunks: chunkReader{in: in, offset: start, start: start}, end: end}
}

// NewSectionReader returns a Reader of the chunks that begin from start up to end, in a file of the given size.
// Sections that follow one another give each record once. It does not read the footer, so it costs little in a large file.
func NewSectionReader(r io.ReaderAt, size, start, end int64) (*Reader, error) {
	if end >= size {
		end = math.MaxInt64 // so that a missing footer is noticed
	}
	if start <= 0 {
		return newReader(io.NewSectionReader(r, 0, size), 0, end), nil
	}
	footer, err := findFooter(r, size)
	if errors.As(err, new(*DamageError)) {
		footer = size // the section that reads up to there reports it
	} else if err != nil {
		return nil, err
	}
	if start > footer {
		return newReader(nil, size, size), nil
	}
	if start, err = firstChunk(r, size, start); err != nil {
		return nil, err
	} else if start > size {
		end = size
	}
	return newReader(io.NewSectionReader(r, start, max(size-start, 0)), start, end), nil
}

// firstChunk returns the offset of the first chunk at from or later, or of damage that hides it.
func firstChunk(r io.ReaderAt, size, from int64) (offset int64, err error) {
	var header [blockHeaderSize]byte
	for block := min(from, size-blockHeaderSize) / blockSize * blockSize; block > 0 && offset == 0; block -= blockSize {
		if _, err := io.ReadFull(io.NewSectionReader(r, block, blockHeaderSize), header[:]); err != nil {
			return 0, err
		}
		if isSealed(header[:]) && binary.LittleEndian.Uint64(header[8:]) == 0 {
			offset = block
		} else if isSealed(header[:]) {
			offset = block + int64(min(binary.LittleEndian.Uint64(header[16:]), uint64(size)))
		}
	}
	in := bufio.NewReaderSize(io.NewSectionReader(r, offset, max(size-offset, 0)), blockSize)
	for c := (chunkReader{in: in, offset: offset}); offset < from; offset = c.header.end(offset) {
		if err = c.readHeader(); err == nil && c.header.end(offset) < from {
			err = c.skipRest()
		}
		if errors.As(err, new(*DamageError)) {
			return size + 1, nil // the section before this one reports it
		} else if err != nil {
			return 0, err
		}
	}
	return offset, nil
}

// Offset returns where the chunk starts that Next last read from or failed on. Before the first call
// that is the first chunk's offset, and after the last record of a section it is the next chunk's.
func (r *Reader) Offset() int64 { return r.chunks.start }

// Next returns the next record, which is valid until the next call, or [io.EOF]
// after the last. Other errors are a [*DamageError] or the stream's own. Every
// error but recoverable damage is final, and later calls return it again.
func (r *Reader) Next() ([]byte, error) {
	for r.group.records == 0 && r.lost == 0 && r.err == nil {
		r.err = r.readChunk()
	}
	switch {
	case r.lost > 0:
		r.lost--
		return nil, r.damage
	case r.err != nil:
		return nil, r.err
	}
	return checkSize(r.group.next(), r.MaxRecordSize, r.chunks.start)
}

func (r *Reader) readChunk() (err error) {
	c := &r.chunks
	c.start = c.offset
	if c.offset >= r.end {
		return io.EOF
	}
	if err := c.readHeader(); err != nil {
		return err
	}
	r.group, err = c.readRest(groupLimit(r.MaxRecordSize, c.header.records))
	damage, _ := errors.AsType[*DamageError](err)
	if err != nil && (damage == nil || !damage.Recoverable) {
		return err
	}
	switch isFooter := r.isAfterFooter(); {
	case isFooter && (err == nil || errors.Is(err, ErrTooLarge)):
		r.group = group{}
		return io.EOF
	case isFooter:
		return c.fatal("the footer is damaged, so records cannot be read by index")
	case err != nil && c.header.records == 0:
		return c.fatal(damage.Cause)
	case err != nil:
		r.damage, r.lost = err, c.header.records
	}
	return nil
}

// isAfterFooter looks ahead for a postscript that points to the last chunk, since a footer looks like any group of records.
func (r *Reader) isAfterFooter() bool {
	const kindAt = 24
	c := &r.chunks
	if inBlock := c.offset % blockSize; inBlock > 0 && inBlock+kindAt < blockSize {
		if next, _ := r.in.Peek(kindAt + 1); len(next) <= kindAt || next[kindAt] != paddingChunk {
			return false
		}
	}
	// The next read meets any error again.
	tail, _ := r.in.Peek(longestTail + 1)
	if len(tail) < blockSize || len(tail) > longestTail {
		return false
	}
	footer, ok := parsePostscript(tail[len(tail)-blockSize:], c.offset+int64(len(tail))-blockSize)
	return ok && footer == c.start
}
