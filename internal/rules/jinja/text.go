package jinja

import (
	"iter"
	"sort"
	"unicode"
	"unicode/utf8"
)

// An Origin says where a piece of text came from.
type Origin struct {
	// Field is the number that the caller gave to a value, or 0 for the template's own text.
	Field int32
	// Turn is that of the message which the template was working on when it first wrote the piece, or joined it to another.
	// A template works on a message in a loop's pass over it or over its index, and in a macro that is given it outside of these.
	Turn int32
	// IsRepr marks Python's way to print None, and the brackets of a list or a dict.
	IsRepr bool
}

// A Mark gives the origin of the bytes from the end of the mark before it.
type Mark struct {
	End int
	Origin
}

// A Text is a string of UTF-8 that knows its origins.
type Text struct {
	s string
	// origin is that of all of it, if there are no marks.
	origin Origin
	// isSafe makes it Python's Markup, which escapes whatever is added to it.
	isSafe bool
	marks  []Mark
	// room holds the bytes of s, and has capacity beyond them that the next sum takes over.
	room []byte
}

// Literal returns a text that counts as the template's own, and that any machine may use.
func Literal(s string) *Text { return &Text{s: s} }

var emptyText = Literal("")

func (t *Text) String() string { return t.s }

// Label gives a field to a value and to all within it, keys too. It must not be called once a template has the value.
func Label(v Value, field int32) {
	label := func(inner *Value) {
		if isNone(*inner) {
			*inner = Null{field}
		}
		Label(*inner, field)
	}
	switch v := v.(type) {
	case *Text:
		v.origin.Field, v.marks = field, nil
	case *List:
		v.field = field
		for i := range v.Items {
			label(&v.Items[i])
		}
	case *Dict:
		v.field = field
		for i := range v.entries {
			label(&v.entries[i].key)
			label(&v.entries[i].value)
		}
	}
}

// LabelFrom is as [Label], for the part from an offset inside the text.
func (t *Text) LabelFrom(offset int, field int32) {
	t.marks = []Mark{{offset, t.origin}, {len(t.s), Origin{Field: field}}}
}

// pieces gives the parts of s[start:end] that have one origin each.
func (t *Text) pieces(start, end int) iter.Seq2[string, Origin] {
	return func(yield func(string, Origin) bool) {
		if t.marks == nil {
			yield(t.s[start:end], t.origin)
			return
		}
		at := start
		for i := t.markAt(start); at < end; i++ {
			stop := min(t.marks[i].End, end)
			if !yield(t.s[at:stop], t.marks[i].Origin) {
				return
			}
			at = stop
		}
	}
}

func (t *Text) markAt(offset int) int {
	return sort.Search(len(t.marks), func(i int) bool { return t.marks[i].End > offset })
}

// cut returns the text between two offsets of bytes.
func (m *Machine) cut(t *Text, start, end int) *Text {
	if start == 0 && end == len(t.s) {
		return t
	}
	m.reserve(valueBytes)
	part := m.texts.put(Text{s: t.s[start:end], origin: t.origin, isSafe: t.isSafe})
	if t.marks == nil || start == end {
		return part
	}
	m.setMarks(part, t.marks[t.markAt(start):t.markAt(end-1)+1], start)
	return part
}

// setMarks copies the marks of a longer text, in which this one begins at an offset.
func (m *Machine) setMarks(t *Text, marks []Mark, offset int) {
	if len(marks) == 1 {
		t.origin = marks[0].Origin
		return
	}
	m.reserveTimes(len(marks), markBytes)
	t.marks = m.marks.clone(marks)
	for i := range t.marks {
		t.marks[i].End = min(t.marks[i].End-offset, len(t.s))
	}
}

const markBytes = 24

func (m *Machine) withSafety(t *Text, isSafe bool) *Text {
	if t.isSafe == isSafe {
		return t
	}
	m.reserve(valueBytes)
	return m.texts.put(Text{s: t.s, origin: t.origin, marks: t.marks, isSafe: isSafe})
}

// respell returns another spelling of a text. If the offsets have moved, all of it counts as from the first field in it.
func (m *Machine) respell(t *Text, s string) *Text {
	if s == t.s {
		return t
	}
	other := m.literal(s)
	other.origin, other.isSafe = t.origin, t.isSafe
	if len(s) == len(t.s) {
		other.marks = t.marks
		return other
	}
	for _, mark := range t.marks {
		if other.origin = mark.Origin; mark.Field != 0 {
			break
		}
	}
	return other
}

// length counts characters.
func (m *Machine) length(t *Text) int {
	m.scan(t.s)
	return utf8.RuneCountInString(t.s)
}

// offsetOf returns where the character with an index begins, or the length if there is none.
func offsetOf(s string, index int) int {
	for offset := range s {
		if index == 0 {
			return offset
		}
		index--
	}
	return len(s)
}

func (m *Machine) characters(t *Text) []Value {
	list := m.newList(kindList, m.length(t))
	for i, offset := 0, 0; offset < len(t.s); i++ {
		_, size := utf8.DecodeRuneInString(t.s[offset:])
		list.Items[i] = m.withSafety(m.cut(t, offset, offset+size), false)
		offset += size
	}
	return list.Items
}

// IsSpace is Python's, which has four separators more than Unicode's.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }
