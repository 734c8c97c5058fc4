package tfrecord

import "encoding/binary"

// Compression names the wrapping of a whole file.
type Compression string

// The compressions that TensorFlow reads.
const (
	None Compression = "none"
	Gzip Compression = "gzip"
	Zlib Compression = "zlib"
)

// Detect tells a file's compression from its first [HeaderSize] bytes, or from
// all of a shorter file. What it does not recognize is None.
func Detect(head []byte) Compression {
	// This comes first because a record's length can look like either magic number.
	if _, ok := ParseHeader(head); ok || len(head) < 2 {
		return None
	}
	const (
		gzipMagic = 0x1f8b
		// A zlib header says deflate, a window of up to 32 KiB and no dictionary, and is a multiple of 31.
		zlibMask, zlibBits = 0x8f20, 0x0800
	)
	switch magic := binary.BigEndian.Uint16(head); {
	case magic == gzipMagic:
		return Gzip
	case magic&zlibMask == zlibBits && magic%31 == 0:
		return Zlib
	}
	return None
}
