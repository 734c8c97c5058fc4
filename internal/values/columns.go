package values

import (
	"math"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// Columns holds some rows of a table, a Vector for each of its columns.
type Columns struct {
	Table   *Table
	Vectors []Vector
}

// A Vector is one column of some rows. Each of its slices that is in use has an element for every row.
type Vector struct {
	// Kind, Width and Unit are those of every value's Token. The kind Invalid says that the values are on Tape.
	Kind  Kind
	Width uint8
	Unit  Unit
	// Nulls is empty if no row is null. A null row holds zero, or an empty span.
	Nulls []bool

	Ints   []int64 // for Bool, Int, Uint and Time
	Floats []float64
	// Spans point into Text, for String, Bytes and Cell.
	Spans []simd.Span
	Text  []byte
	// Marks point into Tape.
	Marks []int
	Tape  *Tape
}

// Reader returns one row's value as tokens, for which it may reset and use scratch.
func (v *Vector) Reader(row int, scratch *Tape) *Tape {
	if v.Kind == Invalid {
		v.Tape.Rewind(v.Marks[row])
		return v.Tape
	}
	scratch.Reset()
	switch {
	case len(v.Nulls) > 0 && v.Nulls[row]:
		scratch.Null()
	case v.Kind == Float:
		scratch.put(Float, v.Width, math.Float64bits(v.Floats[row]), nil)
	case v.Kind >= String:
		scratch.put(v.Kind, 0, 0, v.Spans[row].In(v.Text))
	default:
		scratch.Add(Token{Kind: v.Kind, Width: v.Width, Unit: v.Unit, Bits: uint64(v.Ints[row])})
	}
	return scratch
}

// WriteRow resets tape and writes one row as an object.
func (c *Columns) WriteRow(tape *Tape, row int, scratch *Tape) {
	tape.Reset()
	tape.BeginObject()
	for i, name := range c.Table.Columns {
		tape.Key(name)
		tape.copyValue(c.Vectors[i].Reader(row, scratch))
	}
	tape.End()
}

func (t *Tape) copyValue(from *Tape) {
	var token Token
	from.Next(&token)
	t.Add(token)
	switch token.Kind {
	case List:
		for from.Element(0) {
			t.copyValue(from)
		}
		t.End()
	case Object:
		for name, more := from.Member(0); more; name, more = from.Member(0) {
			t.KeyBytes(name)
			t.copyValue(from)
		}
		t.End()
	}
}

// Keep adds a copy of a whole record that borrows nothing, and returns its mark.
func (t *Tape) Keep(record *Tape) (mark int) {
	mark = t.Len()
	record.Rewind(0)
	t.copyValue(record)
	for i := mark; i < t.Len(); i++ {
		t.tokens[i].Text = t.Copy(t.tokens[i].Text)
	}
	return mark
}
