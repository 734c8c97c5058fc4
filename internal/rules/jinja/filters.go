package jinja

import (
	"strings"
)

var filters builtins

func allFilters() builtins {
	length := plain(func(m *Machine, self Value) Value { return m.lengthOf(self) })
	escape := plain(func(m *Machine, self Value) Value { return m.escape(self) })
	return builtins{
		noun:  "filter",
		lacks: strings.Fields("filesizeformat groupby pprint random slice striptags urlencode urlize wordwrap xmlattr"),
		byName: map[string]builtin{
			"default": filterDefault,
			"d":       filterDefault,
			"length":  length,
			"count":   length,
			"attr":    filterAttribute,
			"tojson":  toJSON,

			"string":      plain(func(m *Machine, self Value) Value { return m.str(self) }),
			"safe":        plain(func(m *Machine, self Value) Value { return m.withSafety(m.str(self), true) }),
			"escape":      escape,
			"e":           escape,
			"forceescape": plain(func(m *Machine, self Value) Value { return m.escape(m.withSafety(m.str(self), false)) }),
			"lower":       respelling(lower),
			"upper":       respelling(upper),
			"capitalize":  respelling(capitalize),
			"title":       plain(filterTitle),
			"trim":        filterTrim,
			"replace":     filterReplace,
			"indent":      filterIndent,
			"center":      filterCenter,
			"truncate":    filterTruncate,
			"format":      filterFormat,
			"wordcount":   plain(filterWordCount),

			"int":   filterInt,
			"float": filterFloat,
			"abs":   plain(filterAbs),
			"round": filterRound,

			"list":       plain(filterList),
			"items":      plain(filterItems),
			"first":      plain(filterFirst),
			"last":       plain(filterLast),
			"reverse":    plain(filterReverse),
			"join":       filterJoin,
			"sum":        filterSum,
			"sort":       filterSort,
			"dictsort":   filterDictSort,
			"min":        extreme("<"),
			"max":        extreme(">"),
			"unique":     filterUnique,
			"batch":      filterBatch,
			"map":        filterMap,
			"select":     selecting(true, false),
			"reject":     selecting(false, false),
			"selectattr": selecting(true, true),
			"rejectattr": selecting(false, true),
		},
	}
}

func filterDefault(_ *Machine, self Value, a arguments) Value {
	given := a.bind(0, "default_value", "boolean")
	if isUndefined(self) || isTrue(given[1]) && !isTrue(self) {
		return either[Value](given[0] != nil, given[0], emptyText)
	}
	return self
}

func filterAttribute(m *Machine, self Value, a arguments) Value {
	name := wantText(a.bind(1, "name")[0]).s
	m.scan(name)
	if u, ok := self.(*undefined); ok {
		panic(u.failure())
	}
	if value := m.attributeOf(self, name); value != nil {
		return value
	}
	m.reserve(valueBytes)
	return &undefined{name: name}
}

func filterTitle(m *Machine, self Value) Value {
	return m.withSafety(m.changeCase(m.str(self), titleWords), false)
}

func filterTrim(m *Machine, self Value, a arguments) Value {
	return m.strip(m.str(self), a.bind(0, "chars")[0], true, true)
}

func filterReplace(m *Machine, self Value, a arguments) Value {
	given, most := a.bind(2, "old", "new", "count"), -1
	if isGiven(given[2]) {
		most = wantInt(given[2])
	}
	return m.withSafety(m.replace(m.str(self), m.str(given[0]).s, m.str(given[1]), most), false)
}

var newLine = Literal("\n")

func filterIndent(m *Machine, self Value, a arguments) Value {
	given, t := a.bind(0, "width", "first", "blank"), wantText(self)
	indention := m.indention(either[Value](given[0] != nil, given[0], 4))
	lines := m.lines(m.join([]Value{t, newLine}), false).Items
	start := m.begin()
	for i, line := range lines {
		if i > 0 {
			m.write(newLine)
		}
		if i == 0 && isTrue(given[1]) || i > 0 && (isTrue(line) || isTrue(given[2])) {
			m.write(indention)
		}
		m.print(line)
	}
	return m.withSafety(m.end(start), t.isSafe)
}

func filterCenter(m *Machine, self Value, a arguments) Value {
	t, width := m.str(self), intOr(a.bind(0, "width")[0], 80)
	start := m.begin()
	m.writePadded(t, width, 'c', " ")
	return m.withSafety(m.end(start), t.isSafe)
}

var ellipsis = Literal("...")

func filterTruncate(m *Machine, self Value, a arguments) Value {
	given := a.bind(0, "length", "killwords", "end", "leeway")
	length, end, leeway := intOr(given[0], 255), either[Value](given[2] != nil, given[2], ellipsis), 5
	if isGiven(given[3]) {
		leeway = wantInt(given[3])
	}
	if length < m.lengthOf(end) || leeway < 0 {
		fail("truncate takes a length that has room for its end, and no negative leeway")
	}
	if m.lengthOf(self)-leeway <= length {
		return self
	}
	t := wantText(self)
	size := offsetOf(t.s, length-m.lengthOf(end))
	if lastSpace := strings.LastIndexByte(t.s[:size], ' '); lastSpace >= 0 && !isTrue(given[1]) {
		size = lastSpace
	}
	return m.add(m.cut(t, 0, size), end)
}

func filterFormat(m *Machine, self Value, a arguments) Value {
	if len(a.names) == 0 {
		return m.percent(m.str(self), m.tuple(a.values...))
	}
	if len(a.positional()) > 0 {
		fail("format takes arguments with names or without, but not both")
	}
	return m.percent(m.str(self), m.dictOf(a))
}

func filterWordCount(m *Machine, self Value) Value {
	text, count := m.str(self).s, 0
	m.scan(text)
	for range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordCharacter(r) }) {
		count++
	}
	return count
}
