package record

import (
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/tfexample"
)

// An output takes a record as it is restored. A *values.Tape is one.
type output interface {
	BeginObject()
	BeginList()
	End()
	Key(string)
	Bool(bool)
	Int(v int64, width uint8)
	Ints([]int64)
	Uint(v uint64, width uint8)
	Float(v float64, width uint8)
	Text([]byte)
	Bytes([]byte)
	JSON([]byte)
}

func shapeText(shape []int) string {
	dims := make([]string, len(shape))
	for i, dim := range shape {
		dims[i] = strconv.Itoa(dim)
		if dim == schema.Unknown {
			dims[i] = "null"
		}
	}
	return "[" + strings.Join(dims, ", ") + "]"
}

// restore writes the leaf's next value at a depth.
func (c *cursor) restore(out output, depth int) *Error {
	switch {
	case !c.present:
		return c.absent()
	case depth >= len(c.levels):
		if len(c.block) == 1 && c.restoreInts(out, c.block[0]) {
			return nil
		}
		return c.nested(out, c.block, (*cursor).restoreValue)
	}
	length := c.nextLength(depth)
	if depth+1 == len(c.levels) && len(c.block) == 0 && c.restoreInts(out, length) {
		return nil
	}
	out.BeginList()
	for range length {
		if fault := c.restore(out, depth+1); fault != nil {
			return fault
		}
	}
	out.End()
	return nil
}

// restoreInts writes the next n values as a list, if they are plain integers.
func (c *cursor) restoreInts(out output, n int) bool {
	if c.class != integer || c.next+n > len(c.ints) || c.flip != 0 || !c.holdsAll(c.ints[c.next:][:n]) {
		return false
	}
	switch list := c.ints[c.next:][:n]; {
	case c.toText != nil:
		out.Text(c.toText(list))
	case c.maskOf != nil && len(c.maskOf.ints) == len(c.ints):
		out.BeginList()
		for start, end := range Covered(list) {
			out.Text(c.maskOf.toText(c.maskOf.ints[c.next+start : c.next+end]))
		}
		out.End()
	default:
		out.Ints(list)
	}
	c.next += n
	return true
}

// Covered gives the start and end of each stretch of a mask that is not 0.
func Covered(mask []int64) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(mask); start++ {
			end := start
			for end < len(mask) && mask[end] != 0 {
				end++
			}
			if end > start && !yield(start, end) {
				return
			}
			start = end
		}
	}
}

// nested writes lists of the given lengths around calls of value.
func (c *cursor) nested(out output, dims []int, value func(*cursor, output) *Error) *Error {
	if len(dims) == 0 {
		return value(c, out)
	}
	out.BeginList()
	for range dims[0] {
		if fault := c.nested(out, dims[1:], value); fault != nil {
			return fault
		}
	}
	out.End()
	return nil
}

func (c *cursor) restoreValue(out output) *Error {
	i := c.next
	c.next++
	switch {
	case c.kind == tfexample.Int64Kind:
		return c.restoreInt(out, c.ints[i])
	case c.kind == tfexample.FloatKind:
		return c.restoreFloat(out, float64(c.floats[i]))
	case c.holdsTensors():
		return c.restoreTensor(out, i)
	case c.class == jsonText && c.scanner.Check(c.strings[i]) == nil:
		out.JSON(c.strings[i])
	case c.class == jsonText && !c.lenient:
		return c.fault(kindSyntax, "the text is not JSON")
	case c.DType == schema.Bytes || c.feature.Base64 && !c.lenient || !utf8.Valid(c.strings[i]):
		out.Bytes(c.strings[i])
	default:
		out.Text(c.strings[i])
	}
	return nil
}

func (c *cursor) restoreTensor(out output, index int) *Error {
	raw, fault := c.openTensor(index)
	if fault != nil {
		return fault
	}
	t := &c.tensor
	if t.numbers == nil {
		t.numbers = &batch.New([]schema.Leaf{c.Leaf}).Columns[0]
	}
	t.numbers.Ints, t.numbers.Floats, t.next = t.numbers.Ints[:0], t.numbers.Floats[:0], 0
	encode.AppendTensor(t.numbers, raw)
	return c.nested(out, t.dims, func(c *cursor, out output) *Error {
		t := &c.tensor
		t.next++
		if c.class == float {
			return c.restoreFloat(out, t.numbers.Floats[t.next-1])
		}
		return c.restoreInt(out, t.numbers.Ints[t.next-1])
	})
}

func (c *cursor) restoreInt(out output, v int64) *Error {
	switch {
	case c.flip != 0:
		out.Uint(uint64(v), 64)
	case c.lenient && (c.class != label || !c.labels.hasNumerals || c.labels.byID != nil):
		out.Int(v, 64)
	case v < c.least || v > c.most || c.class == label && (v < unlabelled || v >= c.labels.count):
		fault := c.outOfRange()
		fault.Value = strconv.FormatInt(v, 10)
		return fault
	case c.class == boolean:
		out.Bool(v != 0)
	case c.class == label && v != unlabelled && c.feature.Names != nil:
		out.Text(values.View(c.feature.Names[v]))
	default:
		out.Int(v, 64)
	}
	return nil
}

func (c *cursor) restoreFloat(out output, v float64) *Error {
	switch {
	case c.lenient:
		out.Float(v, 0)
	case !c.isStoredFloat(v):
		return c.fault(kindRange, "%v is no value of %s", v, c.wanted())
	default:
		out.Float(v, c.width)
	}
	return nil
}

// isStoredFloat reports whether a build could have stored v.
func (l *leaf) isStoredFloat(v float64) bool {
	if l.class == boxSide {
		return v >= 0 && v <= 1
	}
	return values.Narrow(v, l.width) == v || math.IsNaN(v)
}
