package batch

import (
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// A Kind says which of a column's slices holds its values.
type Kind uint8

// The kinds of column.
const (
	Int   Kind = iota // also bools, labels, times, and the bits of uint64
	Float             // before narrowing
	Text              // any bytes
)

// A Column is one feature of a batch's records. A record is written by adding its values and lengths, and then calling Close.
type Column struct {
	Leaf schema.Leaf
	Kind Kind
	// Width is what floats are narrowed to when they are stored, as package values counts it.
	Width uint8
	// IsScalar says that the feature has no lists. Value i is then that of record i, and means nothing if the record lacks it.
	IsScalar bool

	Absent []bool
	Ints   []int64
	Floats []float64
	Texts  Lists[byte]
	// Ends holds where each record's values end, unless the column is scalar.
	Ends []int
	// Lengths holds, for each depth of the sequence and each record, the length of every list there.
	Lengths []Lists[int64]
	// Shapes holds each record's dimensions inside the sequence, with schema.Unknown for one that no
	// list showed. With an encoding it holds those of each of the record's tensors. It is unused where Dims is 0.
	Shapes Lists[int64]
	Dims   int

	places []int
}

// NewColumn returns an empty column.
func NewColumn(leaf schema.Leaf) *Column { return new(newColumn(leaf)) }

// Scalar describes a column that is no feature of a spec, and holds one value for each record.
func Scalar(dtype schema.DType) schema.Leaf {
	return schema.Leaf{Feature: &schema.Feature{DType: dtype}, DType: dtype}
}

func newColumn(leaf schema.Leaf) Column {
	c := Column{Leaf: leaf, IsScalar: len(leaf.Shape) == 0, Width: StoredWidth(leaf), Dims: len(leaf.Shape) - leaf.SequenceRank}
	c.Lengths = make([]Lists[int64], leaf.SequenceRank)
	if leaf.DType.IsFloat() {
		c.Kind = Float
	} else if leaf.DType.IsBytes() {
		c.Kind = Text
	}
	return c
}

// StoredWidth returns Column.Width, which is 0 for all but floats.
func StoredWidth(leaf schema.Leaf) uint8 {
	switch {
	case !leaf.DType.IsFloat():
		return 0
	case leaf.DType == schema.BFloat16:
		return values.BFloat16Width
	case leaf.DType == schema.Float64 && leaf.Feature.Encoding == "":
		return 32
	}
	return uint8(leaf.DType.Bits())
}

// Count returns the number of values, those of an open record included.
func (c *Column) Count() int { return len(c.Ints) + len(c.Floats) + len(c.Texts.Ends) }

// Size returns about how many bytes the values take.
func (c *Column) Size() int { return 8*c.Count() + len(c.Texts.Values) }

// Start returns where a record's values begin, which is where those of the one before end.
func (c *Column) Start(record int) int {
	if c.IsScalar {
		return record
	}
	return Start(c.Ends, record)
}

// PushZero adds a value that stands in for an absent scalar.
func (c *Column) PushZero() {
	switch c.Kind {
	case Int:
		c.Ints = append(c.Ints, 0)
	case Float:
		c.Floats = append(c.Floats, 0)
	default:
		c.Texts.Close()
	}
}

// Close ends the open record, which must have no values if it is absent.
func (c *Column) Close(isAbsent bool) {
	c.Absent = append(c.Absent, isAbsent)
	if c.IsScalar {
		if isAbsent {
			c.PushZero()
		}
		return
	}
	c.Ends = append(c.Ends, c.Count())
	for i := range c.Lengths {
		c.Lengths[i].Close()
	}
	if c.Dims > 0 {
		c.Shapes.Close()
	}
}

// Truncate keeps only the first so many records.
func (c *Column) Truncate(records int) {
	switch count := c.Start(records); c.Kind {
	case Int:
		c.Ints = c.Ints[:count]
	case Float:
		c.Floats = c.Floats[:count]
	default:
		c.Texts.Truncate(count)
	}
	c.Absent = c.Absent[:records]
	if !c.IsScalar {
		c.Ends = c.Ends[:records]
	}
	for i := range c.Lengths {
		c.Lengths[i].Truncate(records)
	}
	if c.Dims > 0 {
		c.Shapes.Truncate(records)
	}
}
