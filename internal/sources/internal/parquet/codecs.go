package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/golang/snappy"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// A codec decompresses to a size known in advance. The library's codecs grow without limit.
type codec struct {
	// maxRatio is the most that a byte can expand to.
	maxRatio int64
	// decode writes no more than dst has capacity for, and returns the size of the whole.
	decode func(dst, src []byte) (int, error)
}

var codecs = map[format.CompressionCodec]codec{
	format.Snappy: {22, decodeSnappy},
	format.Gzip:   {1032, decodeGzip},
	format.Brotli: {1 << 23, decodeBrotli},
	format.Lz4:    {255, decodeHadoopLZ4},
	format.Zstd:   {1 << 15, decodeZstd},
	format.Lz4Raw: {255, func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) }},
}

// A storedPage is a page as the file has it.
type storedPage struct {
	pageHeader
	offset int64
	codec  format.CompressionCodec
	stored []byte
	// readRest, if not nil, has yet to fill stored.
	readRest func() error
	// expanded is the memory that decompress reuses.
	expanded []byte
}

// isStoredPlain says that decompress gives the stored bytes themselves.
func (p *storedPage) isStoredPlain() bool { return p.codec == format.Uncompressed || p.isRaw }

// decompress checks the page and returns its content, with padding.
func (p *storedPage) decompress() ([]byte, error) {
	if p.readRest != nil {
		if err := p.readRest(); err != nil {
			return nil, err
		}
	}
	if p.hasChecksum {
		if sum := crc32.ChecksumIEEE(p.stored); sum != p.checksum {
			return nil, damaged("the checksum of %d bytes is %08x and should be %08x", len(p.stored), sum, p.checksum)
		}
	}
	levels := p.repetitionSize + p.definitionSize
	if levels > min(p.size, len(p.stored)) {
		return nil, damaged("the levels are larger than their page")
	}
	if p.isStoredPlain() && len(p.stored) != p.size {
		return nil, damaged("the page has %d bytes, and its header says %d", len(p.stored), p.size)
	} else if p.isStoredPlain() {
		return p.stored, nil
	}
	if p.size == levels {
		// Writers differ on whether no values compress to no bytes.
		p.expanded = resize(p.expanded, levels)
		return p.expanded[:copy(p.expanded, p.stored)], nil
	}
	c, ok := codecs[p.codec]
	if !ok {
		return nil, fmt.Errorf("compression %d (%s) is not supported", p.codec, p.codec)
	}
	if int64(p.size) > int64(len(p.stored))*c.maxRatio {
		return nil, damaged("%d bytes of %s cannot hold the %d stated", len(p.stored), p.codec, p.size)
	}
	p.expanded = resize(p.expanded, p.size)
	copy(p.expanded, p.stored[:levels])
	n, err := c.decode(p.expanded[levels:], p.stored[levels:])
	if err != nil {
		// The cause is not wrapped, for it may be io.EOF.
		return nil, damaged("%s: %v", p.codec, err)
	}
	if levels+n != p.size {
		return nil, damaged("the page does not expand to the %d bytes stated", p.size)
	}
	return p.expanded, nil
}

func (p *storedPage) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("page at offset %d: %w", p.offset, err)
}

// decodeSnappy does not use klauspost's decoder, which takes the damage of an offset of 0 for a feature of its own format.
func decodeSnappy(dst, src []byte) (int, error) {
	n, err := snappy.DecodedLen(src)
	if err == nil && n == len(dst) {
		_, err = snappy.Decode(dst, src)
	}
	return n, err
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func decodeZstd(dst, src []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	decoded, err := decoder.DecodeAll(src, dst[:0])
	if len(decoded) > 0 && len(dst) > 0 && &decoded[0] != &dst[0] {
		copy(dst, decoded)
	}
	return len(decoded), err
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func decodeGzip(dst, src []byte) (int, error) {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return 0, err
	}
	return readToEnd(dst, r)
}

func decodeBrotli(dst, src []byte) (int, error) {
	return readToEnd(dst, brotli.NewReader(bytes.NewReader(src)))
}

// readToEnd reads a byte past dst, so that r checks its trailer and any excess shows.
func readToEnd(dst []byte, r io.Reader) (int, error) {
	if n, err := io.ReadFull(r, dst); err != nil {
		return n, err
	}
	excess, err := io.ReadFull(r, make([]byte, 1))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return len(dst) + excess, err
}

// decodeHadoopLZ4 reads blocks that each follow their two sizes, or else the
// bare block that other writers stored under the same codec number.
func decodeHadoopLZ4(dst, src []byte) (int, error) {
	done, rest := 0, src
	for len(rest) >= 8 {
		size, stored := int64(binary.BigEndian.Uint32(rest)), int64(binary.BigEndian.Uint32(rest[4:]))
		if stored > int64(len(rest)-8) {
			break
		}
		n, err := lz4.UncompressBlock(rest[8:8+stored], dst[done:])
		if err != nil || int64(n) != size {
			break
		}
		done, rest = done+n, rest[8+stored:]
	}
	if len(rest) == 0 {
		return done, nil
	}
	return lz4.UncompressBlock(src, dst)
}
