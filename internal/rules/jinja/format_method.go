package jinja

import (
	"regexp"
	"slices"
	"strings"
)

var (
	formatField    = regexp.MustCompile(`^\{(\w*)((?:\.\w+|\[\w+\])*)(?:!([sr]))?(?::([^{}]*))?\}`)
	formatAccessor = regexp.MustCompile(`[.\[]\w+`)
)

// A formatting is one call of the method format.
type formatting struct {
	arguments
	// next is the index for a field that has none, and isNumbered says that some field has one.
	next       int
	isNumbered bool
}

func textFormat(m *Machine, self Value, a arguments) Value {
	format, f := self.(*Text), formatting{arguments: a}
	if format.isSafe {
		panic(lacking("formatting a safe string"))
	}
	start, done := m.begin(), 0
	for {
		found := strings.IndexAny(format.s[done:], "{}")
		if found < 0 {
			break
		}
		m.writePart(format, done, done+found)
		done += found
		if rest := format.s[done:]; strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}") {
			m.writePart(format, done, done+1)
			done += 2
			continue
		}
		field := formatField.FindStringSubmatch(format.s[done:])
		if field == nil || field[1] == "" && field[2] != "" {
			panic(lacking("the format %.20q", format.s[done:]))
		}
		m.spend(len(field[0]))
		value := m.follow(f.argument(field[1]), field[2])
		if field[3] != "" {
			value = either(field[3] == "s", m.str, m.repr)(value)
		}
		m.writeFormatted(value, field[4])
		done += len(field[0])
	}
	m.writePart(format, done, len(format.s))
	return m.end(start)
}

func (f *formatting) argument(name string) Value {
	index := numberOr(name, -1)
	switch {
	case name == "":
		index = f.next
		f.next++
	case index >= 0:
		f.isNumbered = true
	case slices.Contains(f.names, name):
		return f.named()[slices.Index(f.names, name)]
	}
	if f.isNumbered && f.next > 0 {
		fail("the format has fields with numbers and without")
	}
	if index < 0 || index >= len(f.positional()) {
		fail("the format has no value for {%s}", name)
	}
	return f.values[index]
}

// follow takes a path such as .a[0].
func (m *Machine) follow(value Value, path string) Value {
	for _, accessor := range formatAccessor.FindAllString(path, -1) {
		name, isItem := accessor[1:], accessor[0] == '['
		if index := numberOr(name, -1); isItem && index >= 0 {
			value = m.itemOf(value, index)
		} else {
			value = newAttribute(nil, name, isItem).of(m, value)
		}
	}
	return value
}
