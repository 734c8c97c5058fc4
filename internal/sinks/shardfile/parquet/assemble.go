package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// An assembler undoes a shredder's work, a record at a time.
type assembler struct {
	*leaf
	column *batch.Column

	left  []parquet.Value
	shape []int64
}

// add takes one record's values, of which it has none if the file lacks the column.
func (a *assembler) add(record []parquet.Value) {
	isAbsent := len(record) == 0 || record[0].DefinitionLevel() < a.levels[0]
	if a.left = record; !isAbsent {
		a.addElement(0)
	}
	a.column.Close(isAbsent)
}

func (a *assembler) addElement(depth int) {
	if depth == len(a.Shape) {
		a.addValue(a.left[0])
		a.left = a.left[1:]
		return
	}
	if depth == a.SequenceRank {
		a.shape = a.shape[:0]
		for _, dim := range a.Shape[depth:] {
			a.shape = append(a.shape, int64(max(dim, 0)))
		}
	}
	length := a.addElements(depth)
	if depth < a.SequenceRank {
		a.column.Lengths[depth].Push(length)
		return
	}
	a.shape[depth-a.SequenceRank] = length
	if depth == a.SequenceRank && a.Feature.Encoding != "" {
		a.column.Shapes.Values = append(a.column.Shapes.Values, a.shape...)
	}
}

// addElements adds those of a list, and counts them.
func (a *assembler) addElements(depth int) (length int64) {
	if a.left[0].DefinitionLevel() == a.levels[depth] {
		a.left = a.left[1:]
		return 0
	}
	for length == 0 || len(a.left) > 0 && a.left[0].RepetitionLevel() == depth+1 {
		a.addElement(depth + 1)
		length++
	}
	return length
}

func (a *assembler) addValue(v parquet.Value) {
	switch c := a.column; {
	case c.Kind == batch.Text:
		c.Texts.Add(v.ByteArray())
	case a.DType == schema.Float64:
		c.Floats = append(c.Floats, v.Double())
	case a.DType == schema.Float16:
		c.Floats = append(c.Floats, values.HalfFromBits(binary.LittleEndian.Uint16(v.ByteArray())))
	case c.Kind == batch.Float:
		c.Floats = append(c.Floats, float64(v.Float()))
	case v.Kind() != parquet.Int32:
		c.Ints = append(c.Ints, v.Int64()) // a bool is 0 or 1
	case a.DType.IsUnsigned():
		c.Ints = append(c.Ints, int64(v.Uint32()))
	default:
		c.Ints = append(c.Ints, int64(v.Int32()))
	}
}
