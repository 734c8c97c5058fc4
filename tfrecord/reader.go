package tfrecord

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

const (
	defaultMaxRecordSize = 256 << 20
	readBufferSize       = 64 << 10
)

// ErrTooLarge is wrapped by the [DamageError] for a payload over a [Reader]'s MaxRecordSize.
var ErrTooLarge = errors.New("the record is too large")

// A DamageError reports bytes that are not a sound record.
type DamageError struct {
	// Offset is where the record starts, in uncompressed bytes.
	Offset int64
	Cause  string
	// Recoverable is true if the record's end is known, so that [Reader.Next] can go on after it.
	Recoverable bool

	wrapped error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("record at offset %d: %s", e.Offset, e.Cause)
}

// Unwrap returns [ErrTooLarge] if that is the fault, or else nil.
func (e *DamageError) Unwrap() error { return e.wrapped }

// A Reader reads records from a stream and verifies both checksums of each.
type Reader struct {
	// MaxRecordSize is the longest payload that Next returns: 256 MiB unless set to a positive number.
	MaxRecordSize int

	in         *bufio.Reader
	large      []byte // holds a record that does not fit in's buffer
	start, end int64  // of the current record
	refused    uint64 // the length of an oversize payload that is still to be passed over
	err        error
}

// NewReader returns a Reader of uncompressed records. It reads ahead in r.
func NewReader(r io.Reader) *Reader {
	return &Reader{MaxRecordSize: defaultMaxRecordSize, in: bufio.NewReaderSize(r, readBufferSize)}
}

// Offset returns where the record starts that Next last returned or failed on.
func (r *Reader) Offset() int64 { return r.start }

// Next returns the next payload, which is valid until the next call, or [io.EOF]
// after the last. Other errors are a [*DamageError] or the stream's own. Every
// error but recoverable damage is final, and later calls return it again.
func (r *Reader) Next() ([]byte, error) {
	if r.err == nil && r.refused > 0 {
		r.err = r.skipRefused()
	}
	if r.err != nil {
		return nil, r.err
	}
	r.start = r.end
	length, err := r.readHeader()
	if err != nil {
		r.err = err
		return nil, err
	}
	if limit := r.limit(); length > limit {
		r.refused = length
		cause := fmt.Sprintf("the payload has %d bytes, over the limit of %d", length, limit)
		return nil, &DamageError{Offset: r.start, Cause: cause, Recoverable: true, wrapped: ErrTooLarge}
	}
	body, err := r.take(int(length) + footerSize)
	if err != nil {
		r.err = r.cutOff(err, length)
		return nil, r.err
	}
	if err := CheckPayload(body); err != nil {
		return nil, &DamageError{Offset: r.start, Cause: err.Error(), Recoverable: true}
	}
	return body[:length:length], nil
}

func (r *Reader) limit() uint64 {
	if r.MaxRecordSize <= 0 {
		return defaultMaxRecordSize
	}
	return uint64(min(r.MaxRecordSize, math.MaxInt-Overhead))
}

func (r *Reader) readHeader() (length uint64, err error) {
	header, err := r.take(HeaderSize)
	if err == io.EOF && len(header) > 0 {
		return 0, r.fatal(fmt.Sprintf("cut off after %d of the header's %d bytes", len(header), HeaderSize))
	}
	if err != nil {
		return 0, err
	}
	length, ok := ParseHeader(header)
	switch {
	case ok:
		return length, nil
	case r.start == 0:
		return 0, r.fatal("the checksum of the length is wrong; this may not be a TFRecord file")
	}
	return 0, r.fatal("the checksum of the length is wrong")
}

// take returns the next n bytes, or fewer and the stream's error.
func (r *Reader) take(n int) (data []byte, err error) {
	if n > r.in.Size() {
		return r.takeLarge(n)
	}
	data, err = r.in.Peek(n)
	passed, _ := r.in.Discard(len(data)) // buffered bytes cannot fail
	r.end += int64(passed)
	return data, err
}

// takeLarge grows its buffer only as bytes arrive, since the stream may be far shorter than n.
func (r *Reader) takeLarge(n int) ([]byte, error) {
	r.large = r.large[:0]
	for have := 0; have < n; have = len(r.large) {
		if have == cap(r.large) {
			r.large = slices.Grow(r.large, min(n-have, max(have, readBufferSize)))
		}
		got, err := r.in.Read(r.large[have:min(n, cap(r.large))])
		r.large, r.end = r.large[:have+got], r.end+int64(got)
		if err != nil && len(r.large) < n {
			return r.large, err
		}
	}
	return r.large, nil
}

func (r *Reader) skipRefused() error {
	length := r.refused
	r.refused = 0
	passed, err := io.CopyN(io.Discard, r.in, int64(min(length, math.MaxInt64-footerSize))+footerSize)
	r.end += passed
	return r.cutOff(err, length)
}

// cutOff turns the stream's end inside a payload into damage, and leaves other errors alone.
func (r *Reader) cutOff(err error, length uint64) error {
	if err != io.EOF {
		return err
	}
	return r.fatal(fmt.Sprintf("cut off %d bytes into a record with a %d-byte payload", r.end-r.start, length))
}

func (r *Reader) fatal(cause string) error { return &DamageError{Offset: r.start, Cause: cause} }
