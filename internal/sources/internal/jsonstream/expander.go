package jsonstream

import (
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// An expander sends the records inside one item. Each is written out after the
// fields around it, so that the rule of the last key lets the innermost win.
type expander struct {
	scanner jsonscan.Scanner
	token   values.Token
	record  []byte

	sink  feed.Sink
	wants func(...string) bool
	text  []byte
	// at is the place of text[seen].
	at   feed.Place
	seen int
}

func (e *expander) expand(sink feed.Sink, it item, text []byte, wants func(...string) bool) bool {
	if err := e.scanner.Check(text); err != nil {
		return sink.JSON(it.at, text) // which words the fault
	}
	e.sink, e.wants, e.text, e.at, e.seen = sink, wants, text, it.at, 0
	e.record = append(append(e.record[:0], '{'), it.outer...)
	e.scanner.Reset(text)
	return e.descend(it.path, 0)
}

// maxLists bounds the lists directly inside one another on the way to the records.
const maxLists = 32

func (e *expander) descend(path []string, lists int) bool {
	s := &e.scanner
	first := s.Peek()
	start := s.Mark()
	e.at, e.seen = within(e.at, e.text[e.seen:], start-e.seen), start
	switch {
	case first == '[' && lists < maxLists:
		s.Next(&e.token)
		for i := 0; s.Element(i); i++ {
			if !e.descend(path, lists+1) {
				return false
			}
		}
		return true
	case first != '{':
		return e.sink.JSON(e.at, s.Source(start))
	case len(path) > 0:
		return e.enter(path, start)
	}
	own, around := s.Source(start), len(e.record)
	e.record = append(e.record, own[1:]...)
	if around > 1 && isEmptyObject(own) {
		e.record[around-1] = ' '
	}
	more := e.sink.JSON(e.at, e.record)
	e.record = e.record[:around]
	if around > 1 {
		e.record[around-1] = ','
	}
	return more
}

func isEmptyObject(text []byte) bool {
	i := 1
	for jsonscan.IsSpace(text[i]) {
		i++
	}
	return text[i] == '}'
}

// enter gathers an enclosing object's fields, and then descends by the path's first key.
func (e *expander) enter(path []string, start int) bool {
	s, around, inner := &e.scanner, len(e.record), -1
	s.Next(&e.token)
	for i := 0; ; i++ {
		key, more := s.Member(i)
		if !more {
			break
		}
		if string(key) == path[0] {
			inner = s.Mark()
		} else if e.wants(string(key)) {
			e.record = append(values.AppendString(e.record, key), ':')
			e.record = append(append(e.record, s.Source(s.Mark())...), ',')
			continue
		}
		s.Skip()
	}
	end := s.Mark()
	var more bool
	if inner < 0 {
		more = e.sink.Reject(e.at, e.text[start:end], noKey(path[0], nil))
	} else {
		s.Rewind(inner)
		more = e.descend(path[1:], 0)
	}
	s.Rewind(end)
	e.record = e.record[:around]
	return more
}
