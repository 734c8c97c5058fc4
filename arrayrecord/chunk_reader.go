package arrayrecord

import (
	"fmt"
	"io"
	"slices"
)

// A chunkReader reads chunks from a stream that is at an offset, and checks all their hashes.
type chunkReader struct {
	in     io.Reader
	offset int64
	// header and start are those of the last chunk.
	header chunkHeader
	start  int64
	// blocks holds the block headers that interrupt that chunk.
	blocks  []byte
	data    []byte
	buffers [2][]byte
	// ahead is for a caller that reads a chunk's bytes at once.
	ahead []byte
}

// read appends n bytes of a chunk to data, which grows only as they arrive. It sets block headers aside.
func (c *chunkReader) read(n int64) error {
	for n > 0 {
		into, size := &c.data, min(n, blockSize-c.offset%blockSize)
		if c.offset%blockSize == 0 {
			into, size = &c.blocks, blockHeaderSize
		} else {
			n -= size
		}
		have := len(*into)
		*into = slices.Grow(*into, int(size))[:have+int(size)]
		got, err := io.ReadFull(c.in, (*into)[have:])
		c.offset += int64(got)
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			return c.cutOff()
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (c *chunkReader) cutOff() error {
	if c.offset == c.start {
		return c.fatal("the file ends without a footer: it is cut off, or its writer was not closed")
	}
	return c.fatal(fmt.Sprintf("the file is cut off %d bytes into a chunk", c.offset-c.start))
}

func (c *chunkReader) fatal(cause string) *DamageError {
	return &DamageError{Offset: c.start, Cause: cause}
}

func (c *chunkReader) lost(cause string, wrapped error) error {
	return &DamageError{Offset: c.start, Cause: cause, Recoverable: true, wrapped: wrapped}
}

func (c *chunkReader) readHeader() error {
	c.start, c.data, c.blocks = c.offset, c.data[:0], c.blocks[:0]
	if err := c.read(chunkHeaderSize); err != nil {
		return err
	}
	c.header = parseChunkHeader(c.data)
	switch isSound := isSealed(c.data); {
	case c.start == 0 && (!isSound || c.header.kind != signatureChunk):
		return c.fatal("the signature is wrong; this may not be an ArrayRecord file")
	case !isSound:
		return c.fatal("the hash of the chunk's header is wrong")
	}
	return nil
}

// skipRest passes over what is left of the chunk.
func (c *chunkReader) skipRest() error {
	left := c.header.end(c.start) - c.offset
	if left == 0 {
		return nil
	}
	passed, err := io.CopyN(io.Discard, c.in, left)
	c.offset += passed
	if err == io.EOF {
		return c.cutOff()
	}
	return err
}

// readGroup reads a whole chunk, whose records may have so many bytes together. A chunk of another kind gives none.
func (c *chunkReader) readGroup(limit int64) (group, error) {
	if err := c.readHeader(); err != nil {
		return group{}, err
	}
	return c.readRest(limit)
}

func (c *chunkReader) readRest(limit int64) (group, error) {
	h := c.header
	// No compression makes data much longer.
	isTooLarge := h.decodedSize > limit || h.dataSize > limit+limit/4+16*h.records+blockSize
	c.data = c.data[:0]
	if !isTooLarge {
		if err := c.read(h.dataSize); err != nil {
			return group{}, err
		}
	}
	if err := c.skipRest(); err != nil {
		return group{}, err
	}
	switch {
	case h.kind == transposedChunk:
		return group{}, &DamageError{Offset: c.start, Cause: ErrTransposed.Error(), wrapped: ErrTransposed}
	case isTooLarge:
		return group{}, c.lost(fmt.Sprintf("the chunk has %d bytes, over the limit of %d", max(h.decodedSize, h.dataSize), limit), ErrTooLarge)
	case hash(c.data) != h.dataHash:
		return group{}, c.lost("the hash of the chunk's data is wrong", nil)
	case !c.hasSoundBlocks():
		return group{}, c.lost("a block header in the chunk is damaged", nil)
	case h.kind != recordsChunk && h.records > 0:
		return group{}, c.lost(fmt.Sprintf("the chunk is of the unknown kind %#02x", h.kind), nil)
	case h.kind != recordsChunk:
		return group{}, nil
	}
	g, err := parseGroup(h, c.data, &c.buffers)
	if err != nil {
		return group{}, c.lost(err.Error(), nil)
	}
	return g, nil
}

func (c *chunkReader) hasSoundBlocks() bool {
	offset := (c.start + blockSize - 1) / blockSize * blockSize
	for header := range slices.Chunk(c.blocks, blockHeaderSize) {
		if [blockHeaderSize]byte(header) != blockHeader(offset, c.start, c.header.end(c.start)) {
			return false
		}
		offset += blockSize
	}
	return true
}

const (
	defaultMaxRecordSize = 256 << 20
	// maxGroupSize is what several records may take together, unless one may be larger.
	maxGroupSize = 1 << 30
)

// groupLimit returns how many bytes a chunk of so many records may hold.
func groupLimit(maxRecordSize int, records int64) int64 {
	limit := min(int64(maxRecordSize), 1<<50)
	if limit <= 0 {
		limit = defaultMaxRecordSize
	}
	if records > 1 {
		return max(limit, maxGroupSize)
	}
	return limit
}

// checkSize refuses a record that is too large in a group that is not.
func checkSize(record []byte, maxRecordSize int, offset int64) ([]byte, error) {
	if limit := groupLimit(maxRecordSize, 1); int64(len(record)) > limit {
		return nil, &DamageError{Offset: offset, Cause: fmt.Sprintf("the record has %d bytes, over the limit of %d", len(record), limit), Recoverable: true, wrapped: ErrTooLarge}
	}
	return record, nil
}
