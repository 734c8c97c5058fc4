package jinja

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
)

type relation func(m *Machine, a, b Value) bool

var relations = map[string]relation{
	"==":     (*Machine).equal,
	"!=":     func(m *Machine, a, b Value) bool { return !m.equal(a, b) },
	"<":      func(m *Machine, a, b Value) bool { return m.order(a, b) == less },
	">":      func(m *Machine, a, b Value) bool { return m.order(b, a) == less },
	"<=":     func(m *Machine, a, b Value) bool { return m.order(a, b) <= same },
	">=":     func(m *Machine, a, b Value) bool { return m.order(b, a) <= same },
	"in":     func(m *Machine, a, b Value) bool { return m.contains(b, a) },
	"not in": func(m *Machine, a, b Value) bool { return !m.contains(b, a) },
}

// These are the results of order, beside 1 for more.
const (
	less      = -1
	same      = 0
	unordered = 2
)

// equal is Python's ==.
func (m *Machine) equal(a, b Value) bool {
	switch a := a.(type) {
	case *Text:
		other, ok := b.(*Text)
		if !ok || len(a.s) != len(other.s) {
			return false
		}
		m.spend(len(a.s) / bytesPerStep)
		return a.s == other.s
	case bool, int, float64, BigInt:
		return isNumber(b) && m.orderNumbers(a, b) == same
	case Null:
		return isNone(b)
	case *undefined:
		return isUndefined(b)
	case *List:
		other, ok := b.(*List)
		return ok && m.equalLists(a, other)
	case *Dict:
		other, ok := b.(*Dict)
		return ok && m.equalDicts(a, other)
	case *function:
		if _, ok := b.(*function); ok {
			panic(lacking("comparing functions"))
		}
	}
	return a == b
}

func (m *Machine) equalLists(a, b *List) bool {
	if a.isView() && b.isView() && (a.kind != b.kind || a.kind == kindValues) {
		panic(lacking("comparing %s with %s", typeName(a), typeName(b)))
	}
	if a.kind != b.kind || len(a.Items) != len(b.Items) {
		return false
	}
	m.descend()
	defer m.ascend()
	for i, item := range a.Items {
		m.spend(1)
		if a.isView() && !m.contains(b, item) || !a.isView() && !m.equal(item, b.Items[i]) {
			return false
		}
	}
	return true
}

func (m *Machine) equalDicts(a, b *Dict) bool {
	if a == b || len(a.entries) != len(b.entries) {
		return a == b
	}
	m.descend()
	defer m.ascend()
	for _, e := range a.entries {
		m.scan(e.hash)
		if other := b.Get(e.hash); other == nil || !m.equal(e.value, other) {
			return false
		}
	}
	return true
}

// order fails where Python's < does.
func (m *Machine) order(a, b Value) int {
	switch a := a.(type) {
	case bool, int, float64, BigInt:
		if isNumber(b) {
			return m.orderNumbers(a, b)
		}
	case *Text:
		if other, ok := b.(*Text); ok {
			m.scan(a.s)
			return strings.Compare(a.s, other.s)
		}
	case *List:
		if other, ok := b.(*List); ok && a.kind == other.kind && a.kind <= kindTuple {
			return m.orderItems(a.Items, other.Items)
		}
	}
	panic(misuse("%s and %s have no order", a, b))
}

func (m *Machine) orderItems(a, b []Value) int {
	m.descend()
	defer m.ascend()
	for i := range min(len(a), len(b)) {
		m.spend(1)
		if !m.equal(a[i], b[i]) {
			return m.order(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

func (m *Machine) orderNumbers(a, b Value) int {
	if x, ok := asInt(a); ok {
		if y, ok := asInt(b); ok {
			return cmp.Compare(x, y)
		}
	}
	x, y := m.exactly(a), m.exactly(b)
	if x == nil || y == nil {
		return unordered
	}
	return x.Cmp(y)
}

// exactly returns nil for nan.
func (m *Machine) exactly(number Value) *big.Float {
	switch number := number.(type) {
	case float64:
		if math.IsNaN(number) {
			return nil
		}
		return big.NewFloat(number)
	case BigInt:
		if len(number) > mostDigits {
			fail("a number has more than %d digits", mostDigits)
		}
		m.spend(len(number))
		n, _ := new(big.Int).SetString(string(number), 10) // it has only digits
		return new(big.Float).SetInt(n)
	}
	return new(big.Float).SetInt64(int64(wantInt(number)))
}

// contains is Python's in.
func (m *Machine) contains(container, item Value) bool {
	switch container := container.(type) {
	case *Text:
		m.scan(container.s)
		return strings.Contains(container.s, wantText(item).s)
	case *Dict:
		return container.Get(m.hash(item)) != nil
	case *generator:
		for next := m.next(container); next != nil; next = m.next(container) {
			if m.equal(next, item) {
				return true
			}
		}
		return false
	case *List:
		if container.kind == kindKeys {
			m.hash(item)
		}
		if pair, ok := item.(*List); ok && container.kind == kindItems && pair.kind == kindTuple && len(pair.Items) == 2 {
			m.hash(pair.Items[0])
		}
	}
	return m.indexOf(m.itemsOf(container), item) >= 0
}

func (m *Machine) indexOf(items []Value, item Value) int {
	return slices.IndexFunc(items, func(other Value) bool {
		m.spend(1)
		return m.equal(other, item)
	})
}

// sorted is Python's, which is stable in either direction.
func (m *Machine) sorted(items []Value, key func(Value) Value, isReversed bool) *List {
	type keyed struct{ key, item Value }
	m.reserveTimes(len(items), 2*itemBytes)
	all := make([]keyed, len(items))
	for i, item := range items {
		all[i] = keyed{key(item), item}
	}
	slices.SortStableFunc(all, func(a, b keyed) int {
		m.spend(1)
		if isReversed {
			a, b = b, a
		}
		order := m.order(a.key, b.key)
		if order == unordered {
			panic(lacking("sorting nan"))
		}
		return order
	})
	list := m.newList(kindList, len(all))
	for i := range all {
		list.Items[i] = all[i].item
	}
	return list
}
