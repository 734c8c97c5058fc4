package jinja

import "slices"

type forStatement struct {
	items expression
	// outer lies around the scopes of the test, the body and the else.
	outer       *scope
	isRecursive bool

	test       expression
	testTarget target
	testCost   int

	scope  *scope
	target target
	loop   *symbol
	body   block

	otherwiseScope *scope
	otherwise      block
}

// A loop is the variable of that name. Like Jinja2's, it takes items from a generator no sooner than it must.
type loop struct {
	statement *forStatement
	// home is the frame that the statement stands in.
	home  *frame
	depth int
	index int
	// items has those that are known, and source gives the rest.
	items  []Value
	source *generator
	// last has the arguments of changed.
	last *List
}

func (s *forStatement) run(m *Machine) flow {
	if s.isRecursive {
		m.write(s.recurse(m, s.items.eval(m), m.frame, 0))
		return onward
	}
	return s.over(m, s.items.eval(m), m.frame, 0)
}

func (s *forStatement) recurse(m *Machine, items Value, home *frame, depth int) *Text {
	m.descend()
	caller := m.frame
	m.frame = m.newFrame(s.outer, home)
	start := m.begin()
	s.over(m, items, home, depth)
	m.frame = caller
	m.ascend()
	return m.end(start)
}

func (s *forStatement) over(m *Machine, items Value, home *frame, depth int) flow {
	m.reserve(valueBytes)
	l := m.loops.put(loop{statement: s, home: home, depth: depth})
	if s.test != nil {
		l.source = s.passing(m, m.iterate(items))
	} else if l.source, _ = items.(*generator); l.source == nil {
		l.items = m.itemsOf(items)
	}
	turn, outerItem := m.turn, m.item
	// As in Jinja2, the else runs unless some pass has reached the end of the body.
	hasFinished := false
	for i := 0; l.has(m, i); i++ {
		m.spend(1 + len(s.scope.entry)/tokensPerStep)
		l.index = i
		m.item, m.turn = l.items[i], turn
		if message, ok := m.item.(*Dict); ok && message.Turn != 0 {
			m.turn = message.Turn
		}
		s.target.assign(m, m.item)
		s.loop.assign(m, l)
		m.enterScope(s.scope)
		f := s.body.run(m)
		if f == breaking {
			break
		}
		hasFinished = hasFinished || f == onward
	}
	m.turn, m.item = turn, outerItem
	if hasFinished || s.otherwiseScope == nil {
		return onward
	}
	m.enterScope(s.otherwiseScope)
	return s.otherwise.run(m)
}

// passing gives the items that pass the loop's test.
func (s *forStatement) passing(m *Machine, all *generator) *generator {
	frame := m.frame
	return m.generate(func() Value {
		caller := m.frame
		m.frame = frame
		defer func() { m.frame = caller }()
		for item := m.next(all); item != nil; item = m.next(all) {
			if tuple, ok := s.testTarget.(tupleTarget); ok {
				item = m.tuple(m.itemsOf(item)...)
				tuple.assign(m, item)
			} else {
				s.testTarget.assign(m, item)
			}
			m.spend(s.testCost)
			if isTrue(s.test.eval(m)) {
				return item
			}
		}
		return nil
	})
}

func (l *loop) has(m *Machine, index int) bool {
	for index >= len(l.items) && l.source != nil {
		item := m.next(l.source)
		if item == nil {
			l.source = nil
			break
		}
		l.items = m.push(l.items, item)
	}
	return index < len(l.items)
}

func (l *loop) length(m *Machine) int {
	for l.has(m, len(l.items)) {
	}
	return len(l.items)
}

var (
	noPreviousItem = &undefined{cause: "the loop has no previous item"}
	noNextItem     = &undefined{cause: "the loop has no next item"}
)

func (l *loop) attribute(m *Machine, name string) Value {
	switch name {
	case "index0":
		return l.index
	case "index":
		return l.index + 1
	case "first":
		return l.index == 0
	case "last":
		return !l.has(m, l.index+1)
	case "length":
		return l.length(m)
	case "revindex":
		return l.length(m) - l.index
	case "revindex0":
		return l.length(m) - l.index - 1
	case "depth":
		return l.depth + 1
	case "depth0":
		return l.depth
	case "previtem":
		if l.index == 0 {
			return noPreviousItem
		}
		return l.items[l.index-1]
	case "nextitem":
		if !l.has(m, l.index+1) {
			return noNextItem
		}
		return l.items[l.index+1]
	case "cycle":
		return m.bind(name, l, loopCycle)
	case "changed":
		return m.bind(name, l, loopChanged)
	}
	return nil
}

func loopCycle(_ *Machine, self Value, a arguments) Value {
	if len(a.positional()) == 0 || len(a.names) > 0 {
		fail("cycle takes one or more items")
	}
	return a.values[self.(*loop).index%len(a.values)]
}

func loopChanged(m *Machine, self Value, a arguments) Value {
	if len(a.names) > 0 {
		fail("changed takes no named arguments")
	}
	l := self.(*loop)
	if l.last != nil && slices.EqualFunc(l.last.Items, a.values, m.equal) {
		return false
	}
	l.last = m.tuple(a.values...)
	return true
}

func (l *loop) call(m *Machine, a arguments) Value {
	if !l.statement.isRecursive {
		fail("only a recursive loop can be called")
	}
	return l.statement.recurse(m, a.bind(1, "iterable")[0], l.home, l.depth+1)
}
