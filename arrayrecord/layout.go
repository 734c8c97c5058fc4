// Package arrayrecord reads and writes ArrayRecord files, which Grain and tfds.data_source read by index.
//
// A file is a sequence of chunks in Riegeli's format. A chunk holds a group of records, compressed or not. A header of
// 24 bytes interrupts the chunks at every 64 KiB, so that a chunk can be found from any offset. After the records comes
// the footer, a chunk that lists all others. The last 64 KiB are the postscript, which says where the footer is.
package arrayrecord

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/minio/highwayhash"
)

const (
	blockSize       = 64 << 10
	blockHeaderSize = 24
	blockRoom       = blockSize - blockHeaderSize
	chunkHeaderSize = 40
)

// The kinds of chunk.
const (
	signatureChunk  = 's'
	paddingChunk    = 'p'
	recordsChunk    = 'r'
	transposedChunk = 't'
)

var hashKey = []byte("Riegeli/records\nRiegeli/records\n")

func hash(data []byte) uint64 { return highwayhash.Sum64(data, hashKey) }

// seal and isSealed are for a header, whose first 8 bytes are the hash of the rest.
func seal(header []byte)          { binary.LittleEndian.PutUint64(header, hash(header[8:])) }
func isSealed(header []byte) bool { return binary.LittleEndian.Uint64(header) == hash(header[8:]) }

// HasMagic reports whether data begins as an ArrayRecord file does. Eight bytes are enough to tell.
func HasMagic(data []byte) bool {
	return len(data) >= 8 && string(data[:8]) == "\x83\xaf\x70\xd1\x0d\x88\x4a\x3f"
}

// A chunkHeader has the sizes of a chunk's data as stored, and of its records together.
type chunkHeader struct {
	dataSize, records, decodedSize int64
	dataHash                       uint64
	kind                           byte
}

// put writes the header, all but its hashes.
func (h chunkHeader) put(dst []byte) {
	binary.LittleEndian.PutUint64(dst[8:], uint64(h.dataSize))
	binary.LittleEndian.PutUint64(dst[24:], uint64(h.records)<<8|uint64(h.kind))
	binary.LittleEndian.PutUint64(dst[32:], uint64(h.decodedSize))
}

// sealChunk writes both hashes of a chunk, which is its header and its data.
func sealChunk(chunk []byte) {
	binary.LittleEndian.PutUint64(chunk[16:], hash(chunk[chunkHeaderSize:]))
	seal(chunk[:chunkHeaderSize])
}

// parseChunkHeader holds sizes to more than any file has, so that sums of them cannot overflow.
func parseChunkHeader(data []byte) chunkHeader {
	size := func(at int) int64 { return int64(min(binary.LittleEndian.Uint64(data[at:]), 1<<60)) }
	return chunkHeader{
		dataSize: size(8), dataHash: binary.LittleEndian.Uint64(data[16:]), kind: data[24],
		records: int64(binary.LittleEndian.Uint64(data[24:]) >> 8), decodedSize: size(32),
	}
}

// end returns the offset after a chunk that begins at start. Padding gives a chunk at least a byte for each record.
func (h chunkHeader) end(start int64) int64 {
	size := chunkHeaderSize + h.dataSize
	interruptions := (size + (start+blockRoom-1)%blockSize) / blockRoom
	padded := start + h.records
	if inBlock := padded % blockSize; inBlock > 0 && inBlock <= blockHeaderSize {
		padded += blockHeaderSize + 1 - inBlock
	}
	return max(start+size+interruptions*blockHeaderSize, padded)
}

// blockHeader returns the one at an offset inside the chunk from start to end.
func blockHeader(offset, start, end int64) (header [blockHeaderSize]byte) {
	binary.LittleEndian.PutUint64(header[8:], uint64(offset-start))
	binary.LittleEndian.PutUint64(header[16:], uint64(end-offset))
	seal(header[:])
	return header
}

var (
	// ErrTooLarge is wrapped by the [DamageError] for a record over MaxRecordSize.
	ErrTooLarge = errors.New("the record is too large")
	// ErrTransposed is wrapped by the [DamageError] for a chunk in Riegeli's transposed encoding.
	ErrTransposed = errors.New("the chunk is transposed, which cannot be read; write the file with transpose:false")
)

// A DamageError reports bytes that are not a sound chunk.
type DamageError struct {
	// Offset is where the chunk starts.
	Offset int64
	Cause  string
	// Recoverable is true if only that chunk's records are lost. [Reader.Next] returns the error once for each of them.
	Recoverable bool

	wrapped error
}

func (e *DamageError) Error() string { return fmt.Sprintf("chunk at offset %d: %s", e.Offset, e.Cause) }

// Unwrap returns [ErrTooLarge] or [ErrTransposed] if that is the fault, or else nil.
func (e *DamageError) Unwrap() error { return e.wrapped }
