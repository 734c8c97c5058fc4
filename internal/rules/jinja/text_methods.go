package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func allTextMethods() map[string]builtin {
	return map[string]builtin{
		"strip":        stripping(true, true),
		"lstrip":       stripping(true, false),
		"rstrip":       stripping(false, true),
		"startswith":   matching(strings.HasPrefix),
		"endswith":     matching(strings.HasSuffix),
		"removeprefix": removePrefix,
		"removesuffix": removeSuffix,
		"find":         finding(strings.Index, false),
		"rfind":        finding(strings.LastIndex, false),
		"index":        finding(strings.Index, true),
		"rindex":       finding(strings.LastIndex, true),
		"count":        textCount,
		"split":        textSplit,
		"rsplit":       textSplitFromEnd,
		"splitlines":   textSplitLines,
		"partition":    partitioning(false),
		"rpartition":   partitioning(true),
		"join":         textJoin,
		"replace":      textReplace,
		"format":       textFormat,
		"ljust":        justifying('<'),
		"rjust":        justifying('>'),
		"center":       justifying('c'),
		"zfill":        textFillWithZeros,
		"lower":        respelling(lower),
		"upper":        respelling(upper),
		"capitalize":   respelling(capitalize),
		"title":        respelling(title),
		"islower":      asking(isLower),
		"isupper":      asking(isUpper),
		"isascii":      asking(isASCII),
		"isspace":      askingEach(IsSpace),
		"isalpha":      askingEach(unicode.IsLetter),
		"isalnum":      askingEach(func(r rune) bool { return r != '_' && isWordCharacter(r) }),
		"isdecimal":    askingEach(unicode.IsDigit),
		"isdigit":      askingEach(isDigit),
	}
}

func asking(holds func(string) bool) builtin {
	return plain(func(m *Machine, self Value) Value {
		text := m.str(self).s
		m.scan(text)
		return holds(text)
	})
}

func askingEach(holds func(rune) bool) builtin {
	return asking(func(s string) bool { return s != "" && strings.TrimLeftFunc(s, holds) == "" })
}

func isDigit(r rune) bool {
	if unicode.Is(unicode.No, r) {
		// Python takes some of these for digits, by a property that Go has no table of.
		panic(lacking("isdigit of %q", r))
	}
	return unicode.IsDigit(r)
}

func stripping(left, right bool) builtin {
	return func(m *Machine, self Value, a arguments) Value {
		return m.strip(self.(*Text), a.bind(0, "")[0], left, right)
	}
}

func (m *Machine) strip(t *Text, characters Value, left, right bool) *Text {
	isStripped := IsSpace
	cost := 1
	if isGiven(characters) {
		set := wantText(characters).s
		cost += len(set) / bytesPerStep
		isStripped = func(r rune) bool {
			m.spend(cost)
			return strings.ContainsRune(set, r)
		}
	}
	start, end := 0, len(t.s)
	if left {
		start = end - len(strings.TrimLeftFunc(t.s, isStripped))
	}
	if right {
		end = start + len(strings.TrimRightFunc(t.s[start:], isStripped))
	}
	m.spend((len(t.s) - end + start) / bytesPerStep)
	return m.cut(t, start, end)
}

// window returns the part of a text between two optional indices, and the first of them. It is not ok if they cross.
func (m *Machine) window(t *Text, start, stop Value) (part string, first int, ok bool) {
	if start == nil {
		return t.s, 0, true
	}
	length := m.length(t)
	first, count := span(length, start, stop, 1)
	_, end := span(length, nil, stop, 1)
	if first > end || isGiven(start) && wantInt(start) > length {
		return "", 0, false
	}
	part = t.s[offsetOf(t.s, first):]
	return part[:offsetOf(part, count)], first, true
}

func matching(matches func(s, affix string) bool) builtin {
	return func(m *Machine, self Value, a arguments) Value {
		given := a.bind(1, "", "", "")
		part, _, ok := m.window(self.(*Text), given[1], given[2])
		affixes := given[:1]
		if tuple, isList := given[0].(*List); isList && tuple.kind == kindTuple {
			affixes = tuple.Items
		}
		for _, affix := range affixes {
			m.scan(wantText(affix).s)
			if ok && matches(part, wantText(affix).s) {
				return true
			}
		}
		return false
	}
}

func removePrefix(m *Machine, self Value, a arguments) Value {
	t, prefix := self.(*Text), wantText(a.bind(1, "")[0]).s
	m.scan(prefix)
	return m.cut(t, len(t.s)-len(strings.TrimPrefix(t.s, prefix)), len(t.s))
}

func removeSuffix(m *Machine, self Value, a arguments) Value {
	t, suffix := self.(*Text), wantText(a.bind(1, "")[0]).s
	m.scan(suffix)
	return m.cut(t, 0, len(strings.TrimSuffix(t.s, suffix)))
}

func finding(index func(s, part string) int, mustFind bool) builtin {
	return func(m *Machine, self Value, a arguments) Value {
		given := a.bind(1, "", "", "")
		part, first, ok := m.window(self.(*Text), given[1], given[2])
		m.scan(part)
		if offset := index(part, wantText(given[0]).s); ok && offset >= 0 {
			return first + utf8.RuneCountInString(part[:offset])
		}
		if mustFind {
			fail("%s does not find the string", a.callee)
		}
		return -1
	}
}

func textCount(m *Machine, self Value, a arguments) Value {
	given := a.bind(1, "", "", "")
	part, _, ok := m.window(self.(*Text), given[1], given[2])
	m.scan(part)
	return either(ok, strings.Count(part, wantText(given[0]).s), 0)
}

func justifying(alignment byte) builtin {
	return func(m *Machine, self Value, a arguments) Value {
		given := a.bind(1, "", "")
		t, fill := self.(*Text), oneSpace
		if given[1] != nil {
			fill = wantText(given[1])
		}
		if t.isSafe {
			fill = m.escape(fill)
		}
		if m.length(fill) != 1 {
			fail("%s fills with one character", a.callee)
		}
		start := m.begin()
		m.writePadded(t, wantInt(given[0]), alignment, fill.s)
		return m.withSafety(m.end(start), t.isSafe)
	}
}

// writePadded takes an alignment of format's, or c for that of the method center.
func (m *Machine) writePadded(t *Text, width int, alignment byte, fill string) {
	length := m.length(t)
	padding, before := max(width, length)-length, 0
	switch alignment {
	case '>':
		before = padding
	case '^':
		before = padding / 2
	case 'c':
		before = padding/2 + padding&width&1
	}
	m.writeTimes(fill, before)
	m.write(t)
	m.writeTimes(fill, padding-before)
}

func textFillWithZeros(m *Machine, self Value, a arguments) Value {
	t, width := self.(*Text), max(wantInt(a.bind(1, "")[0]), 0)
	signs := either(strings.HasPrefix(t.s, "-") || strings.HasPrefix(t.s, "+"), 1, 0)
	start := m.begin()
	m.writePart(t, 0, signs)
	m.writePadded(m.cut(t, signs, len(t.s)), width-signs, '>', "0")
	return m.withSafety(m.end(start), t.isSafe)
}
