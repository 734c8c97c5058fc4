package expr

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/recordmill/recordmill/internal/values"
)

// A loop computes a part of an expression for n rows, into a vector of its own that it reuses.
type loop func(n int) *vector

// A compiler makes loops. Each of its methods returns nil for what it does not cover.
type compiler struct {
	*Program
	variables map[string]*vector
	// macro is set inside one, where a row is an element of a list.
	macro  *macro
	budget *budget
	// loopCount is how many loops it has made. Each has a value for every row.
	loopCount int
}

// A call is one with loops for its operands.
type call struct {
	name  string
	args  []loop
	kinds []types.Kind
	// constants has the value of each operand that is the same in all rows, and else nil.
	constants []ref.Val
	out       *vector
	budget    *budget
}

// takes reports whether the operands are of just these kinds.
func (c *call) takes(kinds ...types.Kind) bool { return slices.Equal(c.kinds, kinds) }

func (c *call) unary(fill func(out, a *vector)) loop {
	return func(n int) *vector {
		a := c.args[0](n)
		fill(c.out.start(n, a), a)
		return c.out
	}
}

func (c *call) binary(fill func(out, a, b *vector)) loop {
	return func(n int) *vector {
		a, b := c.args[0](n), c.args[1](n)
		fill(c.out.start(n, a, b), a, b)
		return c.out
	}
}

func (c *compiler) kindOf(e ast.Expr) types.Kind { return c.ast.GetType(e.ID()).Kind() }

func (c *compiler) newVector(e ast.Expr) *vector {
	return &vector{kind: c.kindOf(e), unit: values.Nanoseconds}
}

func (c *compiler) compile(e ast.Expr) (l loop) {
	c.loopCount++
	kind := c.kindOf(e)
	switch constant := c.constants[e.ID()]; {
	case !isPlain(kind) && kind != types.ListKind && kind != types.StructKind:
		return nil
	case constant != nil:
		return constantLoop(constant, c.newVector(e))
	case c.macro != nil && !c.macro.isNamedIn(e):
		l = c.macro.hoist(e)
	case e.Kind() == ast.IdentKind && c.variables[e.AsIdent()] != nil:
		v := c.variables[e.AsIdent()]
		l = func(int) *vector { return v }
	case e.Kind() == ast.SelectKind && !e.AsSelect().IsTestOnly() && c.kindOf(e.AsSelect().Operand()) == types.StructKind:
		l = c.member(e.AsSelect())
	case e.Kind() == ast.ListKind:
		l = c.listLiteral(e)
	case e.Kind() == ast.ComprehensionKind && c.macro == nil:
		l = c.comprehension(e)
	case e.Kind() == ast.CallKind:
		l = c.call(e)
	}
	if l != nil && kind == types.TimestampKind {
		return inNanoseconds(l)
	}
	return l
}

func isPlain(kind types.Kind) bool {
	return tokenKinds[kind] != values.Invalid || kind == types.DurationKind
}

// member needs no look at the group's states: where a group is missing, so are its features.
func (c *compiler) member(s ast.SelectExpr) loop {
	group, name := c.compile(s.Operand()), s.FieldName()
	if group == nil || s.Operand().Kind() == ast.CallKind {
		return nil
	}
	return func(n int) *vector { return group(n).members[name] }
}

func constantLoop(value ref.Val, out *vector) loop {
	one := &vector{kind: out.kind, unit: out.unit}
	if !one.start(1).set(0, value) {
		return nil
	}
	return func(n int) *vector {
		if len(out.states) != n {
			out.start(n)
			for row := range n {
				out.copyRow(row, one, 0)
			}
		}
		return out
	}
}

// set takes a plain value of the vector's kind.
func (v *vector) set(row int, value ref.Val) (ok bool) {
	if t, isType := value.Type().(*types.Type); !isType || t.Kind() != v.kind {
		return false
	}
	switch value := value.(type) {
	case types.Bool:
		v.ints[row] = bit(bool(value))
	case types.Int:
		v.ints[row] = int64(value)
	case types.Uint:
		v.ints[row] = int64(value)
	case types.Double:
		v.floats[row] = float64(value)
	case types.String:
		v.texts[row] = string(value)
	case types.Duration:
		v.ints[row] = int64(value.Duration)
	case types.Timestamp:
		count, unit := countOf(value.Time)
		v.ints[row] = count
		return unit == values.Nanoseconds
	default:
		return false
	}
	return true
}

// copyRow takes a plain value and its state from a vector of the same kind.
func (v *vector) copyRow(row int, from *vector, fromRow int) {
	v.states[row] = from.states[fromRow]
	switch v.kind {
	case types.DoubleKind:
		v.floats[row] = from.floats[fromRow]
	case types.StringKind, types.BytesKind:
		v.texts[row] = from.texts[fromRow]
	default:
		v.ints[row] = from.ints[fromRow]
	}
}

func (c *compiler) call(e ast.Expr) loop {
	own := &call{name: strings.TrimPrefix(e.AsCall().FunctionName(), guardedPrefix), out: c.newVector(e), budget: c.budget}
	for _, arg := range operands(e) {
		own.args, own.kinds = append(own.args, c.compile(arg)), append(own.kinds, c.kindOf(arg))
		own.constants = append(own.constants, c.constants[arg.ID()])
	}
	if l := own.withConstantList(); l != nil || slices.ContainsFunc(own.args, func(l loop) bool { return l == nil }) {
		return l
	}
	families := []func() loop{
		own.logic, own.comparison, own.arithmetic, own.numbers, own.text, own.time, own.lists, own.hashes, own.totals, own.joinedLists,
	}
	for _, family := range families {
		if l := family(); l != nil {
			return l
		}
	}
	return nil
}

func (c *call) logic() loop {
	switch {
	case c.name == nullFunction && isPlain(c.out.kind):
		return func(n int) *vector {
			for row := range c.out.start(n).states {
				c.out.states[row] = missing
			}
			return c.out
		}
	case c.name == missingFunction:
		return c.unary(func(out, a *vector) {
			for row, s := range a.states {
				out.ints[row], out.states[row] = bit(s == missing), s&^missing
			}
		})
	case c.name == operators.LogicalNot:
		return c.unary(func(out, a *vector) {
			for row, truth := range a.ints {
				out.ints[row] = truth ^ 1
			}
		})
	case c.name == operators.LogicalAnd && len(c.args) == 2, c.name == operators.LogicalOr && len(c.args) == 2:
		decisive := bit(c.name == operators.LogicalOr)
		return c.binary(func(out, a, b *vector) {
			for row := range out.ints {
				decides := bit(a.ints[row] == decisive)&bit(a.states[row] == known) | bit(b.ints[row] == decisive)&bit(b.states[row] == known)
				out.ints[row] = decisive ^ decides ^ 1
				out.states[row] *= state(decides ^ 1)
			}
		})
	case c.name == operators.Conditional && isPlain(c.out.kind) && c.takes(types.BoolKind, c.out.kind, c.out.kind):
		return c.unary(func(out, test *vector) {
			branches := [2]*vector{c.args[2](len(test.states)), c.args[1](len(test.states))}
			for row, s := range test.states {
				out.copyRow(row, branches[test.ints[row]&1], row)
				if s != known {
					out.states[row] = s
				}
			}
		})
	}
	return nil
}
