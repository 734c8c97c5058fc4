package arrayrecord

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/golang/snappy"
	"github.com/klauspost/compress/zstd"
)

// A Compression is applied to each chunk by itself.
type Compression string

// The compressions that ArrayRecord has.
const (
	None   Compression = "none"
	Zstd   Compression = "zstd"
	Brotli Compression = "brotli"
	Snappy Compression = "snappy"
)

// A codec's mark is the first byte of a chunk's data, and its options are as ArrayRecord's own writer words them.
type codec struct {
	mark     byte
	options  string
	compress func(dst, data []byte) []byte
}

const (
	plainMark  = 0
	zstdMark   = 'z'
	brotliMark = 'b'
	snappyMark = 's'
)

var codecs = map[Compression]codec{
	None:   {plainMark, "uncompressed", nil},
	Zstd:   {zstdMark, "zstd:3,window_log:20", appendZstd},
	Brotli: {brotliMark, "brotli:6", appendBrotli},
	Snappy: {snappyMark, "snappy", appendSnappy},
}

// The options given to zstd are constants, so they cannot fail.
var (
	zstdEncoders = sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return e
	}}
	zstdDecoders = sync.Pool{New: func() any {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20), zstd.WithDecodeAllCapLimit(true))
		return d
	}}
	brotliEncoders = sync.Pool{New: func() any { return brotli.NewWriterLevel(nil, 6) }}
	brotliDecoders = sync.Pool{New: func() any { return brotli.NewReader(nil) }}
)

func appendZstd(dst, data []byte) []byte {
	// A record's size is a byte or three, for which the encoder takes as long as for the record. It goes into a frame as it is.
	if len(data) < 16 {
		const magic, statesSize, lastRawBlock = "\x28\xb5\x2f\xfd", 0x20, 1
		return append(append(append(dst, magic...), statesSize, byte(len(data)), byte(len(data))<<3|lastRawBlock, 0, 0), data...)
	}
	encoder := zstdEncoders.Get().(*zstd.Encoder)
	defer zstdEncoders.Put(encoder)
	return encoder.EncodeAll(data, dst)
}

func appendBrotli(dst, data []byte) []byte {
	encoder, out := brotliEncoders.Get().(*brotli.Writer), bytes.NewBuffer(dst)
	defer brotliEncoders.Put(encoder)
	encoder.Reset(out)
	_, _ = encoder.Write(data) // a buffer takes anything
	_ = encoder.Close()
	return out.Bytes()
}

func appendSnappy(dst, data []byte) []byte {
	dst = slices.Grow(dst, snappy.MaxEncodedLen(len(data)))
	return dst[:len(dst)+len(snappy.Encode(dst[len(dst):cap(dst)], data))]
}

func (c codec) appendSized(dst, data []byte) []byte {
	return c.compress(binary.AppendUvarint(dst, uint64(len(data))), data)
}

var errMalformed = errors.New("the chunk's hashes hold, but its sizes do not agree")

// decompress undoes appendSized for data of at most limit bytes. It reuses buffer.
func decompress(mark byte, stored []byte, limit int64, buffer *[]byte) (data []byte, err error) {
	if mark == plainMark {
		return stored, nil
	}
	claimed, n := binary.Uvarint(stored)
	if n <= 0 || claimed > uint64(limit) {
		return nil, errMalformed
	}
	stored, size := stored[n:], int(claimed)
	// Memory is taken in advance only in proportion to the bytes that are really there. Snappy cannot exceed that.
	isModest := size <= 1<<20+32*len(stored)
	data = (*buffer)[:0]
	if isModest {
		data = slices.Grow(data, size)
	}
	switch mark {
	case snappyMark:
		if stated, _ := snappy.DecodedLen(stored); !isModest || stated != size {
			return nil, errMalformed
		}
		data, err = snappy.Decode(data[:size], stored)
	case zstdMark:
		decoder := zstdDecoders.Get().(*zstd.Decoder)
		defer zstdDecoders.Put(decoder)
		if isModest {
			data, err = decoder.DecodeAll(stored, data)
		} else if err = decoder.Reset(bytes.NewReader(stored)); err == nil {
			data, err = readAtMost(data, decoder, size+1)
		}
	case brotliMark:
		decoder := brotliDecoders.Get().(*brotli.Reader)
		if err = decoder.Reset(bytes.NewReader(stored)); err == nil {
			data, err = readAtMost(data, decoder, size+1)
		}
		if err == nil && len(data) == size {
			brotliDecoders.Put(decoder) // Reset does not drop the input that a damaged stream leaves unread
		}
	default:
		return nil, fmt.Errorf("the chunk has the unknown compression %#02x", mark)
	}
	if err != nil {
		return nil, fmt.Errorf("the chunk cannot be decompressed: %s", err.Error())
	}
	*buffer = data
	if len(data) != size {
		return nil, errMalformed
	}
	return data, nil
}

func readAtMost(dst []byte, r io.Reader, size int) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	_, err := out.ReadFrom(io.LimitReader(r, int64(size)))
	return out.Bytes(), err
}
