package csv

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/transform"
)

// Whitespace is the delimiter that stands for any run of spaces and tabs.
const Whitespace = "whitespace"

// UnitSeparator is what JoinSeparators puts between cells.
const UnitSeparator = 0x1f

// JoinSeparators rewrites a delimiter of several bytes to the UnitSeparator, outside quoted cells.
// White space at either end of a line separates nothing.
func JoinSeparators(r io.Reader, delimiter string, noQuotes bool) io.Reader {
	j := &joiner{noQuotes: noQuotes}
	if delimiter != Whitespace {
		j.delimiter = []byte(delimiter)
	}
	return transform.NewReader(r, j)
}

type joiner struct {
	transform.NopResetter
	delimiter []byte
	noQuotes  bool
	// isInCell and isInLine say that some of either has been written. isQuoted says that the cell began with a quote, and isOpen that one is not closed.
	isInCell, isInLine, isQuoted, isOpen bool
}

var errUnitSeparator = errors.New("the file holds the control character 0x1F, which cannot go with a delimiter of several characters")

func (j *joiner) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	for ; read < len(src); read++ {
		if written+2 > len(dst) {
			return written, read, transform.ErrShortDst
		}
		c := src[read]
		switch {
		case j.isOpen:
			j.isOpen = c != '"'
		case c == UnitSeparator:
			return written, read, errUnitSeparator
		case c == '\n' || c == '\r':
			j.isInCell, j.isInLine = false, false
		case j.delimiter == nil && (c == ' ' || c == '\t'):
			j.isInCell = false
			continue
		case j.delimiter != nil && c == j.delimiter[0] && !atEOF && len(src)-read < len(j.delimiter):
			return written, read, transform.ErrShortSrc
		case j.delimiter != nil && c == j.delimiter[0] && bytes.HasPrefix(src[read:], j.delimiter):
			c, read, j.isInCell = UnitSeparator, read+len(j.delimiter)-1, false
		case j.isInCell:
			j.isOpen = c == '"' && j.isQuoted
		default:
			if j.delimiter == nil && j.isInLine {
				dst[written], written = UnitSeparator, written+1
			}
			j.isQuoted = c == '"' && !j.noQuotes
			j.isInCell, j.isInLine, j.isOpen = true, true, j.isQuoted
		}
		dst[written], written = c, written+1
	}
	return written, read, nil
}

// restoreSeparators returns a row with the delimiter that its file has, or a space for white space.
func restoreSeparators(row []byte, delimiter string) []byte {
	if delimiter == Whitespace {
		delimiter = " "
	}
	return bytes.ReplaceAll(row, []byte{UnitSeparator}, []byte(delimiter))
}
