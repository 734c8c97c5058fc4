package jinja

type expression interface {
	eval(m *Machine) Value
}

type constant struct{ value Value }

func (c constant) eval(*Machine) Value { return c.value }

// pushAll evaluates expressions onto the stack, which the caller cuts back.
func (m *Machine) pushAll(expressions []expression) []Value {
	base := len(m.stack)
	for _, e := range expressions {
		value := e.eval(m)
		m.stack = append(m.stack, value)
	}
	return m.stack[base:]
}

type sequenceDisplay struct {
	kind  listKind
	items []expression
}

// sequenceOf returns a constant if it can.
func sequenceOf(kind listKind, items []expression) expression {
	list := &List{kind: kind}
	for _, item := range items {
		c, ok := item.(constant)
		if !ok {
			return &sequenceDisplay{kind, items}
		}
		list.Items = append(list.Items, c.value)
	}
	return constant{list}
}

func (d *sequenceDisplay) eval(m *Machine) Value {
	list := m.newList(d.kind, len(d.items))
	for i, item := range d.items {
		list.Items[i] = item.eval(m)
	}
	return list
}

// A dictDisplay has keys and values in turn.
type dictDisplay []expression

func (d dictDisplay) eval(m *Machine) Value {
	dict := m.newDict(len(d) / 2)
	for i := 0; i < len(d); i += 2 {
		key := d[i].eval(m)
		dict.set(m.hash(key), key, d[i+1].eval(m))
	}
	return m.inheritTurn(dict)
}

type conditional struct{ test, then, otherwise expression }

func (c *conditional) eval(m *Machine) Value {
	if isTrue(c.test.eval(m)) {
		return c.then.eval(m)
	}
	return c.otherwise.eval(m)
}

type or struct{ left, right expression }

func (o *or) eval(m *Machine) Value {
	if left := o.left.eval(m); isTrue(left) {
		return left
	}
	return o.right.eval(m)
}

type and struct{ left, right expression }

func (a *and) eval(m *Machine) Value {
	if left := a.left.eval(m); !isTrue(left) {
		return left
	}
	return a.right.eval(m)
}

type not struct{ operand expression }

func (n *not) eval(m *Machine) Value { return !isTrue(n.operand.eval(m)) }

// A comparison is a chain, such as a < b <= c.
type comparison struct {
	first expression
	rest  []comparand
}

type comparand struct {
	holds   relation
	operand expression
}

func (c *comparison) eval(m *Machine) Value {
	left := c.first.eval(m)
	for _, next := range c.rest {
		right := next.operand.eval(m)
		if !next.holds(m, left, right) {
			return false
		}
		left = right
	}
	return true
}

// A sum is a chain of +.
type sum struct{ operands []expression }

func (s *sum) eval(m *Machine) Value {
	base := len(m.stack)
	total := m.addAll(m.pushAll(s.operands))
	m.stack = m.stack[:base]
	return total
}

// A concatenation is a chain of ~.
type concatenation struct{ operands []expression }

func (c *concatenation) eval(m *Machine) Value {
	base := len(m.stack)
	operands := m.pushAll(c.operands)
	for i, operand := range operands {
		operands[i] = m.str(operand)
	}
	text := m.join(operands)
	m.stack = m.stack[:base]
	return text
}

type arithmetic struct {
	operator    string
	left, right expression
}

func (a *arithmetic) eval(m *Machine) Value {
	return m.calculate(a.operator, a.left.eval(m), a.right.eval(m))
}

type sign struct {
	isMinus bool
	operand expression
}

func (s *sign) eval(m *Machine) Value {
	factor := 1
	if s.isMinus {
		factor = -1
	}
	operand := s.operand.eval(m)
	if !isNumber(operand) {
		panic(misuse("%s cannot have a sign", operand))
	}
	return m.calculate("*", factor, operand)
}
