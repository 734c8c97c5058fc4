package expr

import (
	"cmp"
	"math"
	"math/bits"
	"strconv"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// outcomes gives each comparison's result where the left operand is less, equal and greater.
var outcomes = map[string][3]int64{
	operators.Less: {1, 0, 0}, operators.LessEquals: {1, 1, 0}, operators.Equals: {0, 1, 0},
	operators.NotEquals: {1, 0, 1}, operators.GreaterEquals: {0, 1, 1}, operators.Greater: {0, 0, 1},
}

func compare[T cmp.Ordered](out *vector, a, b []T, outcome [3]int64) {
	for row := range out.ints {
		out.ints[row] = outcome[1+bit(a[row] > b[row])-bit(a[row] < b[row])]
	}
}

func (c *call) comparison() loop {
	outcome, ok := outcomes[c.name]
	switch {
	case !ok:
	case c.takes(types.StringKind, types.StringKind):
		return c.binary(func(out, a, b *vector) {
			if outcome[0] != outcome[2] {
				compare(out, a.texts, b.texts, outcome)
				return
			}
			for row := range out.ints {
				out.ints[row] = outcome[bit(a.texts[row] == b.texts[row])]
			}
		})
	case c.kinds[0] == types.DoubleKind || c.kinds[1] == types.DoubleKind:
		return c.withFloats(func(out, a, b *vector) {
			compare(out, a.floats, b.floats, outcome)
			for row := range out.ints {
				if math.IsNaN(a.floats[row]) || math.IsNaN(b.floats[row]) {
					out.giveUp(row)
				}
			}
		})
	case c.kinds[0] == c.kinds[1] && isPlain(c.kinds[0]) && c.kinds[0] != types.UintKind && c.kinds[0] != types.BytesKind:
		return c.binary(func(out, a, b *vector) { compare(out, a.ints, b.ints, outcome) })
	}
	return nil
}

// asFloats returns an operand as doubles, or nil if it is no int or double.
func (c *call) asFloats(arg int) loop {
	switch c.kinds[arg] {
	case types.DoubleKind:
		return c.args[arg]
	case types.IntKind:
		converted := &call{args: c.args[arg:], out: &vector{kind: types.DoubleKind}}
		return converted.unary(func(out, a *vector) {
			for row, v := range a.ints {
				out.floats[row] = float64(v)
			}
		})
	}
	return nil
}

func (c *call) withFloats(fill func(out, a, b *vector)) loop {
	converted := &call{args: []loop{c.asFloats(0), c.asFloats(1)}, out: c.out}
	if converted.args[0] == nil || converted.args[1] == nil {
		return nil
	}
	return converted.binary(fill)
}

var floatOperators = map[string]func(a, b float64) float64{
	operators.Add:      func(a, b float64) float64 { return a + b },
	operators.Subtract: func(a, b float64) float64 { return a - b },
	operators.Multiply: func(a, b float64) float64 { return a * b },
	operators.Divide:   func(a, b float64) float64 { return a / b },
	"pow":              math.Pow,
}

// intOperators also serve times and durations, which are nanoseconds.
var intOperators = map[string]func(a, b int64) (result int64, ok bool){
	operators.Add:      func(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) },
	operators.Subtract: func(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) },
	operators.Multiply: func(a, b int64) (int64, bool) {
		high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
		return a * b, high == 0 && low <= math.MaxInt64
	},
	operators.Divide: func(a, b int64) (int64, bool) { return a / cmp.Or(b, 1), b != 0 && a != math.MinInt64 },
	operators.Modulo: func(a, b int64) (int64, bool) { return a % cmp.Or(b, 1), b != 0 && a != math.MinInt64 },
	"math.@max":      func(a, b int64) (int64, bool) { return max(a, b), true },
	"math.@min":      func(a, b int64) (int64, bool) { return min(a, b), true },
}

func (c *call) arithmetic() loop {
	switch onFloats, onInts := floatOperators[c.name], intOperators[c.name]; {
	case onFloats != nil && c.out.kind == types.DoubleKind:
		return c.withFloats(func(out, a, b *vector) {
			for row := range out.floats {
				out.floats[row] = onFloats(a.floats[row], b.floats[row])
			}
		})
	case onInts != nil && (c.takes(types.IntKind, types.IntKind) || c.out.kind == types.TimestampKind || c.out.kind == types.DurationKind):
		return c.binary(func(out, a, b *vector) {
			for row := range out.ints {
				result, ok := onInts(a.ints[row], b.ints[row])
				out.ints[row] = result
				if !ok {
					out.giveUp(row)
				}
			}
		})
	case onInts != nil && c.name[0] == 'm' && c.takes(types.DoubleKind, types.DoubleKind):
		isMax := c.name == "math.@max"
		return c.binary(func(out, a, b *vector) {
			for row, v := range a.floats {
				other := b.floats[row]
				out.floats[row] = v
				if isMax && other > v || !isMax && other < v {
					out.floats[row] = other
				} else if math.IsNaN(v) || math.IsNaN(other) {
					out.giveUp(row)
				}
			}
		})
	}
	return nil
}

var floatFunctions = map[string]func(float64) float64{
	operators.Negate: func(v float64) float64 { return -v }, "math.abs": math.Abs, "math.sqrt": math.Sqrt,
	"math.floor": math.Floor, "math.ceil": math.Ceil, "math.round": math.Round, "math.trunc": math.Trunc,
	"log": math.Log, "log1p": math.Log1p, "exp": math.Exp,
}

// numbers covers the functions of one number.
func (c *call) numbers() loop {
	switch f := floatFunctions[c.name]; {
	case len(c.args) != 1 || c.asFloats(0) == nil:
	case c.name == "double":
		return c.asFloats(0)
	case f != nil && c.out.kind == types.DoubleKind:
		return (&call{args: []loop{c.asFloats(0)}, out: c.out}).unary(func(out, a *vector) {
			for row, v := range a.floats {
				out.floats[row] = f(v)
			}
		})
	case f != nil && c.takes(types.IntKind):
		isAbs := c.name != operators.Negate
		return c.unary(func(out, a *vector) {
			for row, v := range a.ints {
				out.ints[row] = -v
				if isAbs && v > 0 {
					out.ints[row] = v
				} else if v == math.MinInt64 {
					out.giveUp(row)
				}
			}
		})
	case c.name == "math.isNaN":
		return c.unary(func(out, a *vector) {
			for row, v := range a.floats {
				out.ints[row] = bit(math.IsNaN(v))
			}
		})
	case c.name == "int" && c.takes(types.DoubleKind):
		return c.unary(func(out, a *vector) {
			for row, v := range a.floats {
				out.ints[row] = int64(v)
				if !(math.Abs(v) < 1<<62) {
					out.giveUp(row)
				}
			}
		})
	case c.name == "string" && c.takes(types.IntKind):
		return c.unary(func(out, a *vector) {
			for row, v := range a.ints {
				start := len(out.buffer)
				out.buffer = strconv.AppendInt(out.buffer, v, 10)
				out.endText(row, start)
			}
		})
	case c.name == "hash" && c.takes(types.IntKind):
		text := (&call{name: "string", args: c.args, kinds: c.kinds, out: &vector{kind: types.StringKind}}).numbers()
		return (&call{name: c.name, args: []loop{text}, kinds: []types.Kind{types.StringKind}, out: c.out}).text()
	}
	return nil
}
