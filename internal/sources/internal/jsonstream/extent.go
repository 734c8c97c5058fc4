package jsonstream

import (
	"bytes"

	"github.com/recordmill/recordmill/internal/sources/feed"
)

// An extent follows one value to its end.
type extent struct {
	start             feed.Place
	depth             int
	inString, escaped bool
	isWord            bool
}

var structural = [256]bool{'"': true, '[': true, ']': true, '{': true, '}': true}

// scan returns how much of p belongs to the value, and whether that is all of it.
func (e *extent) scan(p []byte) (n int, done bool) {
	if e.isWord {
		n = bytes.IndexAny(p, " \t\r\n,[]{}\"")
		if n >= 0 {
			return n, true
		}
		return len(p), false
	}
	for n < len(p) && !done {
		switch {
		case e.escaped:
			n, e.escaped = n+1, false
		case e.inString:
			for n < len(p) && p[n] != '"' && p[n] != '\\' {
				n++
			}
			if n < len(p) {
				e.escaped, e.inString = p[n] == '\\', p[n] == '\\'
				n, done = n+1, !e.inString && e.depth == 0
			}
		default:
			for n < len(p) && !structural[p[n]] {
				n++
			}
			if n < len(p) {
				done = e.mark(p[n])
				n++
			}
		}
	}
	return n, done
}

func (e *extent) mark(c byte) (done bool) {
	switch c {
	case '"':
		e.inString = true
	case '[', '{':
		e.depth++
	default:
		e.depth--
		return e.depth == 0
	}
	return false
}
