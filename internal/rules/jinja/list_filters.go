package jinja

import (
	"slices"
	"strings"
)

// getter returns what takes an attribute from an item. The attribute is a key, or a path such as "function.name", or not given.
func (m *Machine) getter(attribute, otherwise Value) func(Value) Value {
	var keys []Value
	if path, ok := attribute.(*Text); ok {
		for name := range strings.SplitSeq(path.s, ".") {
			if name != "" && strings.Trim(name, "0123456789") == "" {
				keys = m.push(keys, ParseInt([]byte(name)))
			} else {
				keys = m.push(keys, m.literal(name))
			}
		}
	} else if isGiven(attribute) {
		keys = []Value{attribute}
	}
	return func(item Value) Value {
		m.spend(1 + len(keys))
		for _, key := range keys {
			if item = m.itemOf(item, key); isUndefined(item) && isGiven(otherwise) {
				item = otherwise
			}
		}
		return item
	}
}

// sortKey is a getter that may also put a text in lower case.
func (m *Machine) sortKey(attribute, isCaseSensitive Value) func(Value) Value {
	get := m.getter(attribute, nil)
	return func(item Value) Value {
		key := get(item)
		if text, ok := key.(*Text); ok && !isTrue(isCaseSensitive) {
			return m.changeCase(text, lower)
		}
		return key
	}
}

func (m *Machine) attributesOf(items, attribute Value) []Value {
	all := m.itemsOf(items)
	if !isGiven(attribute) {
		return all
	}
	get, attributes := m.getter(attribute, nil), m.newList(kindList, len(all)).Items
	for i, item := range all {
		attributes[i] = get(item)
	}
	return attributes
}

func filterList(m *Machine, self Value) Value {
	m.reserve(valueBytes)
	list := m.listOf(kindList, m.itemsOf(self))
	if original, ok := self.(*List); ok {
		list.field = original.field
	}
	return list
}

var emptySequence = &undefined{cause: "the sequence is empty"}

func filterFirst(m *Machine, self Value) Value {
	if text, ok := self.(*Text); ok {
		self = m.cut(text, 0, offsetOf(text.s, 1))
	}
	if item := m.next(m.iterate(self)); item != nil {
		return item
	}
	return emptySequence
}

func filterLast(m *Machine, self Value) Value {
	switch self := self.(type) {
	case *generator:
		fail("last cannot take a generator")
	case *Text:
		return m.characterAt(self, -1)
	}
	if items := m.itemsOf(self); len(items) > 0 {
		return items[len(items)-1]
	}
	return emptySequence
}

func filterReverse(m *Machine, self Value) Value {
	if text, ok := self.(*Text); ok {
		return m.sliceOf(text, none, none, -1)
	}
	reversed := m.listOf(kindList, m.pick(m.itemsOf(self), none, none, -1))
	if _, ok := self.(*generator); ok {
		return reversed
	}
	return m.iterate(reversed)
}

func filterJoin(m *Machine, self Value, a arguments) Value {
	given, separator := a.bind(0, "d", "attribute"), emptyText
	if given[0] != nil {
		separator = m.str(given[0])
	}
	return m.joinWith(separator, m.attributesOf(self, given[1]))
}

func filterSum(m *Machine, self Value, a arguments) Value {
	given := a.bind(0, "attribute", "start")
	total := either[Value](given[1] != nil, given[1], 0)
	if _, ok := total.(*Text); ok {
		fail("sum cannot add strings")
	}
	for _, item := range m.attributesOf(self, given[0]) {
		m.spend(1)
		total = m.add(total, item)
	}
	return total
}

func filterSort(m *Machine, self Value, a arguments) Value {
	given := a.bind(0, "reverse", "case_sensitive", "attribute")
	var getters []func(Value) Value
	if names, ok := given[2].(*Text); ok {
		for name := range strings.SplitSeq(names.s, ",") {
			getters = append(getters, m.sortKey(m.literal(name), given[1]))
		}
	} else {
		getters = append(getters, m.sortKey(given[2], given[1]))
	}
	key := func(item Value) Value {
		keys := m.newList(kindList, len(getters))
		for i, get := range getters {
			keys.Items[i] = get(item)
		}
		return keys
	}
	return m.sorted(m.itemsOf(self), key, intOr(given[0], 0) != 0)
}

func filterDictSort(m *Machine, self Value, a arguments) Value {
	given, index := a.bind(0, "case_sensitive", "by", "reverse"), 0
	if given[1] != nil {
		if index = slices.Index([]string{"key", "value"}, wantText(given[1]).s); index < 0 {
			fail("dictsort sorts by key or by value")
		}
	}
	dict, ok := self.(*Dict)
	if !ok {
		panic(misuse("dictsort takes a dict, not %s", self))
	}
	return m.sorted(m.viewOf(dict, kindItems).Items, m.sortKey(index, given[0]), intOr(given[2], 0) != 0)
}

func extreme(operator string) builtin {
	return func(m *Machine, self Value, a arguments) Value {
		given := a.bind(0, "case_sensitive", "attribute")
		get := m.sortKey(given[1], given[0])
		var best, bestKey Value = emptySequence, nil
		for _, item := range m.itemsOf(self) {
			if key := get(item); bestKey == nil || relations[operator](m, key, bestKey) {
				best, bestKey = item, key
			}
		}
		return best
	}
}
