package expr

import (
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// totals covers sum and mean. They add in the list's order, as the interpreter does.
func (c *call) totals() loop {
	switch {
	case !c.takes(types.ListKind):
	case c.name == "mean":
		return c.unary(means)
	case c.name == "sum" && c.out.kind == types.DoubleKind:
		return c.unary(floatSums)
	case c.name == "sum" && c.out.kind == types.IntKind:
		return c.unary(intSums)
	}
	return nil
}

func sumAsFloats[T int64 | float64](list []T) (total float64) {
	for _, v := range list {
		total += float64(v)
	}
	return total
}

func floatSums(out, lists *vector) {
	for row, s := range lists.spans {
		switch lists.items.kind {
		case types.DoubleKind:
			out.floats[row] = sumAsFloats(lists.items.floats[s.start:s.end])
		case types.IntKind:
			out.floats[row] = sumAsFloats(lists.items.ints[s.start:s.end])
		default:
			out.giveUp(row)
		}
	}
}

func means(out, lists *vector) {
	floatSums(out, lists)
	for row, s := range lists.spans {
		out.floats[row] /= float64(s.len())
		if s.len() == 0 {
			out.states[row] = max(out.states[row], missing)
		}
	}
}

func intSums(out, lists *vector) {
	for row, s := range lists.spans {
		var total, overflow int64
		for _, v := range lists.items.ints[s.start:s.end] {
			next := total + v
			overflow |= (total ^ next) & (v ^ next)
			total = next
		}
		out.ints[row] = total
		if overflow < 0 {
			out.giveUp(row)
		}
	}
}

// joinedLists covers the + of lists.
func (c *call) joinedLists() loop {
	if c.name != operators.Add || !c.takes(types.ListKind, types.ListKind) {
		return nil
	}
	c.out.items = new(vector)
	return c.binary(func(out, a, b *vector) {
		out.items.emptyLike(a.items)
		clear(out.spans)
		isAlike := a.items.isLike(b.items)
		for row, s := range out.states {
			if !isAlike {
				out.giveUp(row)
			} else if s == known && !c.budget.isSpent() {
				start := len(out.items.states)
				out.items.appendRows(a.items, a.spans[row], c.budget)
				out.items.appendRows(b.items, b.spans[row], c.budget)
				out.spans[row] = span{start, len(out.items.states)}
			}
		}
	})
}

// isLike reports whether the values of two vectors can stand in one.
func (v *vector) isLike(other *vector) bool {
	switch {
	case other == nil || v.kind != other.kind || len(v.members) != len(other.members):
		return false
	case v.kind == types.TimestampKind:
		return v.unit == other.unit
	case v.kind == types.ListKind:
		return v.items.isLike(other.items)
	}
	for name, member := range v.members {
		if !member.isLike(other.members[name]) {
			return false
		}
	}
	return true
}

// emptyLike readies v for the rows of another vector.
func (v *vector) emptyLike(other *vector) {
	v.kind = other.kind
	v.unit = other.unit
	v.start(0)
	for name, member := range other.members {
		v.member(name).emptyLike(member)
	}
	if v.kind != types.ListKind {
		return
	}
	if v.items == nil {
		v.items = new(vector)
	}
	v.items.emptyLike(other.items)
}

// appendRows adds some rows of a vector that is like v, with all that they hold.
func (v *vector) appendRows(from *vector, rows span, b *budget) {
	b.take(rows.len() * bytesPerValue)
	v.states = append(v.states, from.states[rows.start:rows.end]...)
	switch v.kind {
	case types.DoubleKind:
		v.floats = append(v.floats, from.floats[rows.start:rows.end]...)
	case types.StringKind, types.BytesKind:
		v.texts = append(v.texts, from.texts[rows.start:rows.end]...)
	case types.StructKind:
		for name, member := range v.members {
			member.appendRows(from.members[name], rows, b)
		}
	case types.ListKind:
		for _, s := range from.spans[rows.start:rows.end] {
			start := len(v.items.states)
			if !b.isSpent() {
				v.items.appendRows(from.items, s, b)
			}
			v.spans = append(v.spans, span{start, len(v.items.states)})
		}
	default:
		v.ints = append(v.ints, from.ints[rows.start:rows.end]...)
	}
}
