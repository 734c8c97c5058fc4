package csv

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// Syntax is how a file's text falls into rows and cells.
type Syntax struct {
	Separator, LineEnd byte
	NoQuotes           bool
	// Spaced says that a space follows each separator, and is no part of the cell.
	Spaced bool
}

var (
	errOpenQuote  = fmt.Errorf("a quote is opened and never closed, so %w; if quotes are plain text here, set input.quote: none", feed.ErrRestLost)
	errAfterQuote = errors.New("text follows a cell's closing quote; if quotes are plain text here, set input.quote: none, or if a backslash escapes them, input.escape: backslash")
)

// A row is the cells of one record, which borrow from its text or from unquoted.
type row struct {
	// text has the cells one byte apart. starts holds the offset of each, and of where one more would start.
	text     []byte
	starts   []uint32
	unquoted []byte
	// Under Syntax.Spaced, these count the separators that a space follows, and those that bare text follows.
	spaced, tight int
}

func (r *row) Len() int          { return len(r.starts) - 1 }
func (r *row) Cell(i int) []byte { return r.span(i).In(r.text) }

func (r *row) span(i int) simd.Span {
	return simd.Span{Start: r.starts[i], Length: r.starts[i+1] - 1 - r.starts[i]}
}

// Strings returns copies of the cells.
func (r *row) Strings() []string {
	cells := make([]string, r.Len())
	for i := range cells {
		cells[i] = string(r.Cell(i))
	}
	return cells
}

// isBlankFrom reports whether the cells from first on are empty, or one of white space.
func (r *row) isBlankFrom(first int) bool {
	if r.Len()-first == 1 {
		return len(bytes.TrimSpace(r.Cell(first))) == 0
	}
	return int(r.starts[r.Len()]-r.starts[first]) == r.Len()-first
}

// split reads the first record of data. It returns the record's text, and what follows its end.
func (r *row) split(data []byte, s Syntax) (text, rest []byte, err error) {
	text, rest = blocks.CutLine(data, s.LineEnd)
	r.starts = append(r.starts[:0], 0)
	if !s.Spaced && (s.NoQuotes || bytes.IndexByte(text, '"') < 0) {
		r.text, r.starts = text, append(simd.AppendMarks(r.starts, text, s.Separator, s.Separator, s.Separator), uint32(len(text)+1))
		return text, rest, nil
	}
	r.unquoted, r.spaced, r.tight = r.unquoted[:0], 0, 0
	for i := 0; ; i++ {
		if s.Spaced && i > 0 && i < len(data) {
			if c := data[i]; c == ' ' {
				i, r.spaced = i+1, r.spaced+1
			} else if c != s.Separator && c != '"' && c != '\r' && c != '\n' {
				r.tight++
			}
		}
		quoted := !s.NoQuotes && i < len(data) && data[i] == '"'
		if quoted {
			i = r.unquote(data, i+1)
			if i > len(data) {
				return data, nil, errOpenQuote
			}
		}
		start := i
		for i < len(data) && data[i] != s.Separator && data[i] != s.LineEnd {
			i++
		}
		end, isLast := i, i == len(data) || data[i] == s.LineEnd
		if isLast {
			end = start + len(blocks.TrimEnd(data[start:end]))
		}
		if !quoted {
			r.unquoted = append(r.unquoted, data[start:end]...)
		} else if end > start {
			err = errAfterQuote
		}
		r.unquoted = append(r.unquoted, s.Separator)
		r.text, r.starts = r.unquoted, append(r.starts, uint32(len(r.unquoted)))
		if isLast {
			return data[:end], data[min(i+1, len(data)):], err
		}
	}
}

// unquote adds the quoted cell that begins at i. It returns the offset after the closing quote, which is past data if there is none.
func (r *row) unquote(data []byte, i int) int {
	for {
		length := bytes.IndexByte(data[i:], '"')
		if length < 0 {
			return len(data) + 1
		}
		r.unquoted = append(r.unquoted, data[i:i+length]...)
		i += length + 1
		if i == len(data) || data[i] != '"' {
			return i
		}
		r.unquoted, i = append(r.unquoted, '"'), i+1
	}
}

// findLineEnd is blocks.LineEnd for the text outside quotes: Excel for Mac ends rows with CR, and lines in a cell with LF.
func findLineEnd(head []byte, noQuotes bool) byte {
	if noQuotes || bytes.IndexByte(head, '\r') < 0 {
		return blocks.LineEnd(head)
	}
	var outside []byte
	for i, part := range bytes.Split(head, []byte{'"'}) {
		if i%2 == 0 {
			outside = append(outside, part...)
		} else {
			outside = append(outside, '"')
		}
	}
	if !bytes.ContainsAny(outside, "\r\n") {
		return blocks.LineEnd(head)
	}
	return blocks.LineEnd(outside)
}
