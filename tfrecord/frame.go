// Package tfrecord reads and writes TFRecord files, plain or compressed.
//
// A file is a series of records with nothing before, between or after them.
// Each record has four little-endian fields:
//
//	length        8 bytes
//	length sum    4 bytes, the masked CRC-32C of the length field
//	payload       length bytes
//	payload sum   4 bytes, the masked CRC-32C of the payload
//
// [Reader] and [Writer] work on streams; [Append], [Seal], [ParseHeader] and
// [CheckPayload] on buffers. Compression wraps a whole file: see [Compress] and [Decompress].
package tfrecord

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/values/crc32c"
)

const (
	// HeaderSize is the number of bytes before a record's payload.
	HeaderSize = 12
	// Overhead is the number of bytes that a record takes beyond its payload.
	Overhead = HeaderSize + footerSize

	lengthSize = 8
	footerSize = 4
)

// shortLengths holds the checksum of each small length, which is a good part of the work on a small record.
var shortLengths = func() (sums [2 << 10]uint32) {
	var length [lengthSize]byte
	for i := range sums {
		sums[i] = crc32c.Masked(binary.LittleEndian.AppendUint64(length[:0], uint64(i)))
	}
	return sums
}()

func lengthChecksum(header []byte) uint32 {
	if length := binary.LittleEndian.Uint64(header); length < uint64(len(shortLengths)) {
		return shortLengths[length]
	}
	return crc32c.Masked(header[:lengthSize])
}

// Append appends payload to dst as one record.
func Append(dst, payload []byte) []byte {
	start := len(dst)
	dst = slices.Grow(dst, len(payload)+Overhead)
	return Seal(append(dst[:start+HeaderSize], payload...), start)
}

// Seal makes a record of a payload that was built in place. dst[start:] must be
// [HeaderSize] bytes of any value and then the payload. Seal fills in the header
// and appends the footer, allocating only if dst has no room for four more bytes.
func Seal(dst []byte, start int) []byte {
	header, payload := dst[start:start+HeaderSize], dst[start+HeaderSize:]
	binary.LittleEndian.PutUint64(header, uint64(len(payload)))
	binary.LittleEndian.PutUint32(header[lengthSize:], lengthChecksum(header))
	return binary.LittleEndian.AppendUint32(dst, crc32c.Masked(payload))
}

// ParseHeader reads the payload's length from the first [HeaderSize] bytes of a
// record. If they are not all there, or their checksum fails, ok is false.
func ParseHeader(header []byte) (length uint64, ok bool) {
	if len(header) < HeaderSize || binary.LittleEndian.Uint32(header[lengthSize:]) != lengthChecksum(header) {
		return 0, false
	}
	return binary.LittleEndian.Uint64(header), true
}

// CheckPayload verifies the part of a record that follows its header.
func CheckPayload(payloadAndFooter []byte) error {
	size := len(payloadAndFooter) - footerSize
	if size < 0 {
		return errors.New("the payload's checksum is cut off")
	}
	stored, computed := binary.LittleEndian.Uint32(payloadAndFooter[size:]), crc32c.Masked(payloadAndFooter[:size])
	if stored != computed {
		return fmt.Errorf("the checksum of the %d-byte payload is wrong: stored 0x%08x, computed 0x%08x", size, stored, computed)
	}
	return nil
}

// A Writer writes records to a stream. It holds nothing back, so there is nothing
// to flush; for many small records, give it a [bufio.Writer].
type Writer struct {
	w      io.Writer
	record []byte
	err    error
}

// NewWriter returns a Writer on w.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

// Write writes payload as one record, in one call to the stream. After a failure
// the stream may end inside a record, so every later call fails too.
func (w *Writer) Write(payload []byte) error {
	if w.err == nil {
		w.record = Append(w.record[:0], payload)
		_, w.err = w.w.Write(w.record)
	}
	return w.err
}
