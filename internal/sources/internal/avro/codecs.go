package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/golang/snappy"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/decompress"
	"github.com/recordmill/recordmill/internal/support/display"
)

type codec string

const (
	nullCodec    codec = "null"
	deflateCodec codec = "deflate"
	snappyCodec  codec = "snappy"
	zstdCodec    codec = "zstandard"
	bzip2Codec   codec = "bzip2"
)

const (
	// blockAllowance is how far a block that is expanded whole may exceed the limit for a record.
	blockAllowance = 64 << 20
	// maxSnappyRatio is the most that a byte can expand to.
	maxSnappyRatio = 22
)

func (c codec) check() error {
	if !slices.Contains([]codec{nullCodec, deflateCodec, snappyCodec, zstdCodec, bzip2Codec}, c) {
		return fmt.Errorf("the codec %s is not supported; null, deflate, snappy, zstandard and bzip2 are", display.Quote(string(c)))
	}
	return nil
}

// explain describes a decompressor's error without wrapping it, for it may be io.EOF.
func (c codec) explain(err error) error { return damaged(errors.New(string(c) + ": " + err.Error())) }

// An expander decompresses blocks, reusing its memory. The zero expander is ready.
type expander struct {
	stored  bytes.Reader
	deflate io.Reader
	zstd    *zstd.Decoder
	buffer  []byte
}

// stream returns the content of a block of any codec but snappy, which cannot be streamed.
func (e *expander) stream(c codec, stored io.Reader) (_ io.Reader, err error) {
	switch c {
	case deflateCodec:
		if e.deflate == nil {
			e.deflate = flate.NewReader(nil)
		}
		return e.deflate, e.deflate.(flate.Resetter).Reset(stored, nil)
	case zstdCodec:
		if e.zstd == nil {
			// Without concurrency the decoder starts no goroutine, and needs no Close.
			if e.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(decompress.MaxWindow)); err != nil {
				return nil, err
			}
		}
		return e.zstd, e.zstd.Reset(stored)
	case bzip2Codec:
		return bzip2.NewReader(stored), nil
	}
	return stored, nil
}

// expand returns the whole content of a block, which lasts until the next call.
func (e *expander) expand(c codec, stored []byte, maxRecordSize int) ([]byte, error) {
	switch c {
	case nullCodec:
		return stored, nil
	case snappyCodec:
		return e.expandSnappy(stored, maxRecordSize)
	}
	e.stored.Reset(stored)
	r, err := e.stream(c, &e.stored)
	if err == nil {
		e.buffer, err = readUpTo(e.buffer, r, blockLimit(maxRecordSize)+1)
	}
	if err != nil {
		return nil, c.explain(err)
	}
	return e.buffer, checkBlockSize(int64(len(e.buffer)), maxRecordSize)
}

func (e *expander) expandSnappy(stored []byte, maxRecordSize int) ([]byte, error) {
	compressed := stored[:max(len(stored)-crc32.Size, 0)]
	size, err := snappy.DecodedLen(compressed)
	if err != nil || size > maxSnappyRatio*len(compressed) {
		return nil, snappyCodec.explain(snappy.ErrCorrupt)
	}
	if err := checkBlockSize(int64(size), maxRecordSize); err != nil {
		return nil, err
	}
	if e.buffer, err = snappy.Decode(slices.Grow(e.buffer[:0], size)[:size], compressed); err != nil {
		return nil, snappyCodec.explain(err)
	}
	if sum, want := crc32.ChecksumIEEE(e.buffer), binary.BigEndian.Uint32(stored[len(compressed):]); sum != want {
		return nil, damaged(fmt.Errorf("the checksum of %d bytes is %08x and should be %08x", size, sum, want))
	}
	return e.buffer, nil
}

// shrink lets go of the memory that an unusually large block took.
func (e *expander) shrink() {
	if cap(e.buffer) > feed.LargeSize {
		e.buffer = nil
	}
}

func blockLimit(maxRecordSize int) int { return min(maxRecordSize, math.MaxInt/2) + blockAllowance }

func checkBlockSize(size int64, maxRecordSize int) error {
	if limit := int64(blockLimit(maxRecordSize)); size > limit {
		return fmt.Errorf("the block holds over %s, too much to read at once; write smaller blocks, or perhaps %w",
			display.Bytes(limit), feed.TooLarge(maxRecordSize))
	}
	return nil
}
