package jinja

import "slices"

// The filters of this file return generators.

func filterItems(m *Machine, self Value) Value {
	return m.lazily(func() func() Value {
		switch self := self.(type) {
		case *undefined:
			return noItems
		case *Dict:
			return m.iterate(m.viewOf(self, kindItems)).step
		}
		panic(misuse("items takes a dict, not %s", self))
	})
}

// keeping gives those of the items for which a function holds.
func (m *Machine) keeping(items Value, holds func(Value) bool) (step func() Value) {
	all := m.iterate(items)
	return func() Value {
		for item := m.next(all); item != nil; item = m.next(all) {
			if holds(item) {
				return item
			}
		}
		return nil
	}
}

// applying takes arguments that start with the name of a filter or a test.
func (m *Machine) applying(all *builtins, a arguments) func(Value) Value {
	name, rest := a.values[0], a.from(1)
	var run builtin
	return func(item Value) Value {
		if run == nil {
			rest.callee = wantText(name).s
			run = all.find(rest.callee)
		}
		return run(m, item, rest)
	}
}

func selecting(wanted, byAttribute bool) builtin {
	return func(m *Machine, self Value, given arguments) Value {
		m.reserveTimes(len(given.values), itemBytes)
		a := given.from(0)
		return m.lazily(func() func() Value {
			if !isTrue(self) {
				return noItems
			}
			var attribute Value
			if byAttribute {
				if len(a.positional()) == 0 {
					fail("%s takes the name of an attribute", a.callee)
				}
				attribute, a.values = a.values[0], a.values[1:]
			}
			get, test := m.getter(attribute, nil), func(item Value) Value { return item }
			if len(a.positional()) > 0 {
				test = m.applying(&tests, a)
			}
			return m.keeping(self, func(item Value) bool { return isTrue(test(get(item))) == wanted })
		})
	}
}

func filterMap(m *Machine, self Value, given arguments) Value {
	m.reserveTimes(len(given.values), itemBytes)
	a := given.from(0)
	return m.lazily(func() func() Value {
		if !isTrue(self) {
			return noItems
		}
		var apply func(Value) Value
		if len(a.positional()) > 0 {
			apply = m.applying(&filters, a)
		} else {
			given := a.bind(1, "attribute", "default")
			apply = m.getter(given[0], given[1])
		}
		all := m.iterate(self)
		return func() Value {
			if item := m.next(all); item != nil {
				return apply(item)
			}
			return nil
		}
	})
}

func filterUnique(m *Machine, self Value, a arguments) Value {
	given := a.bind(0, "case_sensitive", "attribute")
	return m.lazily(func() func() Value {
		get, seen := m.sortKey(given[1], given[0]), map[string]bool{}
		return m.keeping(self, func(item Value) bool {
			hash := m.hash(get(item))
			if seen[hash] {
				return false
			}
			m.reserve(valueBytes)
			seen[hash] = true
			return true
		})
	})
}

func filterBatch(m *Machine, self Value, a arguments) Value {
	given := a.bind(1, "linecount", "fill_with")
	size := wantInt(given[0])
	if size < 1 {
		panic(lacking("a batch of %d", size))
	}
	return m.lazily(func() func() Value {
		all := m.iterate(self)
		ahead := m.next(all)
		return func() Value {
			var batch []Value
			for ; ahead != nil && len(batch) < size; ahead = m.next(all) {
				batch = m.push(batch, ahead)
			}
			if batch == nil {
				return nil
			}
			if isGiven(given[1]) {
				m.reserveTimes(size-len(batch), itemBytes)
				batch = append(batch, slices.Repeat(given[1:2], size-len(batch))...)
			}
			return m.listOf(kindList, batch)
		}
	})
}
