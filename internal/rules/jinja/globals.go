package jinja

import "math"

var builtinGlobals = map[string]Value{
	"range":           &function{name: "range", run: newRange},
	"dict":            &function{name: "dict", run: newDict},
	"namespace":       &function{name: "namespace", run: newNamespace},
	"cycler":          &function{name: "cycler", run: newCycler},
	"joiner":          &function{name: "joiner", run: newJoiner},
	"raise_exception": &function{name: "raise_exception", run: raise},
	"lipsum":          &function{name: "lipsum", run: func(*Machine, Value, arguments) Value { panic(lacking("lipsum")) }},
}

func raise(m *Machine, _ Value, a arguments) Value {
	panic(failure(`it says "%.500s"`, m.str(a.bind(1, "message")[0]).s))
}

// mostInRange is the sandbox's limit.
const mostInRange = 100_000

func newRange(m *Machine, _ Value, a arguments) Value {
	given := a.bind(1, "", "", "")
	start, stop, step := 0, wantInt(given[0]), intOr(given[2], 1)
	if given[1] != nil {
		start, stop = stop, wantInt(given[1])
	}
	if step == 0 {
		fail("the step of a range cannot be 0")
	}
	if min(start, stop) < math.MinInt/4 || max(start, stop) > math.MaxInt/4 {
		panic(tooLarge())
	}
	count := countSteps(start, stop, step)
	if count > mostInRange {
		fail("a range has more than %d numbers", mostInRange)
	}
	// Templates scan the rest of the messages for each message, so the usual range must cost nothing.
	if step == 1 && start >= 0 && start+count <= mostInRange {
		for len(m.numbers) < start+count {
			m.numbers = append(m.numbers, len(m.numbers))
		}
		m.reserve(valueBytes)
		return m.listOf(kindRange, m.numbers[start:start+count])
	}
	numbers := m.newList(kindRange, count)
	for i := range numbers.Items {
		numbers.Items[i] = start + i*step
	}
	return numbers
}

func newDict(m *Machine, _ Value, a arguments) Value { return m.inheritTurn(m.dictOf(a)) }

// dictOf is Python's dict.
func (m *Machine) dictOf(a arguments) *Dict {
	if len(a.positional()) > 1 {
		fail("%s takes at most one argument without a name", a.callee)
	}
	dict := m.newDict(len(a.names))
	for _, source := range a.positional() {
		switch original := source.(type) {
		case *undefined:
			panic(original.failure())
		case *Dict:
			source = m.viewOf(original, kindItems)
		}
		for _, item := range m.itemsOf(source) {
			pair := m.itemsOf(item)
			if len(pair) != 2 {
				fail("%s takes pairs", a.callee)
			}
			m.reserve(valueBytes)
			dict.set(m.hash(pair[0]), pair[0], pair[1])
		}
	}
	for i, name := range a.names {
		dict.Set(m.literal(name), a.named()[i])
	}
	return dict
}

func newNamespace(m *Machine, _ Value, a arguments) Value {
	attributes := m.dictOf(a)
	for name := range attributes.All() {
		checkAttribute(name.s)
	}
	return &namespace{attributes}
}

type cycler struct {
	items    *List
	position int
}

func newCycler(m *Machine, _ Value, a arguments) Value {
	if len(a.values) == 0 || len(a.names) > 0 {
		fail("cycler takes one or more items")
	}
	return &cycler{items: m.tuple(a.values...)}
}

func (c *cycler) attribute(m *Machine, name string) Value {
	switch name {
	case "items":
		return c.items
	case "pos":
		return c.position
	case "current":
		return c.items.Items[c.position]
	case "next":
		return m.bind(name, c, plain(func(*Machine, Value) Value {
			current := c.items.Items[c.position]
			c.position = (c.position + 1) % len(c.items.Items)
			return current
		}))
	case "reset":
		return m.bind(name, c, plain(func(*Machine, Value) Value {
			c.position = 0
			return none
		}))
	}
	return nil
}

var commaAndSpace = Literal(", ")

func newJoiner(m *Machine, _ Value, a arguments) Value {
	given := a.bind(0, "sep")[0]
	var next Value = emptyText
	return m.bind("joiner", nil, plain(func(*Machine, Value) Value {
		current := next
		next = either[Value](given != nil, given, commaAndSpace)
		return current
	}))
}
