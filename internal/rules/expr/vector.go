package expr

import (
	"bytes"
	"slices"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/recordmill/recordmill/internal/values"
)

// A state says what is known of one row's value. The higher of two is that of a result which needs both.
type state = uint8

const (
	known state = iota
	missing
	// undecided is for the interpreter: an error, or a case that the loop does not cover.
	undecided
)

// A vector has a value for each of some rows. Only a known one means anything, but any is safe to compute with.
type vector struct {
	kind   types.Kind
	states []state
	// ints also holds bools, the bits of uints, durations in nanoseconds, and times in unit.
	ints   []int64
	unit   values.Unit
	floats []float64
	// texts borrow their bytes, from a column or from buffer.
	texts  []string
	buffer []byte
	// A list is a span of items.
	spans []span
	items *vector
	// members has a group's features by name.
	members map[string]*vector
}

type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func bit(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}

// start readies v for n results that need all the given operands.
func (v *vector) start(n int, operands ...*vector) *vector {
	v.states, v.buffer = resize(v.states, n), v.buffer[:0]
	clear(v.states)
	for _, operand := range operands {
		if operand.isAllKnown() {
			continue
		}
		for i, s := range operand.states {
			v.states[i] = max(v.states[i], s)
		}
	}
	switch v.kind {
	case types.DoubleKind:
		v.floats = resize(v.floats, n)
	case types.StringKind, types.BytesKind:
		v.texts = resize(v.texts, n)
	case types.ListKind:
		v.spans = resize(v.spans, n)
	default:
		v.ints = resize(v.ints, n)
	}
	return v
}

// isAllKnown is far quicker than a look at each state.
func (v *vector) isAllKnown() bool { return bytes.Count(v.states, []byte{known}) == len(v.states) }

// giveUp leaves a row to the interpreter, unless its operands were not there.
func (v *vector) giveUp(row int) {
	if v.states[row] == known {
		v.states[row] = undecided
	}
}

// endText makes what has been appended to the buffer since start a row's text.
func (v *vector) endText(row, start int) { v.texts[row] = values.ViewString(v.buffer[start:]) }

func pick[T any](dst, from []T, rows []int) []T {
	if len(from) == 0 {
		return dst[:0]
	}
	dst = resize(dst, len(rows))
	for i, row := range rows {
		dst[i] = from[row]
	}
	return dst
}

// gather makes v the given rows of another vector.
func (v *vector) gather(from *vector, rows []int) *vector {
	v.kind, v.unit, v.items = from.kind, from.unit, from.items
	v.states, v.ints, v.floats = pick(v.states, from.states, rows), pick(v.ints, from.ints, rows), pick(v.floats, from.floats, rows)
	v.texts, v.spans = pick(v.texts, from.texts, rows), pick(v.spans, from.spans, rows)
	for name, member := range from.members {
		v.member(name).gather(member, rows)
	}
	return v
}

func part[T any](all []T, first, end int) []T {
	if len(all) == 0 {
		return nil
	}
	return all[first:end]
}

// show makes v a view of another vector's rows from first up to end.
func (v *vector) show(from *vector, first, end int) {
	v.kind = from.kind
	v.unit = from.unit
	v.items = from.items
	v.states = part(from.states, first, end)
	v.ints = part(from.ints, first, end)
	v.floats = part(from.floats, first, end)
	v.texts = part(from.texts, first, end)
	v.spans = part(from.spans, first, end)
	for name, member := range from.members {
		v.member(name).show(member, first, end)
	}
}

func (v *vector) member(name string) *vector {
	if v.members == nil {
		v.members = map[string]*vector{}
	}
	if v.members[name] == nil {
		v.members[name] = new(vector)
	}
	return v.members[name]
}

// value returns a row as the interpreter has it.
func (v *vector) value(row int) ref.Val {
	if v.states[row] == missing {
		return missingValue()
	}
	switch v.kind {
	case types.BoolKind:
		return types.Bool(v.ints[row] != 0)
	case types.UintKind:
		return types.Uint(v.ints[row])
	case types.DoubleKind:
		return types.Double(v.floats[row])
	case types.StringKind:
		return types.String(v.texts[row])
	case types.BytesKind:
		return types.Bytes(v.texts[row])
	case types.TimestampKind:
		return timeValue(v.ints[row], v.unit)
	case types.DurationKind:
		return types.Duration{Duration: time.Duration(v.ints[row])}
	case types.ListKind:
		items := make([]ref.Val, v.spans[row].len())
		for i := range items {
			items[i] = v.items.value(v.spans[row].start + i)
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case types.StructKind:
		members := make(map[ref.Val]ref.Val, len(v.members))
		for name, member := range v.members {
			members[types.String(name)] = member.value(row)
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, members)
	}
	return types.Int(v.ints[row])
}
