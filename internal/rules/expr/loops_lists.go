package expr

import (
	"math"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/traits"
)

// constantList returns the second operand's elements, if they are the same in every row and of the given kind. Ints may stand for doubles.
func (c *call) constantList(kind types.Kind) *vector {
	list, ok := c.constants[1].(traits.Lister)
	if !ok {
		return nil
	}
	elements := (&vector{kind: kind}).start(int(size(list)))
	for i := range elements.states {
		element := list.Get(types.Int(i))
		if whole, isInt := element.(types.Int); isInt && kind == types.DoubleKind && max(whole, -whole) < 1<<53 {
			element = types.Double(whole)
		}
		if !elements.set(i, element) || kind == types.DoubleKind && math.IsNaN(elements.floats[i]) {
			return nil
		}
	}
	return elements
}

func (c *call) withConstantList() loop {
	if c.name != operators.In && c.name != "bucket" || c.args[0] == nil {
		return nil
	}
	kind := c.kinds[0]
	elements := c.constantList(kind)
	switch {
	case elements == nil:
	case c.name == "bucket" && kind == types.IntKind:
		return c.eachInt(func(v int64) int64 { return countAtMost(elements.ints, v) })
	case c.name == "bucket" && kind == types.DoubleKind:
		return c.unary(func(out, a *vector) {
			for row, v := range a.floats {
				out.ints[row] = countAtMost(elements.floats, v)
				if math.IsNaN(v) {
					out.giveUp(row)
				}
			}
		})
	case c.name == "bucket":
	case kind == types.IntKind:
		return c.eachInt(func(v int64) int64 { return bit(slices.Contains(elements.ints, v)) })
	case kind == types.StringKind:
		isListed := map[string]bool{}
		for _, text := range elements.texts {
			isListed[text] = true
		}
		return c.measure(func(text string) int64 { return bit(isListed[text]) })
	}
	return nil
}

func countAtMost[T int64 | float64](bounds []T, v T) (count int64) {
	for _, bound := range bounds {
		count += bit(bound <= v)
	}
	return count
}

func (c *call) lists() loop {
	switch {
	case c.name == "size" && c.takes(types.ListKind):
		return c.unary(func(out, a *vector) {
			for row, s := range a.spans {
				out.ints[row] = int64(s.len())
			}
		})
	case c.name == operators.Index && c.takes(types.ListKind, types.IntKind) && isPlain(c.out.kind):
		return c.binary(func(out, a, b *vector) {
			out.unit = a.items.unit
			for row, s := range a.spans {
				if i := b.ints[row]; i < 0 || i >= int64(s.len()) {
					out.giveUp(row)
				} else if out.states[row] == known {
					out.copyRow(row, a.items, s.start+int(i))
				}
			}
		})
	case c.name == operators.In && (c.takes(types.StringKind, types.ListKind) || c.takes(types.IntKind, types.ListKind)):
		return c.binary(func(out, a, b *vector) {
			for row, s := range b.spans {
				out.ints[row] = 0
				switch {
				case a.kind != b.items.kind:
					out.giveUp(row)
				case a.kind == types.IntKind:
					out.ints[row] = bit(slices.Contains(b.items.ints[s.start:s.end], a.ints[row]))
				default:
					out.ints[row] = bit(slices.Contains(b.items.texts[s.start:s.end], a.texts[row]))
				}
			}
		})
	}
	return nil
}

func (c *compiler) listLiteral(e ast.Expr) loop {
	list := e.AsList()
	if list.Size() == 0 || len(list.OptionalIndices()) > 0 {
		return nil
	}
	out, loops, elements := c.newVector(e), make([]loop, list.Size()), make([]*vector, list.Size())
	out.items = c.newVector(list.Elements()[0])
	for i, element := range list.Elements() {
		loops[i] = c.compile(element)
		if loops[i] == nil || c.kindOf(element) != out.items.kind || !isPlain(out.items.kind) {
			return nil
		}
	}
	return func(n int) *vector {
		for i := range loops {
			elements[i] = loops[i](n)
		}
		out.start(n, elements...).items.start(n * len(elements))
		for row := range n {
			out.spans[row] = span{row * len(elements), (row + 1) * len(elements)}
			for i, element := range elements {
				out.items.copyRow(row*len(elements)+i, element, row)
			}
		}
		return out
	}
}
