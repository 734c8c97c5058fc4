package jinja

import (
	"slices"
	"unicode/utf8"
)

// An attribute is x.name, or x["name"]. They differ only in whether a dict's key or its method comes first.
type attribute struct {
	object expression
	undefined
	isItemFirst bool
	// isDictMethod says that dicts have an attribute of the name.
	isDictMethod bool
}

func newAttribute(object expression, name string, isItemFirst bool) *attribute {
	isDictMethod := dictMethods[name] != nil || slices.Contains(dictChanges, name)
	return &attribute{object, undefined{name: name}, isItemFirst, isDictMethod}
}

func (a *attribute) eval(m *Machine) Value { return a.of(m, a.object.eval(m)) }

func (a *attribute) of(m *Machine, object Value) Value {
	if dict, ok := object.(*Dict); ok {
		if a.isItemFirst || !a.isDictMethod {
			if value := dict.Get(a.name); value != nil {
				return value
			}
		}
		if !a.isDictMethod {
			return &a.undefined
		}
	}
	if u, ok := object.(*undefined); ok {
		panic(u.failure())
	}
	if value := m.attributeOf(object, a.name); value != nil {
		return value
	}
	return &a.undefined
}

type item struct{ object, key expression }

func (e *item) eval(m *Machine) Value {
	object, key := e.object.eval(m), e.key.eval(m)
	value := m.itemOf(object, key)
	// A loop over numbers works on the message that has its number.
	if message, ok := value.(*Dict); ok && message.Turn != 0 {
		if index, ok := key.(int); ok && m.item == Value(index) {
			if _, isConstant := e.key.(constant); !isConstant {
				m.turn = message.Turn
			}
		}
	}
	return value
}

var noSuchItem = &undefined{cause: "there is no item with that index or key"}

// itemOf is object[key].
func (m *Machine) itemOf(object, key Value) Value {
	index, isIndex := asInt(key)
	switch object := object.(type) {
	case *undefined:
		panic(object.failure())
	case *Dict:
		if hash, ok := m.tryHash(key); ok {
			if value := object.Get(hash); value != nil {
				return value
			}
		}
	case *List:
		if index < 0 {
			index += len(object.Items)
		}
		if isIndex && !object.isView() && index >= 0 && index < len(object.Items) {
			return object.Items[index]
		}
	case *Text:
		if isIndex {
			return m.characterAt(object, index)
		}
	}
	name, ok := key.(*Text)
	if !ok {
		return noSuchItem
	}
	m.scan(name.s)
	if value := m.attributeOf(object, name.s); value != nil {
		return value
	}
	m.reserve(valueBytes)
	return &undefined{name: name.s}
}

func (m *Machine) characterAt(t *Text, index int) Value {
	if index < 0 {
		index += m.length(t)
	}
	if index < 0 {
		return noSuchItem
	}
	start := offsetOf(t.s, index)
	m.scan(t.s[:start])
	if start == len(t.s) {
		return noSuchItem
	}
	_, size := utf8.DecodeRuneInString(t.s[start:])
	return m.cut(t, start, start+size)
}

type slice struct{ object, start, stop, step expression }

func (s *slice) eval(m *Machine) Value {
	object := s.object.eval(m)
	return m.sliceOf(object, s.start.eval(m), s.stop.eval(m), s.step.eval(m))
}

func (m *Machine) sliceOf(object, start, stop, stride Value) Value {
	step := 1
	if isGiven(stride) {
		step = wantInt(stride)
	}
	if step == 0 {
		fail("the step of a slice cannot be 0")
	}
	switch object := object.(type) {
	case *Text:
		if step != 1 {
			return m.withSafety(m.joinWith(emptyText, m.pick(m.characters(object), start, stop, step)), object.isSafe)
		}
		first, count := span(m.length(object), start, stop, 1)
		offset := offsetOf(object.s, first)
		return m.cut(object, offset, offset+offsetOf(object.s[offset:], count))
	case *List:
		if !object.isView() {
			m.reserve(valueBytes)
			part := m.listOf(object.kind, m.pick(object.Items, start, stop, step))
			part.field = object.field
			return part
		}
	}
	panic(misuse("%s cannot be sliced", object))
}

func (m *Machine) pick(items []Value, start, stop Value, step int) []Value {
	first, count := span(len(items), start, stop, step)
	if step == 1 {
		return items[first : first+count]
	}
	picked := m.newList(kindList, count).Items
	for i := range picked {
		picked[i] = items[first+i*step]
	}
	return picked
}

// span returns the first index of a slice, and how many it has.
func span(length int, start, stop Value, step int) (first, count int) {
	low, high := 0, length
	if step < 0 {
		low, high = -1, length-1
	}
	clamp := func(bound Value, otherwise int) int {
		if !isGiven(bound) {
			return otherwise
		}
		index := wantInt(bound)
		if index < 0 {
			index += length
		}
		return min(max(index, low), high)
	}
	if step < 0 {
		first = clamp(start, high)
		return first, countSteps(first, clamp(stop, low), step)
	}
	first = clamp(start, low)
	return first, countSteps(first, clamp(stop, high), step)
}

// countSteps is the length of a range whose bounds are less than the largest int apart.
func countSteps(start, stop, step int) int {
	switch {
	case step > 0 && start < stop:
		return (stop-start-1)/step + 1
	case step < 0 && start > stop:
		return (stop-start+1)/step + 1
	}
	return 0
}
