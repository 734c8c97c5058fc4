// Package jsonscan reads JSON text in place, checking its syntax and its UTF-8
// in full. Beyond RFC 8259 it takes NaN, Infinity and -Infinity; unlike the
// standard library it refuses lone surrogates and has no limit on depth.
package jsonscan

import (
	"fmt"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A SyntaxError says where and why text is not JSON.
type SyntaxError struct {
	Offset int
	Cause  string
	// Encoding is true where the fault is a byte that is not UTF-8.
	Encoding bool
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at offset %d: %s", e.Offset, e.Cause)
}

// A Scanner is a [values.Reader] over JSON text. It keeps its buffers across Reset.
type Scanner struct {
	// TakesAnyBytes lets strings hold bytes that are not UTF-8.
	TakesAnyBytes bool

	data      []byte
	pos       int
	err       *SyntaxError
	unescaped []byte
	open      []byte // the brackets that Skip is inside
	floats    []float64
}

// Reset starts on new text, which is borrowed until the next Reset.
func (s *Scanner) Reset(data []byte) { s.data, s.pos, s.err = data, 0, nil }

// Err returns the first *SyntaxError met, if any.
func (s *Scanner) Err() error {
	if s.err == nil {
		return nil
	}
	return s.err
}

// Mark returns the offset of the next byte to be read.
func (s *Scanner) Mark() int { return s.pos }

// Rewind returns to a mark, unless the scanner has failed.
func (s *Scanner) Rewind(mark int) {
	if s.err == nil {
		s.pos = mark
	}
}

// Source returns the text of the value at a mark, and moves past that value.
func (s *Scanner) Source(mark int) []byte {
	s.Rewind(mark)
	s.Peek()
	start := s.pos
	s.Skip()
	return s.data[start:s.pos]
}

// Peek passes over white space and returns the next byte, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		if c := s.data[s.pos]; c > ' ' || !IsSpace(c) {
			return c
		}
	}
	return 0
}

// IsSpace reports whether c is JSON's white space.
func IsSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// End checks that only white space is left, and returns Err.
func (s *Scanner) End() error {
	s.Peek()
	if s.pos < len(s.data) {
		s.unexpected(s.pos, "the end after one value")
	}
	return s.Err()
}

// Check returns the error in text that should be one JSON value, or nil.
func (s *Scanner) Check(text []byte) error {
	s.Reset(text)
	s.Skip()
	return s.End()
}

// Next reads a scalar, or opens a list or object.
func (s *Scanner) Next(t *values.Token) {
	switch s.Peek() {
	case '"':
		t.Kind, t.Text = values.String, s.string()
	case '[':
		t.Kind = values.List
		s.pos++
	case '{':
		t.Kind = values.Object
		s.pos++
	case 't':
		t.Kind, t.Bits, t.Text = values.Bool, 1, s.word("true")
	case 'f':
		t.Kind, t.Bits, t.Text = values.Bool, 0, s.word("false")
	case 'n':
		t.Kind, t.Text = values.Null, s.word("null")
	default:
		t.Kind, t.Text = values.Number, s.number()
	}
	if s.err != nil {
		t.Kind = values.Invalid
	}
}

// Element reports whether the open list has another element after the i read so far.
func (s *Scanner) Element(i int) bool { return s.item(i, ']', `"," or "]"`) }

// Member returns the next key of the open object after the i read so far.
func (s *Scanner) Member(i int) (key []byte, ok bool) {
	if !s.item(i, '}', `"," or "}"`) {
		return nil, false
	}
	if s.Peek() != '"' {
		s.unexpected(s.pos, "a key in double quotes")
		return nil, false
	}
	key = s.string()
	if s.Peek() != ':' {
		s.unexpected(s.pos, `":"`)
		return nil, false
	}
	s.pos++
	return key, true
}

func (s *Scanner) item(i int, closer byte, want string) bool {
	switch c := s.Peek(); {
	case c == closer:
		s.pos++
		return false
	case i == 0:
		return s.err == nil
	case c == ',':
		s.pos++
		return true
	}
	s.unexpected(s.pos, want)
	return false
}

// Skip checks one value and passes over it, without recursion.
func (s *Scanner) Skip() {
	var t values.Token
	s.open = s.open[:0]
	for {
		s.Next(&t)
		items := 1
		if t.Kind == values.List || t.Kind == values.Object {
			s.open, items = append(s.open, s.data[s.pos-1]), 0
		}
		for more := false; !more; items = 1 {
			if len(s.open) == 0 || s.err != nil {
				return
			}
			if s.open[len(s.open)-1] == '[' {
				more = s.Element(items)
			} else {
				_, more = s.Member(items)
			}
			if !more {
				s.open = s.open[:len(s.open)-1]
			}
		}
	}
}

func (s *Scanner) word(want string) []byte {
	start, end := s.pos, s.pos+len(want)
	if end > len(s.data) || string(s.data[start:end]) != want {
		s.unexpected(start, "a value")
		return nil
	}
	s.pos = end
	return s.data[start:end]
}

func (s *Scanner) unexpected(offset int, want string) {
	if s.err != nil {
		return
	}
	if offset >= len(s.data) {
		s.fail(offset, "want "+want+", but the text ends")
		return
	}
	r, size := utf8.DecodeRune(s.data[offset:])
	if r == utf8.RuneError && size == 1 {
		s.invalidByte(offset)
		return
	}
	s.fail(offset, "want "+want+", got '"+display.Escape(string(r))+"'")
}

func (s *Scanner) invalidByte(offset int) {
	s.fail(offset, fmt.Sprintf("byte 0x%02x is not UTF-8", s.data[offset]))
	s.err.Encoding = true
}

// fail moves to the end, so that every later call fails too.
func (s *Scanner) fail(offset int, cause string) {
	if s.err == nil {
		s.err = &SyntaxError{Offset: offset, Cause: cause}
	}
	s.pos = len(s.data)
}
