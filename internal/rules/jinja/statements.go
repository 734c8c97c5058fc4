package jinja

type statement interface {
	run(m *Machine) flow
}

// A flow says how a statement ends. It is also the statement that ends so.
type flow uint8

const (
	onward flow = iota
	breaking
	continuing
)

func (f flow) run(*Machine) flow { return f }

type block []step

type step struct {
	statement
	line, cost int
}

func (b block) run(m *Machine) flow {
	for i := range b {
		s := &b[i]
		m.line = s.line
		m.spend(s.cost)
		if f := s.run(m); f != onward {
			return f
		}
	}
	return onward
}

// data is the text between tags.
type data string

func (d data) run(m *Machine) flow {
	m.writeLiteral(string(d))
	return onward
}

type printStatement struct{ value expression }

func (s *printStatement) run(m *Machine) flow {
	sum, ok := s.value.(*sum)
	if !ok {
		m.print(s.value.eval(m))
		return onward
	}
	// Most of a chat's text is sums, which need not be joined to be written.
	base := len(m.stack)
	if operands := m.pushAll(sum.operands); arePlainTexts(operands) {
		for _, operand := range operands {
			m.write(operand.(*Text))
		}
	} else {
		m.print(m.addAll(operands))
	}
	m.stack = m.stack[:base]
	return onward
}

type ifStatement struct {
	branches  []branch
	otherwise block
}

type branch struct {
	line int
	test expression
	body block
}

func (s *ifStatement) run(m *Machine) flow {
	for i := range s.branches {
		b := &s.branches[i]
		m.line = b.line
		if isTrue(b.test.eval(m)) {
			return b.body.run(m)
		}
	}
	return s.otherwise.run(m)
}

type setStatement struct {
	target target
	value  expression
}

func (s *setStatement) run(m *Machine) flow {
	s.target.assign(m, s.value.eval(m))
	return onward
}

// A capture is a body whose text goes through filters, which read it from a variable.
type capture struct {
	scope    *scope
	body     block
	text     *symbol
	filtered expression
}

// A captureBlock is a set block, or with no target a filter block.
type captureBlock struct {
	capture
	target target
}

func (b *captureBlock) run(m *Machine) flow {
	m.enterScope(b.scope)
	start := m.begin()
	f := b.body.run(m)
	b.text.assign(m, m.end(start))
	if f != onward {
		return f
	}
	if value := b.filtered.eval(m); b.target != nil {
		b.target.assign(m, value)
	} else {
		m.write(wantText(value))
	}
	return onward
}

type withBlock struct {
	scope   *scope
	targets []target
	values  []expression
	body    block
}

func (w *withBlock) run(m *Machine) flow {
	m.enterScope(w.scope)
	for i, target := range w.targets {
		target.assign(m, w.values[i].eval(m))
	}
	return w.body.run(m)
}
