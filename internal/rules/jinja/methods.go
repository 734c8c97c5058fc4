package jinja

import (
	"slices"
	"strings"
)

// The sandbox hides the methods that change a dict or a list.
var (
	dictChanges = strings.Fields("clear pop popitem setdefault update")
	listChanges = strings.Fields("append clear extend insert pop remove reverse sort")
)

// These attributes exist in Python, so a template that names one must not get something undefined.
var (
	lackedTextMethods = strings.Fields("casefold encode expandtabs format_map isidentifier isnumeric isprintable istitle " +
		"maketrans swapcase translate")
	lackedSafeMethods = strings.Fields("escape striptags unescape")
	lackedOfIntegers  = strings.Fields("as_integer_ratio bit_count bit_length conjugate denominator from_bytes " +
		"imag numerator real to_bytes")
	lackedOfFloats    = strings.Fields("as_integer_ratio conjugate fromhex hex imag is_integer real")
	lackedOfGenerator = strings.Fields("close gi_running gi_suspended gi_yieldfrom send throw")
)

var dictMethods, textMethods map[string]builtin

// The tables are filled here, since what is in them leads back to them.
func init() {
	dictMethods = map[string]builtin{
		"get":      dictGet,
		"items":    plain(func(m *Machine, self Value) Value { return m.viewOf(self.(*Dict), kindItems) }),
		"keys":     plain(func(m *Machine, self Value) Value { return m.viewOf(self.(*Dict), kindKeys) }),
		"values":   plain(func(m *Machine, self Value) Value { return m.viewOf(self.(*Dict), kindValues) }),
		"copy":     plain(func(_ *Machine, self Value) Value { return self }),
		"fromkeys": dictFromKeys,
	}
	textMethods = allTextMethods()
	filters = allFilters()
	tests = allTests()
}

// attributeOf returns nil if Python's object has no such attribute.
func (m *Machine) attributeOf(object Value, name string) Value {
	var method builtin
	var changes, lacked []string
	switch object := object.(type) {
	case *namespace:
		return object.attributes.Get(name)
	case *loop:
		return object.attribute(m, name)
	case *cycler:
		return object.attribute(m, name)
	case *macro:
		return object.attribute(name)
	case *Dict:
		method, changes = dictMethods[name], dictChanges
	case *Text:
		if slices.Contains(lackedTextMethods, name) || object.isSafe && slices.Contains(lackedSafeMethods, name) {
			return m.bind(name, object, lackedMethod)
		}
		method = textMethods[name]
	case *List:
		method, changes, lacked = listAttributes(object, name)
	case bool, int, BigInt:
		lacked = lackedOfIntegers
	case float64:
		lacked = lackedOfFloats
	case *generator:
		lacked = lackedOfGenerator
	case *function:
		if object.name == "dict" && name == "fromkeys" {
			method = dictFromKeys
		}
	}
	switch {
	case method != nil:
		return m.bind(name, object, method)
	case slices.Contains(changes, name):
		m.reserve(2 * valueBytes)
		return &undefined{cause: "a template cannot change " + typeName(object) + ", as " + name + " would"}
	case slices.Contains(lacked, name):
		panic(lacking("the attribute %q of %s", name, typeName(object)))
	}
	return nil
}

func lackedMethod(_ *Machine, _ Value, a arguments) Value { panic(lacking("the method %q", a.callee)) }

func listAttributes(list *List, name string) (method builtin, changes, lacked []string) {
	switch {
	case list.isView():
		return nil, nil, []string{"isdisjoint", "mapping"}
	case name == "count":
		return listCount, nil, nil
	case name == "index":
		return listIndex, nil, nil
	case list.kind == kindRange:
		return nil, nil, []string{"start", "stop", "step"}
	case list.kind == kindTuple:
		return nil, nil, nil
	case name == "copy":
		return dictMethods[name], nil, nil
	}
	return nil, listChanges, nil
}

func listCount(m *Machine, self Value, a arguments) Value {
	wanted, count := a.bind(1, "")[0], 0
	for _, item := range self.(*List).Items {
		m.spend(1)
		if m.equal(item, wanted) {
			count++
		}
	}
	return count
}

func listIndex(m *Machine, self Value, a arguments) Value {
	given := a.bind(1, "", "", "")
	items := self.(*List).Items
	first, count := span(len(items), intOr(given[1], 0), intOr(given[2], len(items)), 1)
	index := m.indexOf(items[first:first+count], given[0])
	if index < 0 {
		fail("index does not find the item")
	}
	return first + index
}

func dictGet(m *Machine, self Value, a arguments) Value {
	given := a.bind(1, "", "")
	if value := self.(*Dict).Get(m.hash(given[0])); value != nil {
		return value
	}
	return either(given[1] != nil, given[1], none)
}

func dictFromKeys(m *Machine, _ Value, a arguments) Value {
	given := a.bind(1, "", "")
	keys := m.itemsOf(given[0])
	dict := m.newDict(len(keys))
	for _, key := range keys {
		dict.set(m.hash(key), key, either(given[1] != nil, given[1], none))
	}
	return dict
}
