// Package csv reads comma- and tab-separated files, as programs and people save them.
package csv

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/textenc"
)

var (
	errNotUTF8      = errors.New("the row is not UTF-8; " + textenc.Advice)
	errSecondHeader = errors.New("the row repeats the header")
)

// Open reads rows from a stream that is past the dialect's preamble. Lines is
// how many lines before the stream count towards its first chunk.
func Open(stream blocks.Stream, lines int64, d *Dialect, options feed.Options) feed.Reader {
	tooLarge := fmt.Errorf("%w (or a quote is never closed)", feed.TooLarge(options.MaxRecordSize))
	parse := func(w *feed.Workspace, sink feed.Sink, block []byte, offset, lines int64) int64 {
		r, allValid := feed.StateOf[row](w), utf8.Valid(block)
		syntax := d.Syntax
		syntax.NoQuotes = syntax.NoQuotes || bytes.IndexByte(block, '"') < 0
		for rest, more := block, true; more && len(rest) > 0; {
			lines++
			at := feed.Place{Unit: feed.Line, N: lines, Key: offset + int64(len(block)-len(rest))}
			var text []byte
			var err error
			text, rest, err = r.split(rest, syntax)
			if !syntax.NoQuotes {
				lines += int64(bytes.Count(text, []byte{d.LineEnd}))
			}
			switch {
			case len(text) > options.MaxRecordSize:
				text, err = text[:min(len(text), display.ExcerptLimit)], tooLarge
			case !allValid && !utf8.Valid(text):
				err = errNotUTF8
			case err == nil && len(d.Table.Columns) > 1 && r.isBlankFrom(0):
				sink.BlankRow()
				continue
			case err == nil:
				err = d.checkRow(r, text)
			}
			if err != nil {
				more = sink.Reject(at, text, err)
			} else {
				more = sink.Row(at, &d.Table, &r.Row, text)
			}
		}
		return lines
	}
	return &blocks.Reader{Stream: stream, Cut: d.cutter(), Parse: parse, Size: options.TextChunkSize, Limit: options.MaxRecordSize, TooLarge: tooLarge, Lines: lines}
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
		return fmt.Errorf("want %s, got %d: %s", display.Count(want, "cell"), r.Len(), display.Excerpt(text))
	case want > 1 && d.header != "" && string(textenc.TrimMark(text)) == d.header:
		return errSecondHeader
	}
	return nil
}
