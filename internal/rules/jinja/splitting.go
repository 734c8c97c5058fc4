package jinja

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// splitArguments returns an empty separator for white space, and a negative number for no limit.
func splitArguments(a arguments) (separator string, most int) {
	given := a.bind(0, "sep", "maxsplit")
	if isGiven(given[0]) {
		if separator = wantText(given[0]).s; separator == "" {
			fail("%s cannot take an empty separator", a.callee)
		}
	}
	return separator, intOr(given[1], -1)
}

// popList makes a list of what the stack has from an index on.
func (m *Machine) popList(base int) *List {
	list := m.newList(kindList, len(m.stack)-base)
	copy(list.Items, m.stack[base:])
	m.stack = m.stack[:base]
	return list
}

func (m *Machine) pushCut(t *Text, start, end int) { m.stack = append(m.stack, m.cut(t, start, end)) }

func textSplit(m *Machine, self Value, a arguments) Value {
	t, base := self.(*Text), len(m.stack)
	separator, most := splitArguments(a)
	m.scan(t.s)
	for start := 0; ; most-- {
		var size int
		if separator != "" {
			size = strings.Index(t.s[start:], separator)
		} else {
			if start = len(t.s) - len(strings.TrimLeftFunc(t.s[start:], IsSpace)); start == len(t.s) {
				break
			}
			size = strings.IndexFunc(t.s[start:], IsSpace)
		}
		if size < 0 || most == 0 {
			m.pushCut(t, start, len(t.s))
			break
		}
		m.pushCut(t, start, start+size)
		start += size + len(separator)
	}
	return m.popList(base)
}

func textSplitFromEnd(m *Machine, self Value, a arguments) Value {
	t, base := self.(*Text), len(m.stack)
	separator, most := splitArguments(a)
	m.scan(t.s)
	for end := len(t.s); ; most-- {
		var found int
		if separator != "" {
			found = strings.LastIndex(t.s[:end], separator)
		} else {
			if end = len(strings.TrimRightFunc(t.s[:end], IsSpace)); end == 0 {
				break
			}
			found = len(strings.TrimRightFunc(t.s[:end], func(r rune) bool { return !IsSpace(r) }))
		}
		if found < 0 || most == 0 {
			m.pushCut(t, 0, end)
			break
		}
		m.pushCut(t, found+len(separator), end)
		end = found
	}
	slices.Reverse(m.stack[base:])
	return m.popList(base)
}

func textSplitLines(m *Machine, self Value, a arguments) Value {
	return m.lines(self.(*Text), intOr(a.bind(0, "keepends")[0], 0) != 0)
}

const lineBreaks = "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029"

func (m *Machine) lines(t *Text, keepsEnds bool) *List {
	base := len(m.stack)
	m.scan(t.s)
	for start := 0; start < len(t.s); {
		end, next := len(t.s), len(t.s)
		if found := strings.IndexAny(t.s[start:], lineBreaks); found >= 0 {
			end = start + found
			_, size := utf8.DecodeRuneInString(t.s[end:])
			next = end + either(strings.HasPrefix(t.s[end:], "\r\n"), 2, size)
		}
		m.pushCut(t, start, either(keepsEnds, next, end))
		start = next
	}
	return m.popList(base)
}

func partitioning(isFromEnd bool) builtin {
	return func(m *Machine, self Value, a arguments) Value {
		t, separator := self.(*Text), wantText(a.bind(1, "")[0])
		if separator.s == "" {
			fail("%s cannot take an empty separator", a.callee)
		}
		m.scan(t.s)
		start := either(isFromEnd, strings.LastIndex, strings.Index)(t.s, separator.s)
		end := start + len(separator.s)
		if start < 0 {
			start = either(isFromEnd, 0, len(t.s))
			end = start
		}
		// Python gives the separator itself, so a plain text may have a safe part.
		middle := m.withSafety(m.cut(t, start, end), t.isSafe || separator.isSafe && end > start)
		return m.tuple(m.cut(t, 0, start), middle, m.cut(t, end, len(t.s)))
	}
}

func textJoin(m *Machine, self Value, a arguments) Value {
	separator, items := self.(*Text), m.itemsOf(a.bind(1, "")[0])
	texts := m.newList(kindList, len(items)).Items
	for i, item := range items {
		if separator.isSafe {
			item = m.escape(item)
		}
		texts[i] = wantText(item)
	}
	return m.withSafety(m.joinWith(separator, texts), separator.isSafe)
}

// joinWith takes any values, and prints them.
func (m *Machine) joinWith(separator *Text, items []Value) *Text {
	m.spend(len(items))
	start := m.begin()
	for i, item := range items {
		if i > 0 {
			m.write(separator)
		}
		m.print(item)
	}
	return m.end(start)
}

func textReplace(m *Machine, self Value, a arguments) Value {
	t, given := self.(*Text), a.bind(2, "", "", "")
	if t.isSafe {
		given[1] = m.escape(given[1])
	}
	return m.withSafety(m.replace(t, wantText(given[0]).s, wantText(given[1]), intOr(given[2], -1)), t.isSafe)
}

func (m *Machine) replace(t *Text, old string, replacement *Text, most int) *Text {
	m.scan(t.s)
	if !strings.Contains(t.s, old) {
		return t
	}
	start, done := m.begin(), 0
	for from := 0; most != 0 && from <= len(t.s); most-- {
		found := strings.Index(t.s[from:], old)
		if found < 0 {
			break
		}
		m.spend(1)
		m.writePart(t, done, from+found)
		m.write(replacement)
		done = from + found + len(old)
		from = done
		if old == "" {
			_, size := utf8.DecodeRuneInString(t.s[from:])
			from += max(size, 1)
		}
	}
	m.writePart(t, done, len(t.s))
	return m.end(start)
}
