package csv

import (
	"slices"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// largestMarked is the largest chunk whose marks are worth their memory. A larger one has a few giant rows.
const largestMarked = 4 << 20

// A table turns one chunk's rows into columns.
type table struct {
	*Dialect
	sink     feed.Sink
	limit    int
	tooLarge error
	// isDecoded is as in feed.Options.
	isDecoded bool

	// data is the chunk, which begins at offset in its file. The next row begins at next, after so many lines.
	data          []byte
	offset, lines int64
	next          int
	isValid       bool
	// marks holds the offset after each separator, line end and quote, and mark is the first that is past next.
	marks []uint32
	mark  int
	// text is what the spans point into: data, or a copy of it that goes on with cells whose quotes were doubled.
	text, copied []byte

	block feed.Block
	// spans holds the block's cells, stride apart from one column to the next.
	spans                  []simd.Span
	rows, mostRows, stride int
	origins                []origin
	odd                    row
}

// An origin is where in the chunk a row stands.
type origin struct {
	start, end int
	line       int64
}

func (t *table) reset(d *Dialect, data []byte, offset, lines int64) {
	t.data, t.text, t.offset, t.lines, t.isValid = data, data, offset, lines, utf8.Valid(data)
	t.next, t.mark, t.rows, t.marks, t.copied = 0, 0, 0, t.marks[:0], t.copied[:0]
	if quote := byte('"'); len(data) <= largestMarked && len(d.Table.Columns) > 0 {
		if d.NoQuotes {
			quote = d.Separator
		}
		t.marks = simd.AppendMarks(t.marks, data, d.Separator, d.LineEnd, quote)
	}
	if t.Dialect == d {
		return
	}
	width := len(d.Table.Columns)
	// An odd number of cache lines keeps the columns from evicting each other.
	t.Dialect, t.mostRows = d, feed.BlockRows(width)
	t.stride = t.mostRows&^15 + 24
	t.spans, t.origins = slices.Grow(t.spans[:0], width*t.stride)[:width*t.stride], slices.Grow(t.origins[:0], t.mostRows)[:t.mostRows]
	t.block = feed.Block{Columns: values.Columns{Table: &d.Table, Vectors: slices.Grow(t.block.Vectors[:0], width)[:width]}, Place: t.place, Raw: t.raw}
	for i := range t.block.Vectors {
		t.block.Vectors[i] = values.Vector{Kind: values.Cell, Spans: t.spans[i*t.stride:][:t.mostRows]}
	}
}

func (t *table) place(row int) feed.Place {
	return feed.Place{Unit: feed.Line, N: t.origins[row].line, Key: t.offset + int64(t.origins[row].start)}
}

func (t *table) raw(row int) []byte {
	return t.asWritten(t.data[t.origins[row].start:t.origins[row].end])
}

// addRow passes over a row whose text goes up to end, and holds so many line ends.
func (t *table) addRow(end, next, innerLines int) {
	t.origins[t.rows] = origin{t.next, end, t.lines + 1}
	t.rows, t.next, t.lines = t.rows+1, next, t.lines+1+int64(innerLines)
}

// send passes on the rows so far, whose cells lie in text.
func (t *table) send(text []byte) (more bool) {
	rows := t.rows
	if rows == 0 {
		return true
	}
	for i := range t.block.Vectors {
		t.block.Vectors[i].Text = text
	}
	t.rows = 0
	return t.sink.Rows(&t.block, 0, rows)
}

// gatherPlainRow adds the next row to the block, if it is a sound one with a line end. It agrees with row.split, which reads the others.
func (t *table) gatherPlainRow() bool {
	for t.mark < len(t.marks) && int(t.marks[t.mark]) <= t.next {
		t.mark++
	}
	data, marks, spans, separator := t.data, t.marks[t.mark:], t.spans, t.Separator
	start, at, c, innerLines, used := uint32(t.next), t.rows, separator, 0, uint32(0)
	m := 0
	for ; c == separator && m < len(marks); at += t.stride {
		if !t.Spaced {
			var n int
			n, start, used = takeBareCells(spans[min(at, len(spans)):], t.stride, marks[m:len(marks)-1], data, separator, start, used)
			m, at = m+n, at+n*t.stride
		}
		after := marks[m]
		m++
		if t.Spaced && at >= t.stride && data[start] == ' ' {
			start++
		}
		cell := simd.Span{Start: start, Length: after - 1 - start}
		c = data[after-1]
		if c != separator {
			cell, m, innerLines = t.oddCell(cell, marks, m, innerLines)
			if m < 0 {
				return false
			}
			after = marks[m-1]
			c = data[after-1]
		}
		if at < len(spans) {
			spans[at] = cell
		} else if cell.Length > 0 {
			return false
		}
		start, used = after, used|cell.Length
	}
	if c == separator || at < len(spans) || used == 0 {
		return false
	}
	text := blocks.TrimEnd(data[t.next : start-1])
	if len(text) > t.limit || !t.isValid && !utf8.Valid(text) || t.LineEnd == '\r' && hasBareLF(text) || t.isHeader(text) {
		return false
	}
	if innerLines > 0 && t.joinsRows(text) {
		return false
	}
	t.mark += m
	t.addRow(t.next+len(text), int(start), innerLines)
	return true
}

// takeBareCells takes the cells from start on while their only mark is a separator, and adds their lengths to used.
//
//go:noinline
func takeBareCells(spans []simd.Span, stride int, marks []uint32, data []byte, separator byte, start, used uint32) (n int, _, _ uint32) {
	for at := uint(0); n < len(marks) && at < uint(len(spans)); n, at = n+1, at+uint(stride) {
		end := marks[n] - 1
		if data[end] != separator {
			break
		}
		spans[at], start, used = simd.Span{Start: start, Length: end - start}, end+1, used|(end-start)
	}
	return n, start, used
}

// oddCell finishes a cell whose first mark, the one before m, is a quote or a line end. It returns
// the cell and the mark after the one that ends it, which is negative if the cell is not sound.
func (t *table) oddCell(cell simd.Span, marks []uint32, m, lines int) (_ simd.Span, _, _ int) {
	data := t.data
	isQuoted := cell.Length == 0 && data[cell.Start] == '"'
	rest, isDoubled := cell.Start, false
	for isOpen := isQuoted; isOpen; m++ {
		switch {
		case m+1 >= len(marks):
			return cell, -1, 0
		case data[marks[m]-1] == t.LineEnd:
			lines++
		case data[marks[m]-1] != '"':
		case data[marks[m]] == '"':
			m, isDoubled = m+1, true
		default:
			rest, isOpen = marks[m], false
		}
	}
	// Any other quote is text.
	for ; data[marks[m-1]-1] == '"'; m++ {
		if m == len(marks) {
			return cell, -1, 0
		}
	}
	text := data[rest : marks[m-1]-1]
	if data[marks[m-1]-1] == t.LineEnd {
		text = blocks.TrimEnd(text)
	}
	switch {
	case !isQuoted:
		return simd.Span{Start: rest, Length: uint32(len(text))}, m, lines
	case len(text) > 0:
		return cell, -1, 0
	case isDoubled:
		return t.undouble(cell.Start + 1), m, lines
	}
	return simd.Span{Start: cell.Start + 1, Length: rest - cell.Start - 2}, m, lines
}

// undouble adds the content of the quoted cell that begins at start to the text.
func (t *table) undouble(start uint32) simd.Span {
	if len(t.copied) == 0 {
		t.copied = append(t.copied, t.data...)
	}
	r := row{unquoted: t.copied}
	r.unquote(t.data, int(start))
	cell := simd.Span{Start: uint32(len(t.copied)), Length: uint32(len(r.unquoted) - len(t.copied))}
	t.copied, t.text = r.unquoted, r.unquoted
	return cell
}
