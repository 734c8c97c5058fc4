package expr

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// A macro is all, exists, filter or map. Its body runs once, over the elements of all the rows' lists.
type macro struct {
	outer    *compiler
	inner    *compiler
	variable string
	list     *vector
	// rows and places hold each element's row, and its index among the list's items.
	rows, places []int
	elements     vector
}

func (m *macro) isNamedIn(e ast.Expr) bool {
	return contains(e, func(part ast.Expr) bool { return part.Kind() == ast.IdentKind && part.AsIdent() == m.variable })
}

// hoist computes a part that does not name the variable once a row, and repeats that for the row's elements.
func (m *macro) hoist(e ast.Expr) loop {
	once, out := m.outer.compile(e), new(vector)
	if once == nil || m.outer.kindOf(e) == types.StructKind {
		return nil
	}
	return func(int) *vector {
		out.gather(once(len(m.list.states)), m.rows)
		// A long value for each of many elements is for the interpreter, which has a limit.
		for i, text := range out.texts {
			if len(text)*m.list.spans[m.rows[i]].len() > costLimit {
				out.texts[i], out.states[i] = "", undecided
			}
		}
		for i, s := range out.spans {
			if s.len()*m.list.spans[m.rows[i]].len() > costLimit {
				out.spans[i], out.states[i] = span{}, undecided
			}
		}
		return out
	}
}

// enter lays out the elements, and returns how many there are.
func (m *macro) enter(list *vector) int {
	m.list, m.rows, m.places = list, m.rows[:0], m.places[:0]
	if m.takeRoom() {
		for row, s := range list.spans {
			for place := s.start; place < s.end && list.states[row] == known; place++ {
				m.rows, m.places = append(m.rows, row), append(m.places, place)
			}
		}
	}
	m.elements.gather(list.items, m.places)
	return len(m.rows)
}

// takeRoom charges for the body's values, and for the macro's own lists of the elements.
func (m *macro) takeRoom() bool {
	const ownLists = 3
	elements := 0
	for row, s := range m.list.spans {
		if m.list.states[row] == known {
			elements += s.len()
		}
	}
	return m.outer.budget.take(elements * (m.inner.loopCount + ownLists) * bytesPerValue)
}

// comprehension knows the macros by the steps that cel-go expands them to.
func (c *compiler) comprehension(e ast.Expr) loop {
	fold := e.AsComprehension()
	m := &macro{outer: c, variable: fold.IterVar()}
	inner := &compiler{Program: c.Program, variables: map[string]*vector{m.variable: &m.elements}, macro: m, budget: c.budget}
	m.inner = inner
	list, step, out := c.compile(fold.IterRange()), fold.LoopStep(), c.newVector(e)
	if list == nil || fold.Result().Kind() != ast.IdentKind || fold.Result().AsIdent() != fold.AccuVar() {
		return nil
	}
	if isCall(step, operators.LogicalAnd, operators.LogicalOr) {
		return m.quantify(list, inner.compile(operands(step)[1]), bit(isCall(step, operators.LogicalOr)), out)
	}
	test := constantLoop(types.True, &vector{kind: types.BoolKind})
	if isCall(step, operators.Conditional) {
		test, step = inner.compile(operands(step)[0]), operands(step)[1]
	}
	if !isCall(step, operators.Add) || operands(step)[1].Kind() != ast.ListKind || test == nil {
		return nil
	}
	return m.collect(list, test, inner.compile(operands(step)[1].AsList().Elements()[0]), out)
}

// quantify is exists if the decisive value is 1, and all if it is 0.
func (m *macro) quantify(list, test loop, decisive int64, out *vector) loop {
	if test == nil {
		return nil
	}
	return func(n int) *vector {
		tested := test(m.enter(list(n)))
		for row := range out.start(n, m.list).ints {
			out.ints[row] = decisive ^ 1
		}
		for i, row := range m.rows {
			if tested.states[i] == known && tested.ints[i] == decisive {
				out.ints[row], out.states[row] = decisive, known
			} else if out.ints[row] != decisive {
				out.states[row] = max(out.states[row], tested.states[i])
			}
		}
		return out
	}
}

func (m *macro) collect(list, test, body loop, out *vector) loop {
	if body == nil {
		return nil
	}
	var taken []int
	out.items = new(vector)
	return func(n int) *vector {
		count := m.enter(list(n))
		tested, results := test(count), body(count)
		clear(out.start(n, m.list).spans)
		taken = taken[:0]
		for i, row := range m.rows {
			if i == 0 || m.rows[i-1] != row {
				out.spans[row] = span{len(taken), len(taken)}
			}
			out.states[row] = max(out.states[row], tested.states[i])
			if tested.states[i] == known && tested.ints[i] != 0 {
				out.states[row], taken = max(out.states[row], results.states[i]), append(taken, i)
				out.spans[row].end++
			}
		}
		out.items.gather(results, taken)
		return out
	}
}
