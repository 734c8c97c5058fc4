package jinja

// tests are what follows the word is.
var tests builtins

func allTests() builtins {
	all := map[string]builtin{
		"defined":   being(func(v Value) bool { return !isUndefined(v) }),
		"undefined": being(isUndefined),
		"none":      being(isNone),
		"boolean":   being(hasType[bool]),
		"true":      being(func(v Value) bool { return v == Value(true) }),
		"false":     being(func(v Value) bool { return v == Value(false) }),
		"integer":   being(func(v Value) bool { return hasType[int](v) || hasType[BigInt](v) }),
		"float":     being(hasType[float64]),
		"number":    being(isNumber),
		"string":    being(hasType[*Text]),
		"mapping":   being(hasType[*Dict]),
		"sequence":  being(isSequence),
		"iterable":  being(isIterable),
		"callable":  being(isCallable),
		"escaped":   being(func(v Value) bool { return hasType[*Text](v) && v.(*Text).isSafe }),
		"lower":     asking(isLower),
		"upper":     asking(isUpper),
		"even":      plain(func(m *Machine, self Value) Value { return m.leaves(self, 2, 0) }),
		"odd":       plain(func(m *Machine, self Value) Value { return m.leaves(self, 2, 1) }),
		"filter":    naming(&filters),
		"test":      naming(&tests),

		"divisibleby": func(m *Machine, self Value, a arguments) Value { return m.leaves(self, a.bind(1, "num")[0], 0) },
		"sameas":      func(_ *Machine, self Value, a arguments) Value { return isSame(self, a.bind(1, "other")[0]) },
		"in":          func(m *Machine, self Value, a arguments) Value { return m.contains(a.bind(1, "seq")[0], self) },
	}
	for operator, names := range map[string][]string{
		"==": {"eq", "equalto"}, "!=": {"ne"}, "<": {"lt", "lessthan"}, "<=": {"le"}, ">": {"gt", "greaterthan"}, ">=": {"ge"},
	} {
		holds := relations[operator]
		for _, name := range append(names, operator) {
			all[name] = func(m *Machine, self Value, a arguments) Value { return holds(m, self, a.bind(1, "")[0]) }
		}
	}
	return builtins{noun: "test", byName: all}
}

func being(holds func(Value) bool) builtin {
	return func(_ *Machine, self Value, a arguments) Value {
		a.wantNone()
		return holds(self)
	}
}

func naming(all *builtins) builtin {
	return plain(func(m *Machine, self Value) Value { return all.has(m.hash(self)) })
}

func hasType[T any](v Value) bool {
	_, ok := v.(T)
	return ok
}

func isSequence(v Value) bool {
	switch v := v.(type) {
	case *Text, *Dict, *undefined:
		return true
	case *List:
		return !v.isView()
	}
	return false
}

func isIterable(v Value) bool {
	switch v.(type) {
	case *Text, *Dict, *undefined, *List, *generator, *loop:
		return true
	}
	return false
}

func isCallable(v Value) bool {
	switch v.(type) {
	case *function, *macro, *loop, *undefined:
		return true
	}
	return false
}

func (m *Machine) leaves(dividend, divisor Value, remainder int) bool {
	return m.equal(m.calculate("%", dividend, divisor), remainder)
}

// isSame is Python's is, where that does not depend on how Python stores its values.
func isSame(a, b Value) bool {
	if typeName(a) != typeName(b) {
		return false
	}
	switch a := a.(type) {
	case Null:
		return true
	case bool, *namespace, *macro, *loop, *generator:
		return a == b
	case *Dict:
		if other := b.(*Dict); a.Turn != 0 && other.Turn != 0 {
			return a == other
		}
	}
	panic(lacking("the test sameas for %s", typeName(a)))
}
