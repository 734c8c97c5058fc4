// Package blocks cuts a stream of text into blocks of whole records.
package blocks

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Cutter sees every byte of a stream once, in order. It returns the offsets
// just past the first and the last record end in p, or zeros if there is none.
type Cutter func(p []byte) (first, last int)

// Lines returns the Cutter for records that end at each lineEnd.
func Lines(lineEnd byte) Cutter {
	return func(p []byte) (first, last int) {
		first = bytes.IndexByte(p, lineEnd) + 1
		if first > 0 {
			last = bytes.LastIndexByte(p, lineEnd) + 1
		}
		return first, last
	}
}

// LineEnd returns the byte that ends the lines of a file: CR only where no LF stands between lines.
func LineEnd(head []byte) byte {
	text := bytes.TrimRight(head, "\r\n")
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		return '\r'
	}
	return '\n'
}

// ErrMixedLineEnds is the cause for a line that holds LF in a file whose lines end with CR.
var ErrMixedLineEnds = errors.New("the file's first lines end with CR, but here one ends with LF; save it with one kind of line end")

// CutLine returns the first line of data without its end, and what follows it.
func CutLine(data []byte, lineEnd byte) (line, rest []byte) {
	line = data
	if end := bytes.IndexByte(data, lineEnd); end >= 0 {
		line, rest = data[:end], data[end+1:]
	}
	return TrimEnd(line), rest
}

// maxTrimmed allows for CR CR LF, which a program makes by writing CRLF in Windows's text mode.
const maxTrimmed = 2

// TrimEnd takes off what is left of a line's end: CRs before LF, or the LF that an editor adds to a file of CRs.
func TrimEnd(line []byte) []byte {
	n := len(line)
	for n > 0 && len(line)-n < maxTrimmed && (line[n-1] == '\r' || line[n-1] == '\n') {
		n--
	}
	return line[:n]
}

// A Stream is UTF-8 text, from some offset of a file on.
type Stream struct {
	io.Reader
	// Offset is that of the next byte. Records that begin at End or later are not read.
	Offset, End int64
	// MidRecord says that the next byte belongs to a record that is not to be read.
	MidRecord bool
	LineEnd   byte
}

// Parse sends the records of a block, which begins at offset and after so many
// lines of its chunk, and returns the lines that the chunk then spans.
type Parse func(w *feed.Workspace, sink feed.Sink, block []byte, offset, lines int64) int64

// A Reader is a feed.Reader over blocks.
type Reader struct {
	Stream
	Cut   Cutter
	Parse Parse
	// Size is how much is read at a time, if not feed.ChunkSize. Limit is the largest record.
	Size, Limit int
	// TooLarge is the cause for a record above Limit.
	TooLarge error
	// Lines counts lines that have been passed over, and belong to the next chunk.
	Lines int64

	carry    []byte
	skipping bool // through a record above the limit
	ended    bool
}

// Next implements feed.Reader.
func (r *Reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	w.Append(r.carry)
	r.carry = r.carry[:0]
	whole := 0
	for whole == 0 && !r.ended {
		if len(w.Buffer) > r.Limit+maxTrimmed {
			return r.reject(w), nil
		}
		if r.Offset >= r.End && len(w.Buffer) == 0 && !r.skipping {
			break
		}
		var err error
		if whole, err = r.fill(w); err != nil {
			return nil, err
		}
	}
	offset, lines := r.Offset-int64(len(w.Buffer)), r.Lines
	if r.ended {
		whole = len(w.Buffer)
	}
	r.Lines = 0
	if whole == 0 && lines == 0 {
		return nil, io.EOF
	}
	block := w.Buffer[:whole]
	r.carry = append(r.carry, w.Buffer[whole:]...)
	return func(sink feed.Sink) (int64, error) { return r.Parse(w, sink, block, offset, lines), nil }, nil
}

// fill reads once more, and returns how much of the buffer is whole records.
func (r *Reader) fill(w *feed.Workspace) (whole int, err error) {
	size, pastEnd := int64(cmp.Or(r.Size, feed.ChunkSize)), r.Offset >= r.End
	if !pastEnd {
		size = min(size, r.End-r.Offset)
	}
	w.Reserve(int(size))
	start := len(w.Buffer)
	n, err := Fill(r.Reader, w.Buffer[start:start+int(size)])
	r.ended = err == io.EOF
	if err != nil && !r.ended {
		return 0, err
	}
	fresh := w.Buffer[start : start+n]
	first, last := r.Cut(fresh)
	if pastEnd && first > 0 {
		fresh, last, r.ended = fresh[:first], first, true
	}
	r.Offset += int64(len(fresh))
	if r.MidRecord || r.skipping {
		if first == 0 {
			first = len(fresh)
		}
		if r.skipping {
			r.Lines += int64(bytes.Count(fresh[:first], []byte{r.LineEnd}))
		}
		if last > 0 {
			r.MidRecord, r.skipping, last = false, false, last-first
		}
		fresh = fresh[:copy(fresh, fresh[first:])]
	}
	w.Buffer = w.Buffer[:start+len(fresh)]
	if last == 0 {
		return 0, nil
	}
	return start + last, nil
}

// reject reports a record above the limit before looking for its end, which may never come.
func (r *Reader) reject(w *feed.Workspace) feed.Chunk {
	at := feed.Place{Unit: feed.Line, N: r.Lines + 1, Key: r.Offset - int64(len(w.Buffer))}
	lines := r.Lines + int64(bytes.Count(w.Buffer, []byte{r.LineEnd}))
	start := w.Buffer[:min(len(w.Buffer), display.ExcerptLimit)]
	r.Lines, r.skipping = 0, true
	return func(sink feed.Sink) (int64, error) {
		sink.Reject(at, start, r.TooLarge)
		return lines, nil
	}
}

// Close implements feed.Reader. The stream is its opener's to close.
func (r *Reader) Close() error { return nil }

// Fill reads until p is full. Unlike io.ReadFull it keeps a clean end, io.EOF,
// apart from a decompressor's io.ErrUnexpectedEOF.
func Fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var read int
		read, err = r.Read(p[n:])
		n += read
	}
	return n, err
}
