package record

import (
	"math"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfexample"
)

func shapeText(shape []int) string {
	dims := make([]string, len(shape))
	for i, dim := range shape {
		dims[i] = strconv.Itoa(dim)
		if dim == specs.Unknown {
			dims[i] = "null"
		}
	}
	return "[" + strings.Join(dims, ", ") + "]"
}

// restore writes the leaf's next value at a depth.
func (c *cursor) restore(tape *values.Tape, depth int) *Error {
	switch {
	case !c.present:
		return c.absent()
	case depth >= len(c.levels):
		return nested(tape, c.block, func() *Error { return c.restoreValue(tape) })
	}
	tape.BeginList()
	for range c.nextLength(depth) {
		if fault := c.restore(tape, depth+1); fault != nil {
			return fault
		}
	}
	tape.End()
	return nil
}

// nested writes lists of the given lengths around calls of value.
func nested(tape *values.Tape, dims []int, value func() *Error) *Error {
	if len(dims) == 0 {
		return value()
	}
	tape.BeginList()
	for range dims[0] {
		if fault := nested(tape, dims[1:], value); fault != nil {
			return fault
		}
	}
	tape.End()
	return nil
}

func (c *cursor) restoreValue(tape *values.Tape) *Error {
	i := c.next
	c.next++
	switch {
	case c.kind == tfexample.Int64Kind:
		return c.restoreInt(tape, c.ints[i])
	case c.kind == tfexample.FloatKind:
		return c.restoreFloat(tape, float64(c.floats[i]))
	case c.holdsTensors():
		return c.restoreTensor(tape, i)
	case c.counted != nil && c.class != jsonText, c.counted != nil && c.scanner.Check(c.strings[i]) == nil:
		c.counted.putBytes(c.strings[i])
	case c.class == jsonText && c.scanner.Check(c.strings[i]) == nil:
		tape.Add(values.Token{Kind: values.JSON, Text: c.strings[i]})
	case c.class == jsonText && !c.lenient:
		return c.fault(kindSyntax, "the text is not JSON")
	case c.DType == specs.Bytes || c.feature.Base64 && !c.lenient:
		tape.Bytes(c.strings[i])
	default:
		tape.String(c.strings[i])
	}
	return nil
}

func (c *cursor) restoreInt(tape *values.Tape, v int64) *Error {
	if c.counted != nil {
		c.counted.putInt(v)
	}
	switch {
	case c.flip != 0:
		tape.Uint(uint64(v), 64)
	case c.lenient && (c.class != label || !c.labels.hasNumerals || c.labels.byID != nil):
		tape.Int(v, 64)
	case v < c.least || v > c.most || c.class == label && (v < unlabelled || v >= c.labels.count):
		fault := c.outOfRange()
		fault.Value = strconv.FormatInt(v, 10)
		return fault
	case c.class == boolean:
		tape.Bool(v != 0)
	case c.class == label && v != unlabelled && c.feature.Names != nil:
		tape.String(values.View(c.feature.Names[v]))
	default:
		tape.Int(v, 64)
	}
	return nil
}

func (c *cursor) restoreFloat(tape *values.Tape, v float64) *Error {
	if c.lenient {
		tape.Float(v, 0)
		return nil
	}
	if values.Narrow(v, c.width) != v && !math.IsNaN(v) || c.class == boxSide && !(v >= 0 && v <= 1) {
		return c.fault(kindRange, "%v is no value of %s", v, c.wanted())
	}
	if c.counted != nil {
		c.counted.putFloat(v)
	}
	tape.Float(v, c.width)
	return nil
}
