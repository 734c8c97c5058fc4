package values

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Table describes the columns of one file.
type Table struct {
	Columns []string
	// Unread names the file's other columns, which nothing wanted. They are only for messages.
	Unread []string
	// IsTyped says that the columns hold values with types of their own, and not cells.
	IsTyped bool
	// Nulls are the cells that mean missing in every column. If nil, the usual
	// words do, in columns other than strings.
	Nulls []string
	// Point is the decimal mark, '.' or ',', or 0 where the file could have either.
	Point byte
	// PointStated is true where the user gave Point, so that the other mark groups thousands.
	PointStated bool
}

var usualNulls = []string{"NA", "N/A", "n/a", "null", "NULL", `\N`}

// NullWords returns the cells that mean missing, in a column of strings or in any other.
func (t *Table) NullWords(isText bool) []string {
	if t.Nulls != nil || isText {
		return t.Nulls
	}
	return usualNulls
}

// IsNull reports whether a cell that is not empty means missing.
func (t *Table) IsNull(cell []byte, isText bool) bool {
	return slices.Contains(t.NullWords(isText), ViewString(cell))
}

// ErrDecimalMark is the error for a number that reads differently with a decimal point and a decimal comma.
var ErrDecimalMark = errors.New(`cannot tell the decimal mark from a thousands separator; set input.decimal to "." or ","`)

// PlainNumber appends a cell to dst with a decimal point and no thousands
// separators. A cell that is no number in either style is appended as it is.
func (t *Table) PlainNumber(dst, cell []byte) ([]byte, error) {
	if t.Point == '.' && IsNumber(cell) || !bytes.ContainsAny(cell, ".,") {
		return append(dst, cell...), nil
	}
	asPoint, asComma := ReadsWith(cell, '.'), ReadsWith(cell, ',')
	mark, grouping := byte('.'), byte(',')
	if t.Point == ',' || t.Point == 0 && !asPoint {
		mark, grouping = grouping, mark
	}
	switch {
	case !asPoint && !asComma:
		return append(dst, cell...), nil
	case !ReadsWith(cell, mark):
		return dst, fmt.Errorf("the file's decimal mark is %q, which this number does not fit; input.decimal decides the mark", string(mark))
	case asPoint && asComma && !t.PointStated && bytes.IndexByte(cell, t.Point) < 0:
		return dst, ErrDecimalMark
	}
	for _, c := range cell {
		if c == mark {
			dst = append(dst, '.')
		} else if c != grouping {
			dst = append(dst, c)
		}
	}
	return dst, nil
}

// ReadsWith reports whether cell is a number with the given decimal mark and,
// if any, well-placed thousands separators of the other kind.
func ReadsWith(cell []byte, mark byte) bool {
	grouping := '.' + ',' - mark
	_, cell = cutSign(cell)
	first, rest := leadingDigits(cell)
	digits := len(first)
	for len(rest) > 0 && rest[0] == grouping {
		var group []byte
		group, rest = leadingDigits(rest[1:])
		if len(group) != 3 || len(first) == 0 || len(first) > 3 || first[0] == '0' {
			return false
		}
	}
	if len(rest) > 0 && rest[0] == mark {
		var fraction []byte
		fraction, rest = leadingDigits(rest[1:])
		digits += len(fraction)
	}
	if len(rest) > 0 && rest[0]|0x20 == 'e' {
		_, rest = cutSign(rest[1:])
		var exponent []byte
		exponent, rest = leadingDigits(rest)
		if len(exponent) == 0 {
			return false
		}
	}
	return digits > 0 && len(rest) == 0
}

// ParseBool reads true and false in any letter case, and in a cell yes and no too.
func ParseBool(text []byte, isCell bool) (value, ok bool) {
	switch word := ViewString(text); {
	case word == "false", word == "true", word == "False", word == "True":
		return len(word) == len("true"), true
	case strings.EqualFold(word, "true"), isCell && strings.EqualFold(word, "yes"):
		return true, true
	case strings.EqualFold(word, "false"), isCell && strings.EqualFold(word, "no"):
		return false, true
	}
	return false, false
}

// FoldName returns the form in which a column's name is compared when no name
// matches exactly: spaces, letter case and the mark between a group and its member do not count.
func FoldName(name string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(strings.ToLower(name)), "_"), ".", "/")
}

// UnnamedColumn begins the field's name for a column that has none.
const UnnamedColumn = "column_"

// ColumnName returns that name for the column at an index.
func ColumnName(index int) string { return UnnamedColumn + strconv.Itoa(index+1) }
