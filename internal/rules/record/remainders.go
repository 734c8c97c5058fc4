package record

import (
	"bytes"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

const (
	// exactInFloat is the size up to which a float64 holds every integer.
	exactInFloat = 1 << 53
	// exactDigits is the length up to which no integer passes that.
	exactDigits = 15
)

// putRemainder stores by how much an integer exceeds its nearest float64, and 0 for any other value.
// It refuses nothing, since a float reads the same value.
func (c *Converter) putRemainder(l *column) *Error {
	remainder := int64(0)
	if c.isWrittenAsInteger(l) {
		if magnitude, negative, fault := c.wholeNumber(l); fault == nil {
			remainder = remainderOf(magnitude, negative)
		}
	}
	l.putInt(remainder)
	return nil
}

// isWrittenAsInteger is false for 1.2345678901234567e18, which stands for a float.
func (c *Converter) isWrittenAsInteger(l *column) bool {
	switch c.token.Kind {
	case values.Int, values.Uint:
		return true
	case values.Number, values.Decimal, values.String, values.Cell:
		if len(c.token.Text) <= exactDigits {
			return false
		}
		text, fault := c.numberText(l)
		return fault == nil && !bytes.ContainsAny(text, ".eE")
	}
	return false
}

func remainderOf(magnitude uint64, negative bool) int64 {
	remainder := int64(magnitude)
	// The largest round to 2^64, which is 0 in this arithmetic.
	if nearest := float64(magnitude); nearest < math.MaxUint64 {
		remainder = int64(magnitude - uint64(nearest))
	}
	if negative {
		return -remainder
	}
	return remainder
}

// takeRemainders is takeRun for them. It takes the leading values that plainly have none.
func (c *Converter) takeRemainders(l *column, v *values.Vector, first, end int) {
	odd := 0
	switch v.Kind {
	case values.Float, values.Bool:
		odd = -1
	case values.Cell:
		odd = slices.IndexFunc(v.Spans[first:end], func(cell simd.Span) bool {
			return cell.Length > exactDigits && bytes.IndexByte(cell.In(v.Text), c.file.cells.Point) < 0
		})
	case values.Int:
		odd = slices.IndexFunc(v.Ints[first:end], func(n int64) bool { return n > exactInFloat || n < -exactInFloat })
	}
	if odd >= 0 {
		end = first + odd
	}
	clear(extend(&l.Ints, end-first))
}
