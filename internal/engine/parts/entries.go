package parts

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/recordmill/recordmill/tfrecord"
)

// MaxHeaderSize bounds the header of an entry that is sorted.
const MaxHeaderSize = 2 << 10

// BeginEntry appends the start of an entry, whose body the caller then appends.
func BeginEntry(dst, header []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, 0), uint32(len(header))), header...)
}

// EndEntry ends the entry that was begun at start.
func EndEntry(dst []byte, start int) []byte {
	binary.LittleEndian.PutUint64(dst[start:], uint64(len(dst)-start-tfrecord.HeaderSize))
	return binary.LittleEndian.AppendUint32(dst, 0)
}

// AppendKeyed appends a whole entry for a Sorter.
func AppendKeyed(dst []byte, key uint64, header, body []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, key)
	return EndEntry(append(BeginEntry(dst, header), body...), len(dst))
}

func headerSize(frame []byte) int { return int(binary.LittleEndian.Uint32(frame[8:])) }

func headerOf(frame []byte) []byte { return frame[tfrecord.HeaderSize:][:headerSize(frame)] }

// Unframe returns the parts of the first entry, and its whole size.
func Unframe(frame []byte) (header, body []byte, size int) {
	content := frame[tfrecord.HeaderSize:][:binary.LittleEndian.Uint64(frame)]
	return content[:headerSize(frame)], content[headerSize(frame):], len(content) + tfrecord.Overhead
}

// An Entry is borrowed from a Reader until its next call.
type Entry struct {
	Key          uint64
	Header, Body []byte
}

func (r *Reader) isAtEnd() bool { return len(r.waiting) == 0 || r.waiting[0].key > r.last }

// Next returns the next entry, or io.EOF after the last of the slice's keys or of its runs.
func (r *Reader) Next() (e Entry, err error) {
	if r.lent != nil && r.keyed {
		err = r.advance()
	}
	r.lent = nil
	switch {
	case err != nil:
		return e, err
	case r.keyed && r.isAtEnd(), len(r.all) == 0:
		return e, io.EOF
	case r.keyed:
		r.lent = r.waiting[0]
	default:
		r.lent = r.all[0]
	}
	s := r.lent
	frame, err := s.Peek(tfrecord.HeaderSize)
	if err != nil {
		return e, err
	}
	length := binary.LittleEndian.Uint64(frame)
	if length > math.MaxInt32*8 || uint64(headerSize(frame)) > length {
		return e, s.source.damaged()
	}
	size := int(length) + tfrecord.Overhead
	if frame, err = s.peek(size); err == nil {
		_, err = s.Discard(size)
	} else if errors.Is(err, bufio.ErrBufferFull) {
		r.large = slices.Grow(r.large[:0], size)[:size]
		frame = r.large
		_, err = io.ReadFull(s, frame)
	}
	if err == nil {
		e.Key = s.key
		e.Header, e.Body, _ = Unframe(frame)
	}
	return e, err
}

// Each visits the entries that are left.
func (r *Reader) Each(visit func(Entry) error) error {
	for {
		e, err := r.Next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(e); err != nil {
			return err
		}
	}
}
