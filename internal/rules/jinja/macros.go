package jinja

import "slices"

// A macroDefinition evaluates to a macro.
type macroDefinition struct {
	name       string
	scope      *scope
	parameters []parameter
	// cost is that of the parameters, in steps.
	cost int
	// These are nil unless the body reads them.
	caller, varargs, kwargs *symbol
	body                    block
}

type parameter struct {
	*symbol
	otherwise expression
}

type macro struct {
	*macroDefinition
	home *frame
}

func (d *macroDefinition) eval(m *Machine) Value {
	m.reserve(itemBytes)
	return &macro{d, m.frame}
}

func (c *macro) call(m *Machine, a arguments) Value {
	m.descend()
	m.spend(c.cost * (1 + len(a.names)))
	caller, turn, line := m.frame, m.turn, m.line
	m.frame = m.newFrame(c.scope, c.home)
	c.bindPositional(m, a.positional())
	c.bindNamed(m, a)
	m.enterScope(c.scope)
	for _, p := range c.parameters {
		if m.frame.slots[p.slot] == nil && p.otherwise != nil {
			p.assign(m, p.otherwise.eval(m))
		}
		if message, ok := m.frame.slots[p.slot].(*Dict); ok && m.turn == 0 {
			m.turn = message.Turn
		}
	}
	start := m.begin()
	c.body.run(m)
	m.frame, m.turn, m.line = caller, turn, line
	m.ascend()
	return m.end(start)
}

func (c *macro) bindPositional(m *Machine, values []Value) {
	count := min(len(values), len(c.parameters))
	for i, value := range values[:count] {
		c.parameters[i].assign(m, value)
	}
	if c.varargs != nil {
		c.varargs.assign(m, m.tuple(values[count:]...))
	} else if len(values) > count {
		fail("the macro %s takes at most %d arguments", c.name, count)
	}
}

func (c *macro) bindNamed(m *Machine, a arguments) {
	var rest *Dict
	if c.kwargs != nil {
		rest = m.newDict(len(a.names))
		c.kwargs.assign(m, rest)
	}
	open := c.parameters[min(len(a.positional()), len(c.parameters)):]
	for i, name := range a.names {
		value := a.named()[i]
		switch j := slices.IndexFunc(open, func(p parameter) bool { return p.name == name }); {
		case j >= 0:
			open[j].assign(m, value)
		case name == "caller" && c.caller != nil:
			if !isNone(value) {
				c.caller.assign(m, value)
			}
		case rest != nil:
			rest.Set(m.literal(name), value)
		default:
			fail("the macro %s takes no argument %s, or has it twice", c.name, name)
		}
	}
}

func (c *macro) attribute(name string) Value {
	switch name {
	case "name", "arguments", "catch_kwargs", "catch_varargs", "caller", "explicit_caller":
		panic(lacking("the attribute %s of a macro", name))
	}
	return nil
}
