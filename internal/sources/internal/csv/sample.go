package csv

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/values"
)

// How many rows are sampled, and how many of them may stand above the header.
const (
	sampleRows = 500
	titleRows  = 30
)

// A sample is the start of a file under one syntax.
type sample struct {
	Syntax
	rows   []sampleRow
	broken int
	// width is the commonest number of cells, and regular the share of rows from the header on that have it.
	width   int
	regular float64
	header  int
	matches int
}

type sampleRow struct {
	cells         []string
	start, end    int
	spaced, tight int
}

// IsTable reports whether the file clearly has two or more columns.
func IsTable(head []byte, whole bool, separator byte) bool {
	s := takeSample(head, 0, whole, Syntax{Separator: separator, LineEnd: findLineEnd(head, separator == '\t'), NoQuotes: separator == '\t'}, Settings{})
	return s.width > 1 && s.regular >= 0.9
}

func takeSample(head []byte, start int, whole bool, syntax Syntax, settings Settings) *sample {
	s := &sample{Syntax: syntax}
	var r row
	widths := map[int]int{}
	for rest := head[start:]; len(rest) > 0 && len(s.rows) < sampleRows; {
		from := len(head) - len(rest)
		var err error
		_, rest, err = r.split(rest, syntax)
		if len(rest) == 0 && !whole {
			break
		}
		if err != nil {
			s.broken++
		}
		if r.isBlankFrom(0) {
			continue
		}
		cells := r.Strings()
		s.rows = append(s.rows, sampleRow{cells, from, len(head) - len(rest), r.spaced, r.tight})
		widths[len(cells)]++
		if widths[len(cells)] > widths[s.width] || widths[len(cells)] == widths[s.width] && len(cells) > s.width {
			s.width = len(cells)
		}
	}
	switch {
	// Any separator that the file lacks gives one column, which proves nothing.
	case settings.Columns != nil && s.width == len(settings.Columns) && (s.width > 1 || syntax.Separator == settings.Usual):
		s.matches = s.width
	case settings.Columns == nil && !settings.NoHeader:
		s.findHeader(settings.IsField)
	}
	s.regular = float64(widths[s.width]) / float64(max(len(s.rows)-s.header, widths[s.width], 1))
	return s
}

// findHeader takes the row that names the most features or, failing that, the first that is no title.
func (s *sample) findHeader(isField func(string) bool) {
	candidates := s.rows[:min(len(s.rows), titleRows)]
	for i := 0; i < len(candidates) && isField != nil; i++ {
		names := slices.Compact(slices.Sorted(slices.Values(candidates[i].cells)))
		matches := len(slices.DeleteFunc(names, func(name string) bool { return !isField(name) }))
		// A title may be a feature's name too.
		if matches > s.matches || matches == 1 && s.matches == 1 && s.width > 1 && candidates[s.header].isTitle() && !candidates[i].isTitle() {
			s.header, s.matches = i, matches
		}
	}
	if s.matches > 0 {
		return
	}
	for i, r := range candidates {
		used := len(r.cells)
		for used > 0 && r.cells[used-1] == "" {
			used--
		}
		if len(r.cells) >= s.width && 2*used > s.width {
			if i > 0 && !slices.ContainsFunc(r.cells, func(cell string) bool { return values.IsNumber([]byte(cell)) }) {
				s.header = i
			}
			return
		}
	}
}

func (s *sample) beats(other *sample) bool {
	if s.matches != other.matches {
		return s.matches > other.matches
	}
	fit := func(s *sample) float64 {
		if s.width < 2 || s.regular < 0.6 || len(s.rows[s.header].cells) < 2 {
			return 0
		}
		// A separator that needs a title skipped explains less of the file.
		return s.regular - 0.01*float64(min(s.header, 1)+min(s.broken, 1))
	}
	return fit(s) > fit(other)
}

// isSpaced wants a space after every separator of the first row, and after most of the others.
func (s *sample) isSpaced() bool {
	if len(s.rows)-s.header < 2 || s.Separator == ' ' {
		return false
	}
	first, spaced, tight := s.rows[s.header], 0, 0
	for _, r := range s.rows[s.header+1:] {
		spaced, tight = spaced+r.spaced, tight+r.tight
	}
	return first.spaced > 0 && first.tight == 0 && spaced > 4*tight
}

func (s *sample) spansLines() bool {
	return slices.ContainsFunc(s.rows, func(r sampleRow) bool {
		return slices.ContainsFunc(r.cells, func(cell string) bool { return strings.IndexByte(cell, s.LineEnd) >= 0 })
	})
}

func (r sampleRow) isTitle() bool {
	return !slices.ContainsFunc(r.cells[1:], func(cell string) bool { return cell != "" })
}

// NamesField reports whether the file is a table whose header has a column that a feature reads.
func NamesField(head []byte, whole bool, separator byte, isField func(string) bool) bool {
	s := takeSample(head, 0, whole, Syntax{Separator: separator, LineEnd: findLineEnd(head, false)}, Settings{IsField: isField})
	return s.matches > 0 && s.header == 0 && s.width > 1 && s.regular >= 0.9
}
