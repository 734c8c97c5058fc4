package jsonscan

import (
	"unicode/utf16"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/values/simd"
)

const longString = 4 << 20

// string reads the string at s.pos. One without escapes is returned as a view.
func (s *Scanner) string() []byte {
	data, start := s.data, s.pos+1
	s.unescaped = s.unescaped[:0]
	for i, pending := start, start; ; {
		i = simd.PlainRun(data, i)
		if i == len(data) {
			s.unexpected(i, "a closing quote")
			return nil
		}
		switch c := data[i]; {
		case c == '"':
			s.pos = i + 1
			if pending == start {
				return data[start:i]
			}
			s.unescaped = append(s.unescaped, data[pending:i]...)
			return s.unescaped
		case c == '\\':
			if size := len(s.unescaped) + i - pending; size > longString && cap(s.unescaped) < len(data)-start {
				// Growing by steps would leave several times the string behind. Pages cost nothing until they are touched.
				s.unescaped = append(make([]byte, 0, len(data)-start), s.unescaped...)
			}
			s.unescaped = append(s.unescaped, data[pending:i]...)
			i = s.escape(i)
			if s.err != nil {
				return nil
			}
			s.unescaped, i = simd.Unescape(s.unescaped, data, i, &escapes)
			pending = i
		case c < ' ':
			s.unexpected(i, "a closing quote, or an escape for a control character")
			return nil
		}
		for i < len(data) && data[i] >= utf8.RuneSelf {
			_, size := utf8.DecodeRune(data[i:])
			if size == 1 && !s.TakesAnyBytes {
				s.invalidByte(i)
				return nil
			}
			i += size
		}
	}
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escape appends what the escape at i stands for, and returns the offset after it.
func (s *Scanner) escape(i int) int {
	if i+1 < len(s.data) && escapes[s.data[i+1]] != 0 {
		s.unescaped = append(s.unescaped, escapes[s.data[i+1]])
		return i + 2
	}
	r, end := codeUnit(s.data[i:]), i+6
	if r < 0 {
		s.fail(i, "invalid escape")
		return i
	}
	if utf16.IsSurrogate(r) {
		r, end = utf16.DecodeRune(r, codeUnit(s.data[end:])), end+6
		if r == utf8.RuneError {
			s.fail(i, "lone surrogate "+string(s.data[i:i+6]))
			return i
		}
	}
	s.unescaped = utf8.AppendRune(s.unescaped, r)
	return end
}

// codeUnit reads \uXXXX at the start of text, or returns -1.
func codeUnit(text []byte) rune {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	var r rune
	for _, c := range text[2:6] {
		switch {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' <= 5:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return r
}
