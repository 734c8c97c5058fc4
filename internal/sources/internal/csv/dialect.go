package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// Settings are what the user stated. The rest is guessed once, from the start of a file.
type Settings struct {
	// Usual is the separator that the format's name suggests.
	Usual     byte
	Delimiter string
	// Joined is the file's own delimiter, if JoinSeparators has replaced it.
	Joined   string
	Decimal  string
	NoQuotes bool
	// IsStatedCSV says that the spec has format: csv, and so CSV's quotes even between tabs.
	IsStatedCSV bool
	Spaced      *bool
	Nulls       []string
	// Columns, if set, says that there is no header. NoHeader says so too, and has names made up.
	Columns  []string
	NoHeader bool
	// IsField reports whether a feature would read a column of this name. It is nil where there is no spec yet.
	IsField func(name string) bool
}

// A Dialect is how one file is read.
type Dialect struct {
	Syntax
	Table values.Table
	// Preamble is the bytes before the first row, which span PreambleLines.
	Preamble      int
	PreambleLines int64
	// SpansLines says that a row at the start of the file has a line end in a cell.
	SpansLines bool
	// Guesses words those that matter.
	Guesses        []string
	header, joined string
	// doubtsQuotes says that the file may be one of the many tab-separated ones whose quotes are plain text.
	doubtsQuotes bool
}

// Detect works out the dialect of a file that begins with head. Whole says that head is all of it.
func Detect(head []byte, whole bool, s Settings) (*Dialect, error) {
	lineEnd, start := findLineEnd(head, s.NoQuotes), 0
	separators := slices.Compact([]byte{s.Usual, ',', ';', '\t', '|'})
	if line, rest := blocks.CutLine(head, lineEnd); len(line) >= 5 {
		if hint := bytes.Trim(line, `"`); len(hint) == 5 && strings.EqualFold(string(hint[:4]), "sep=") && !bytes.ContainsAny(hint, "\r\n") {
			separators, start = hint[4:], len(head)-len(rest)
		}
	}
	if s.Delimiter != "" {
		separators = []byte(s.Delimiter)
	}
	var best *sample
	for _, separator := range separators {
		if next := takeSample(head, start, whole, Syntax{Separator: separator, LineEnd: lineEnd, NoQuotes: s.NoQuotes}, s); best == nil || next.beats(best) {
			best = next
		}
	}
	d := &Dialect{joined: s.Joined, Preamble: start, Table: values.Table{Columns: s.Columns, Nulls: s.Nulls}}
	if best.Separator != s.Usual && len(separators) > 1 {
		d.guess("read with %s between cells; input.delimiter decides this", display.Quote(string(best.Separator)))
	}
	retry := func(syntax Syntax) *sample { return takeSample(head, start, whole, syntax, s) }
	d.doubtsQuotes = best.Separator == '\t' && !best.NoQuotes && !s.IsStatedCSV
	if !best.NoQuotes && bytes.IndexByte(head, '"') >= 0 {
		raw := retry(Syntax{best.Separator, lineEnd, true, false})
		joinsRows := raw.Separator == '\t' && raw.width > 1 && raw.width == best.width && best.spansLines()
		switch {
		case raw.regular < 1:
			d.doubtsQuotes = d.doubtsQuotes && !best.spansLines() // the file's writer does quote line ends
		case s.IsField == nil && (best.broken > 0 || joinsRows && d.doubtsQuotes):
			best = raw
			d.guess("quotes are taken as plain text and stay in the values, since some do not pair up; " +
				"to have them removed, mend those and leave out input.quote")
		}
	}
	if isStated := s.Spaced != nil; isStated && *s.Spaced || !isStated && bytes.Contains(head, []byte{best.Separator, ' '}) {
		switch spaced := retry(Syntax{best.Separator, lineEnd, best.NoQuotes, true}); {
		case isStated:
			best = spaced
		case !spaced.isSpaced():
		case (s.Columns != nil || s.NoHeader) && s.Delimiter != "":
			// With no header to confirm the guess, a stated delimiter is taken to be the whole of it.
			d.guess("the space after each separator is kept as part of the cell; input.skip_initial_space decides this")
		default:
			best = spaced
			d.guess("the space after each separator is not taken as part of the cell; input.skip_initial_space decides this")
		}
	}
	d.Syntax, d.SpansLines = best.Syntax, best.spansLines()
	if err := d.findColumns(head, whole, best, s); err != nil {
		return nil, err
	}
	d.PreambleLines = int64(bytes.Count(head[:d.Preamble], []byte{lineEnd}))
	d.findDecimalMark(best, s.Decimal)
	return d, nil
}

// asWritten returns a row as its file has it.
func (d *Dialect) asWritten(row []byte) []byte {
	if d.joined == "" {
		return row
	}
	return restoreSeparators(row, d.joined)
}

func (d *Dialect) guess(format string, args ...any) {
	d.Guesses = append(d.Guesses, fmt.Sprintf(format, args...))
}

// skipStatedHeader keeps a row that only repeats input.columns from becoming a record.
func (d *Dialect) skipStatedHeader(s *sample) {
	same := func(a, b string) bool { return values.FoldName(a) == values.FoldName(b) }
	switch {
	case len(s.rows) == 0 || !slices.EqualFunc(s.rows[0].cells, d.Table.Columns, same):
	case len(d.Table.Columns) == 1:
		d.guess("the first row is the column's name, and is read as a record; for a file with a header leave out input.columns")
	default:
		d.Preamble = s.rows[0].end
		d.guess("skipped the first row, which repeats the names in input.columns")
	}
}

func (d *Dialect) findColumns(head []byte, whole bool, s *sample, settings Settings) error {
	switch {
	case settings.Columns != nil:
		d.skipStatedHeader(s)
		return nil
	case settings.NoHeader:
		for i := range s.width {
			d.Table.Columns = append(d.Table.Columns, values.ColumnName(i))
		}
		return nil
	case len(s.rows) == 0 && whole:
		d.Preamble = len(head)
		return nil
	case len(s.rows) == 0:
		return fmt.Errorf("the header does not end within %s; is a quote never closed?", display.Bytes(int64(len(head))))
	}
	header := s.rows[s.header]
	text, _, err := new(row).split(head[header.start:header.end], d.Syntax)
	if !utf8.Valid(head[header.start:header.end]) {
		return errors.New("the header is not UTF-8; " + textenc.Advice)
	}
	if err != nil {
		return fmt.Errorf("in the header %w", err)
	}
	if s.header > 0 {
		d.guess("skipped %s above the header; for a file with no header set input.columns", display.Count(s.header, "row"))
	}
	d.Preamble, d.header, d.Table.Columns = header.end, string(text), header.cells
	s.rows = s.rows[s.header+1:]
	// A header that ends with a separator has no column there, unless the rows do.
	for n := len(d.Table.Columns); n > s.width && d.Table.Columns[n-1] == ""; n-- {
		d.Table.Columns = d.Table.Columns[:n-1]
	}
	d.nameEveryColumn(s, settings.IsField)
	return nil
}

// nameEveryColumn gives a name of its own to a column that has none or repeats one, where a feature asks for that name.
func (d *Dialect) nameEveryColumn(s *sample, isField func(string) bool) {
	taken, seen := map[string]bool{}, map[string]int{}
	for _, name := range d.Table.Columns {
		taken[strings.TrimSpace(name)] = true
	}
	for i, name := range d.Table.Columns {
		name = strings.TrimSpace(name)
		seen[name]++
		own, reason := fmt.Sprint(name, "_", seen[name]), "repeats the name "+display.Quote(name)
		if name == "" {
			own, reason = values.ColumnName(i), "has no name"
		} else if seen[name] == 1 {
			continue
		}
		for taken[own] {
			own += "_"
		}
		isUsed := func(r sampleRow) bool { return i < len(r.cells) && r.cells[i] != "" }
		if isField == nil && (name != "" || slices.ContainsFunc(s.rows, isUsed)) {
			d.guess("column %d %s, and is read as %s", i+1, reason, display.Quote(own))
		} else if isField == nil || !isField(own) {
			continue
		}
		d.Table.Columns[i], taken[own] = own, true
	}
}

// findDecimalMark looks for numbers that read only one way.
func (d *Dialect) findDecimalMark(s *sample, stated string) {
	d.Table.Point = '.'
	if stated != "" {
		d.Table.Point, d.Table.PointStated = stated[0], true
		return
	}
	if d.Separator == ',' {
		return
	}
	points, commas := false, false
	for _, r := range s.rows {
		for _, text := range r.cells {
			cell := bytes.TrimSpace([]byte(text))
			asPoint, asComma := values.ReadsWith(cell, '.'), values.ReadsWith(cell, ',')
			points, commas = points || asPoint && !asComma, commas || asComma && !asPoint
		}
	}
	switch {
	case commas && !points:
		d.Table.Point = ','
		d.guess("read numbers with a decimal comma; input.decimal decides this")
	case d.Separator == ';' && commas == points:
		d.Table.Point = 0
	}
}
