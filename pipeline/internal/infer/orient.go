package infer

import (
	"slices"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// An outline is one member of a document: its key, and the kind, length and keys of its value.
type outline struct {
	key    string
	kind   values.Kind
	length int
	keys   []string
}

// outlineOf describes the members of an object, as far as its text goes. The last may be cut off.
func outlineOf(text []byte) (members []outline) {
	var s jsonscan.Scanner
	var token values.Token
	s.Reset(text)
	s.Next(&token)
	for key, more := s.Member(0); more; key, more = s.Member(len(members)) {
		m := outline{key: string(key)}
		s.Next(&token)
		m.kind = token.Kind
		for ; m.kind == values.List && s.Element(m.length); m.length++ {
			s.Skip()
		}
		for ; m.kind == values.Object; m.length++ {
			key, more := s.Member(m.length)
			if !more {
				break
			}
			m.keys = append(m.keys, string(key))
			s.Skip()
		}
		if s.Err() == nil || len(members) == 0 {
			members = append(members, m)
		}
	}
	return members
}

// mostFieldsOfARecord is the number of plain values past which a file's only object is taken for a map.
const mostFieldsOfARecord = 100

// orientOf returns the input.orient of a file that is one object, or "" if that seems to be one record.
func orientOf(members []outline) string {
	if len(members) == 0 {
		return ""
	}
	first := members[0]
	all := func(holds func(outline) bool) bool {
		return !slices.ContainsFunc(members, func(m outline) bool { return !holds(m) })
	}
	isNumber := func(key string) bool { return values.IsNumber([]byte(key)) }
	isAlike := all(func(m outline) bool {
		return m.kind == first.kind && m.length == first.length && slices.Equal(m.keys, first.keys)
	})
	switch {
	case first.key == "columns" && all(func(m outline) bool {
		return m.kind == values.List && (m.key == "columns" || m.key == "index" || m.key == "data")
	}):
		return "split"
	case isAlike && first.kind == values.List && first.length > 1 && len(members) <= max(mostFieldsOfARecord, first.length):
		return "columns"
	case isAlike && first.kind == values.Object && first.length > 0 && !isNumber(first.key) && (isNumber(first.keys[0]) || first.length > max(len(members), 20)):
		return "columns"
	case len(members) > mostFieldsOfARecord, isNumber(first.key) && first.kind == values.Object:
		return "index"
	case len(members) > 1 && first.length > 0 && all(func(m outline) bool { return m.kind == values.Object && slices.Contains(m.keys, first.keys[0]) }):
		return "index"
	}
	return ""
}
