package serving

import (
	"bytes"
	"iter"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// The functions here take values that Scan has checked, so they meet no syntax errors.

// IsList reports whether value is a list.
func IsList(value []byte) bool { return len(value) > 0 && value[0] == '[' }

// IsObject reports whether value is an object other than {"b64": "..."}, which stands for bytes.
func IsObject(value []byte) bool {
	var s jsonscan.Scanner
	s.Reset(value)
	return AtObject(&s)
}

// AtObject is IsObject for the next value of s, which it leaves unread.
func AtObject(s *jsonscan.Scanner) bool {
	if s.Peek() != '{' {
		return false
	}
	defer s.Rewind(s.Mark())
	var token values.Token
	s.Next(&token)
	if key, _ := s.Member(0); string(key) != "b64" || s.Peek() != '"' {
		return true
	}
	s.Next(&token)
	_, more := s.Member(1)
	return more
}

// Unquote returns the text of value, if it is a string.
func Unquote(value []byte) (text string, ok bool) {
	var s jsonscan.Scanner
	var token values.Token
	s.Reset(value)
	s.Next(&token)
	return string(token.Text), token.Kind == values.String
}

// Elements yields the index and text of each element of a list.
func Elements(list []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var s jsonscan.Scanner
		s.Reset(list[1:])
		for i := 0; s.Element(i); i++ {
			if !yield(i, s.Source(s.Mark())) {
				return
			}
		}
	}
}

// Members yields each key of an object, unescaped, with its value's text. Both outlive the loop.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return members(new(jsonscan.Scanner), object)
}

func members(s *jsonscan.Scanner, object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		s.Reset(object)
		s.Next(new(values.Token))
		for i := 0; ; i++ {
			start := s.Mark()
			key, ok := s.Member(i)
			if !ok {
				return
			}
			// An escaped key lives in the scanner's buffer, which the value may overwrite.
			if bytes.IndexByte(object[start:s.Mark()], '\\') >= 0 {
				key = bytes.Clone(key)
			}
			if !yield(key, s.Source(s.Mark())) {
				return
			}
		}
	}
}

// Columns is Members with only the first of equal keys, which is the rule for named tensors.
func Columns(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		seen := make(map[string]bool)
		for key, value := range Members(object) {
			if !seen[string(key)] && !yield(key, value) {
				return
			}
			seen[string(key)] = true
		}
	}
}
