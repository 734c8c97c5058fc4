// Package jsonstream reads JSON documents of any size: arrays, values one after
// another, records under a key, TensorFlow Serving's requests and COCO.
//
// It finds where values begin and end, in order. Their syntax is checked later, by whoever reads them.
package jsonstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// A stream is a window on the text. After a failure its methods do nothing, and err has the cause.
type stream struct {
	source        io.Reader
	buffer, ahead []byte
	offset, line  int64
	ended         bool
	err           error
	scanner       jsonscan.Scanner
}

func newStream(r io.Reader) *stream {
	return &stream{source: r, buffer: make([]byte, 32<<10), line: 1}
}

func (s *stream) refill() bool {
	for len(s.ahead) == 0 && !s.ended && s.err == nil {
		n, err := s.source.Read(s.buffer)
		s.ahead, s.ended = s.buffer[:n], err == io.EOF
		if !s.ended {
			s.err = err
		}
	}
	return len(s.ahead) > 0 && s.err == nil
}

func (s *stream) advance(n int) {
	s.line += int64(bytes.Count(s.ahead[:n], []byte{'\n'}))
	s.ahead, s.offset = s.ahead[n:], s.offset+int64(n)
}

func (s *stream) place() feed.Place { return placeAt(s.line, s.offset) }

func (s *stream) failAt(at feed.Place, format string, args ...any) {
	if s.err == nil {
		s.err = &feed.Fault{Place: at, Err: fmt.Errorf(format, args...)}
	}
}

// peek passes over white space and returns the next byte, or -1 at the end.
func (s *stream) peek() int {
	for s.refill() {
		n := 0
		for n < len(s.ahead) && jsonscan.IsSpace(s.ahead[n]) {
			n++
		}
		s.advance(n)
		if len(s.ahead) > 0 {
			return int(s.ahead[0])
		}
	}
	return -1
}

// accept passes over c if it comes next.
func (s *stream) accept(c byte) bool {
	found := s.peek() == int(c)
	if found {
		s.advance(1)
	}
	return found
}

func (s *stream) unexpected(want string) {
	if s.peek() < 0 {
		s.failAt(s.place(), "invalid JSON: want %s, but the file ends", want)
		return
	}
	advice := ""
	if r, size := utf8.DecodeRune(s.ahead); r == utf8.RuneError && size == 1 {
		advice = "; " + textenc.Advice
	}
	got := display.Quote(s.ahead[:min(len(s.ahead), 20)])
	s.failAt(s.place(), "invalid JSON: want %s, got %s%s", want, got, advice)
}

// more steps to the next item of an open list or object, of which i have been read.
func (s *stream) more(i int, closer byte) bool {
	if s.accept(closer) {
		return false
	}
	if i > 0 && !s.accept(',') {
		s.unexpected(`"," or "` + string(closer) + `"`)
	}
	return s.err == nil
}

// key reads a member's name and the colon after it.
func (s *stream) key() string {
	var token values.Token
	if s.peek() != '"' {
		s.unexpected("a key in double quotes")
	}
	s.scanner.Reset(s.checked(feed.LargeSize))
	s.scanner.Next(&token)
	if !s.accept(':') {
		s.unexpected(`":"`)
	}
	return string(token.Text)
}

// begin starts on the next value.
func (s *stream) begin() extent {
	c := s.peek()
	if c < 0 || c == ',' || c == ']' || c == '}' {
		s.unexpected("a value")
	}
	return extent{start: s.place(), isWord: c != '"' && c != '[' && c != '{'}
}

// read passes a value's bytes to take. It returns false, with the value unfinished, once they pass limit.
func (s *stream) read(e *extent, limit int64, take func([]byte)) bool {
	for done := false; !done; {
		if !s.refill() {
			if !e.isWord {
				s.failAt(e.start, "invalid JSON: the file ends inside the value that begins here")
			}
			break
		}
		was := *e
		n, finished := e.scan(s.ahead)
		if s.offset+int64(n)-e.start.Key > limit {
			*e = was
			return false
		}
		take(s.ahead[:n])
		s.advance(n)
		done = finished
	}
	return true
}

// finish passes over the rest of a value, however long.
func (s *stream) finish(e *extent) { s.read(e, math.MaxInt64, func([]byte) {}) }

// skipUnchecked passes over the next value, whatever its size and syntax.
func (s *stream) skipUnchecked() {
	e := s.begin()
	s.finish(&e)
}

// appendValue appends the next value and returns its place. One above limit is a failure.
func (s *stream) appendValue(dst []byte, limit int) ([]byte, feed.Place) {
	e := s.begin()
	if !s.read(&e, int64(limit), func(p []byte) { dst = append(dst, p...) }) {
		s.failAt(e.start, "%w", feed.TooLarge(limit))
	}
	return dst, e.start
}

// checked returns the next value, whose syntax must be right.
func (s *stream) checked(limit int) []byte {
	text, at := s.appendValue(nil, limit)
	s.check(at, text)
	return text
}

func (s *stream) check(at feed.Place, text []byte) {
	var syntax *jsonscan.SyntaxError
	if errors.As(s.scanner.Check(text), &syntax) {
		s.failAt(within(at, text, syntax.Offset), "invalid JSON: %s%s", syntax.Cause, encodingAdvice(syntax))
	}
}

// encodingAdvice returns what is to follow the words of an error, which is "" unless a byte is not UTF-8.
func encodingAdvice(err error) string {
	if syntax, ok := errors.AsType[*jsonscan.SyntaxError](err); ok && syntax.Encoding {
		return "; " + textenc.Advice
	}
	return ""
}

func withEncodingAdvice(err error) error { return fmt.Errorf("%w%s", err, encodingAdvice(err)) }

// skip passes over a value that nobody reads, checking it an element at a time.
func (s *stream) skip(limit int) {
	if !s.accept('[') {
		s.checked(limit)
		return
	}
	for i := 0; s.more(i, ']'); i++ {
		s.checked(limit)
	}
}

// longLine is the offset past which a place on the first line is given as an offset: the file is minified.
const longLine = 4096

func placeAt(line, offset int64) feed.Place {
	if line == 1 && offset > longLine {
		return feed.Place{Unit: feed.Offset, N: offset, Key: offset}
	}
	return feed.Place{Unit: feed.Line, N: line, Key: offset}
}

// within returns the place of an offset in text, which begins at a place.
func within(at feed.Place, text []byte, offset int) feed.Place {
	if at.Unit != feed.Line {
		at.N = 1
	}
	return placeAt(at.N+int64(bytes.Count(text[:offset], []byte{'\n'})), at.Key+int64(offset))
}
