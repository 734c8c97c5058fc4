package jinja

// A generator makes its items on demand. As in Python, it gives them only once, has no length, and is always true.
type generator struct {
	// step returns nil at the end.
	step      func() Value
	isRunning bool
}

func (m *Machine) generate(step func() Value) *generator {
	m.reserve(2 * valueBytes)
	return &generator{step: step}
}

// lazily puts off all work, and so all errors, until the first item is wanted.
func (m *Machine) lazily(start func() (step func() Value)) *generator {
	var step func() Value
	return m.generate(func() Value {
		if step == nil {
			step = start()
		}
		return step()
	})
}

func noItems() Value { return nil }

// next returns nil at the end.
func (m *Machine) next(g *generator) Value {
	if g.isRunning {
		fail("a generator asks for its own next item")
	}
	m.descend()
	g.isRunning = true
	item := g.step()
	g.isRunning = false
	m.ascend()
	if item == nil {
		g.step = noItems
	}
	return item
}

// iterate is Python's iter.
func (m *Machine) iterate(v Value) *generator {
	if g, ok := v.(*generator); ok {
		return g
	}
	items := m.itemsOf(v)
	return m.generate(func() Value {
		if len(items) == 0 {
			return nil
		}
		first := items[0]
		items = items[1:]
		return first
	})
}

// itemsOf returns all that a loop would go over. The caller must not change it.
func (m *Machine) itemsOf(v Value) []Value {
	switch v := v.(type) {
	case *List:
		return v.Items
	case *Dict:
		return m.viewOf(v, kindKeys).Items
	case *Text:
		return m.characters(v)
	case *undefined:
		return nil
	case *generator:
		var items []Value
		for item := m.next(v); item != nil; item = m.next(v) {
			items = m.push(items, item)
		}
		return items
	case *loop:
		panic(lacking("going over the variable loop"))
	}
	panic(misuse("%s has no items to go over", v))
}

// lengthOf is Python's len.
func (m *Machine) lengthOf(v Value) int {
	switch v := v.(type) {
	case *List:
		return len(v.Items)
	case *Dict:
		return len(v.entries)
	case *Text:
		return m.length(v)
	case *undefined:
		return 0
	case *loop:
		return v.length(m)
	}
	panic(misuse("%s has no length", v))
}
