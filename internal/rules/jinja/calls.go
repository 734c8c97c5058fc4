package jinja

import "slices"

// An argumentList is what stands between the parentheses of a call.
type argumentList struct {
	// values has those without names, and then one for each of the names.
	values []expression
	names  []string
	// spread and spreadNamed are those with * and **.
	spread, spreadNamed expression
}

// arguments are an evaluated argumentList. The values are valid only during the call.
type arguments struct {
	callee string
	values []Value
	names  []string
}

func (a arguments) positional() []Value { return a.values[:len(a.values)-len(a.names)] }

func (a arguments) named() []Value { return a.values[len(a.values)-len(a.names):] }

// from returns a lasting copy, without the first so many values.
func (a arguments) from(first int) arguments {
	a.values = slices.Clone(a.values[first:])
	return a
}

// bind puts the arguments in the order of the parameters, with nil for one that is not given.
// The first so many are required. One whose name is empty cannot be given by name.
func (a arguments) bind(required int, parameters ...string) (bound [4]Value) {
	if len(a.positional()) > len(parameters) {
		fail("%s takes at most %d arguments", a.callee, len(parameters))
	}
	copy(bound[:], a.positional())
	for i, name := range a.names {
		j := slices.Index(parameters, name)
		if j < 0 || name == "" || bound[j] != nil {
			fail("%s takes no argument %s, or has it twice", a.callee, name)
		}
		bound[j] = a.named()[i]
	}
	for _, value := range bound[:required] {
		if value == nil {
			fail("%s takes at least %d arguments", a.callee, required)
		}
	}
	return bound
}

func (a arguments) wantNone() {
	if len(a.values) > 0 {
		fail("%s takes no arguments", a.callee)
	}
}

// push evaluates the list onto the stack, which the caller cuts back.
func (l *argumentList) push(m *Machine, callee string) arguments {
	a := arguments{callee, m.pushAll(l.values), l.names}
	if l.spread != nil {
		spread := m.itemsOf(l.spread.eval(m))
		m.reserveTimes(len(spread), itemBytes)
		a.values = slices.Concat(a.positional(), spread, a.named())
	}
	if l.spreadNamed == nil {
		return a
	}
	value := l.spreadNamed.eval(m)
	dict, ok := value.(*Dict)
	if !ok {
		panic(misuse("want a dict after **, got %s", value))
	}
	a.values, a.names = slices.Clone(a.values), slices.Clone(a.names)
	for _, e := range dict.entries {
		name := wantText(e.key).s
		if slices.Contains(l.names, name) {
			fail("the argument %s is there twice", name)
		}
		a.values, a.names = m.push(a.values, e.value), append(a.names, name)
	}
	return a
}

// A builtin is a filter, a test or a method, with its operand as self; or a function, with none.
type builtin func(m *Machine, self Value, a arguments) Value

// plain makes a builtin that takes no arguments.
func plain(run func(m *Machine, self Value) Value) builtin {
	return func(m *Machine, self Value, a arguments) Value {
		a.wantNone()
		return run(m, self)
	}
}

func (m *Machine) bind(name string, self Value, run builtin) *function {
	m.reserve(valueBytes)
	return &function{name, self, run}
}

func (m *Machine) invoke(name string, run builtin, self Value, list *argumentList) Value {
	base := len(m.stack)
	result := run(m, self, list.push(m, name))
	m.stack = m.stack[:base]
	return result
}

type call struct {
	callee    expression
	arguments argumentList
}

func (c *call) eval(m *Machine) Value { return c.apply(m, c.callee.eval(m)) }

func (c *call) apply(m *Machine, callee Value) Value {
	switch callee := callee.(type) {
	case *function:
		return m.invoke(callee.name, callee.run, callee.self, &c.arguments)
	case *macro:
		return m.invoke(callee.name, callMacro, callee, &c.arguments)
	case *loop:
		return m.invoke("loop", callLoop, callee, &c.arguments)
	}
	panic(misuse("%s cannot be called", callee))
}

func callMacro(m *Machine, self Value, a arguments) Value { return self.(*macro).call(m, a) }

func callLoop(m *Machine, self Value, a arguments) Value { return self.(*loop).call(m, a) }

// A methodCall is a call that has looked up its name among the methods of texts and dicts.
type methodCall struct {
	call
	attribute      *attribute
	ofText, ofDict builtin
}

func (c *methodCall) eval(m *Machine) Value {
	self := c.attribute.object.eval(m)
	var method builtin
	switch self.(type) {
	case *Text:
		method = c.ofText
	case *Dict:
		method = c.ofDict
	}
	if method == nil {
		return c.apply(m, c.attribute.of(m, self))
	}
	return m.invoke(c.attribute.name, method, self, &c.arguments)
}

// A builtinCall applies a filter or a test.
type builtinCall struct {
	name      string
	run       builtin
	operand   expression
	arguments argumentList
}

func (c *builtinCall) eval(m *Machine) Value {
	return m.invoke(c.name, c.run, c.operand.eval(m), &c.arguments)
}

// builtins are the filters or the tests.
type builtins struct {
	noun   string
	byName map[string]builtin
	// lacks has the names of Jinja2's that are not there.
	lacks []string
}

func (b *builtins) has(name string) bool {
	return b.byName[name] != nil || slices.Contains(b.lacks, name)
}

func (b *builtins) missing(name string) *Error {
	if b.has(name) {
		return lacking("the %s %q", b.noun, name)
	}
	return failure("there is no %s %q", b.noun, name)
}

// find returns one that fails, if there is none of the name.
func (b *builtins) find(name string) builtin {
	if found := b.byName[name]; found != nil {
		return found
	}
	return func(*Machine, Value, arguments) Value { panic(b.missing(name)) }
}
