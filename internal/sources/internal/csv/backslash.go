package csv

import (
	"bytes"
	"io"

	"golang.org/x/text/transform"
)

// UnescapeBackslashes rewrites the \" and \\ inside quoted cells, as Spark writes them, to the usual form.
func UnescapeBackslashes(r io.Reader) io.Reader { return transform.NewReader(r, new(unescaper)) }

type unescaper struct{ isInside bool }

func (u *unescaper) Reset() { u.isInside = false }

func (u *unescaper) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	for ; read < len(src); read, written = read+1, written+1 {
		switch c, isLast := src[read], read+1 == len(src); {
		case written+2 > len(dst):
			return written, read, transform.ErrShortDst
		case c == '"':
			u.isInside = !u.isInside
		case c != '\\' || !u.isInside || isLast && atEOF:
		case isLast:
			return written, read, transform.ErrShortSrc
		case src[read+1] == '"':
			dst[written], read, written = '"', read+1, written+1
		case src[read+1] == '\\':
			read++
		}
		dst[written] = src[read]
	}
	return written, read, nil
}

// HasBackslashEscapes reports whether the start of a table is broken as it stands, and sound once they are rewritten.
func HasBackslashEscapes(head []byte, whole bool) bool {
	if !bytes.Contains(head, []byte(`\"`)) {
		return false
	}
	rewritten, _, _ := transform.Bytes(new(unescaper), head)
	for _, separator := range []byte(",;\t|") {
		syntax := Syntax{Separator: separator, LineEnd: findLineEnd(head, false)}
		plain, escaped := takeSample(head, 0, whole, syntax, Settings{}), takeSample(rewritten, 0, whole, syntax, Settings{})
		if escaped.broken == 0 && (plain.broken > 0 || plain.regular < escaped.regular) {
			return true
		}
	}
	return false
}
