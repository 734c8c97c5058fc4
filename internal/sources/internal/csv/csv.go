// Package csv reads comma- and tab-separated files, as programs and people save them.
package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

var (
	errSecondHeader = errors.New("the row repeats the header")
	errJoinedRows   = errors.New("a quoted cell spans lines that each look like a row; " +
		"if quotes are plain text here, set input.quote: none, and if not, input.format: csv")
)

// Open reads rows from a stream that is past the dialect's preamble. Lines is
// how many lines before the stream count towards its first chunk.
func Open(stream blocks.Stream, lines int64, d *Dialect, options feed.Options) *blocks.Reader {
	tooLarge := fmt.Errorf("%w (or a quote is never closed)", feed.TooLarge(options.MaxRecordSize))
	parse := func(w *feed.Workspace, sink feed.Sink, block []byte, offset, lines int64) int64 {
		t := feed.StateOf[table](w)
		t.reset(d, block, offset, lines)
		t.sink, t.limit, t.tooLarge = sink, options.MaxRecordSize, tooLarge
		t.isDecoded = options.IsDecoded
		t.read()
		return t.lines
	}
	size := cmp.Or(options.TextChunkSize, feed.ChunkSizeFor(len(d.Table.Columns)))
	return &blocks.Reader{Stream: stream, Cut: d.cutter(), Parse: parse, Size: size, Limit: options.MaxRecordSize, TooLarge: tooLarge, Lines: lines}
}

// read sends the chunk's rows. It gathers plain ones into columns, and sends any other alone.
func (t *table) read() {
	for t.next < len(t.data) {
		if t.gatherPlainRow() {
			if t.rows == t.mostRows && !t.send(t.text) {
				return
			}
		} else if !t.send(t.text) || !t.readOddRow() {
			return
		}
	}
	t.send(t.text)
}

func (t *table) readOddRow() (more bool) {
	r, start := &t.odd, t.next
	text, rest, err := r.split(t.data[start:], t.Syntax)
	t.addRow(start+len(text), len(t.data)-len(rest), bytes.Count(text, []byte{t.LineEnd}))
	switch {
	case len(text) > t.limit:
		text, err = text[:min(len(text), display.ExcerptLimit)], t.tooLarge
	case !t.isValid && !utf8.Valid(text):
		err = textenc.Invalid("row", t.isDecoded)
	case err == nil && len(t.Table.Columns) > 1 && r.isBlankFrom(0):
		t.sink.BlankRow()
		t.rows = 0
		return true
	case err == nil:
		err = t.checkRow(r, text)
	}
	if err != nil {
		t.rows = 0
		return t.sink.Reject(t.place(0), t.asWritten(text), err)
	}
	for i := range t.block.Vectors {
		t.block.Vectors[i].Spans[0] = r.span(i)
	}
	return t.send(r.text)
}

// hasBareLF looks before the first quote and after the last, which no quoted cell can hold.
func hasBareLF(text []byte) bool {
	before, _, _ := bytes.Cut(text, []byte{'"'})
	return bytes.IndexByte(before, '\n') >= 0 || bytes.LastIndexByte(text, '\n') > bytes.LastIndexByte(text, '"')
}

func (d *Dialect) checkRow(r *row, text []byte) error {
	want := len(d.Table.Columns)
	switch {
	case d.LineEnd == '\r' && hasBareLF(text):
		return blocks.ErrMixedLineEnds
	case r.Len() < want, r.Len() > want && !r.isBlankFrom(want):
		return fmt.Errorf("want %s, got %d: %s", display.Count(want, "cell"), r.Len(), display.Excerpt(d.asWritten(text)))
	case d.isHeader(text):
		return errSecondHeader
	case d.joinsRows(text):
		return errJoinedRows
	}
	return nil
}

// joinsRows reports whether a row may well be several, of which the first and the last have a stray quote.
func (d *Dialect) joinsRows(text []byte) bool {
	lineEnd, separator := []byte{d.LineEnd}, []byte{d.Separator}
	if !d.doubtsQuotes || len(d.Table.Columns) < 2 || !bytes.Contains(text, lineEnd) {
		return false
	}
	for line := range bytes.SplitSeq(text, lineEnd) {
		if bytes.Count(line, separator) != len(d.Table.Columns)-1 {
			return false
		}
	}
	return true
}

func (d *Dialect) isHeader(text []byte) bool {
	return len(text) >= len(d.header) && len(d.Table.Columns) > 1 && d.header != "" && string(textenc.TrimMark(text)) == d.header
}
