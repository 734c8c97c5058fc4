package container

import (
	"encoding/binary"
	"io"

	"github.com/recordmill/recordmill/tfrecord"
)

// A RecordWriter takes one record at a time.
type RecordWriter interface {
	Write(record []byte) error
	Close() error
}

// Unframe returns a writer that takes framed records, cut anywhere.
func Unframe(records RecordWriter) io.WriteCloser { return &unframer{records: records} }

// An unframer takes the records out of their frames. The checksums of parts vouch for those.
type unframer struct {
	records RecordWriter
	// partial holds a frame that has not all been written yet.
	partial []byte
}

// frameSize returns that of the first frame, or else how many bytes would tell it.
func frameSize(data []byte) int {
	if len(data) < tfrecord.HeaderSize {
		return tfrecord.HeaderSize
	}
	return int(binary.LittleEndian.Uint32(data)) + tfrecord.Overhead
}

func (u *unframer) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		frame := p[n:]
		if size := frameSize(frame); len(u.partial) == 0 && size <= len(frame) {
			frame, n = frame[:size], n+size
		} else {
			taken := min(frameSize(u.partial)-len(u.partial), len(frame))
			u.partial, n = append(u.partial, frame[:taken]...), n+taken
			if len(u.partial) < frameSize(u.partial) {
				continue
			}
			frame, u.partial = u.partial, u.partial[:0]
		}
		err = u.records.Write(frame[tfrecord.HeaderSize : len(frame)-(tfrecord.Overhead-tfrecord.HeaderSize)])
	}
	return n, err
}

func (u *unframer) Close() error {
	if len(u.partial) > 0 {
		return io.ErrUnexpectedEOF
	}
	return u.records.Close()
}

// Frames returns the records that r has left, framed.
func Frames(r Reader) io.Reader { return &framer{records: r} }

type framer struct {
	records     Reader
	frame, left []byte
}

func (f *framer) Read(p []byte) (n int, _ error) {
	for n < len(p) {
		if len(f.left) == 0 {
			record, err := f.records.Next()
			if err != nil {
				return n, err
			}
			f.frame = tfrecord.Append(f.frame[:0], record)
			f.left = f.frame
		}
		copied := copy(p[n:], f.left)
		n, f.left = n+copied, f.left[copied:]
	}
	return n, nil
}
