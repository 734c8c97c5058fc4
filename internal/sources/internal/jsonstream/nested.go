package jsonstream

import (
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// nested finds the items under the first key of a path.
type nested struct {
	// scout runs one top-level object ahead of main, since an object's fields may follow its records.
	main, scout *stream
	path        []string
	options     feed.Options

	top, records list
	inObject     bool
	members      int
	outer        []byte
}

// OpenNested reads the records under a path of keys, through any lists on the way.
// Each sees the fields of the objects around it. Both readers give the same text.
func OpenNested(text, again io.Reader, path []string, options feed.Options) feed.Reader {
	n := &nested{main: newStream(text), scout: newStream(again), path: path, options: options}
	return &reader{stream: n.main, options: options, step: n.step, send: func(sink feed.Sink, it item, text []byte, s *scratch) bool {
		return s.expand(sink, it, text, options.Wants)
	}}
}

func (n *nested) step() (item, bool) {
	s := n.main
	for s.err == nil {
		switch {
		case n.top.next(s):
			return item{path: n.path}, true
		case n.records.next(s):
			return item{outer: n.outer, path: n.path[1:]}, true
		case n.inObject:
			n.inObject = s.more(n.members, '}')
			if !n.inObject {
				continue
			}
			n.members++
			if s.key() != n.path[0] {
				s.skip(n.options.MaxRecordSize)
			} else if !n.records.begin(s) {
				return item{outer: n.outer, path: n.path[1:]}, true
			}
		case s.peek() < 0:
			return item{}, false
		default:
			n.lookAhead()
			n.inObject, n.members = s.accept('{'), 0
			if !n.inObject && !n.top.begin(s) {
				s.unexpected("an object or a list")
			}
		}
	}
	return item{}, false
}

// maxSuggestedKeys bounds the keys that are kept to suggest one for a wrong path.
const maxSuggestedKeys = 100

// lookAhead gathers the wanted fields of the next top-level value.
func (n *nested) lookAhead() {
	s, at := n.scout, n.main.place()
	n.outer = nil
	var others []string
	isObject, found := s.accept('{'), false
	for i := 0; isObject && s.more(i, '}'); i++ {
		key := s.key()
		found = found || key == n.path[0]
		if key != n.path[0] && n.options.Wants(key) {
			n.outer = appendMember(n.outer, []byte(key), s.checked(n.options.MaxRecordSize))
		} else {
			s.skipUnchecked()
		}
		if len(others) < maxSuggestedKeys {
			others = append(others, key)
		}
	}
	if !isObject {
		s.skipUnchecked()
	} else if !found {
		s.failAt(at, "%w", noKey(n.path[0], others))
	}
	if n.main.err == nil {
		n.main.err = s.err
	}
}

func noKey(key string, others []string) error {
	return fmt.Errorf("the object lacks the key %s of input.records%s", display.Quote(key), display.Suggest(key, others))
}

func appendMember(dst, key, value []byte) []byte {
	return append(append(append(values.AppendString(dst, key), ':'), value...), ',')
}
