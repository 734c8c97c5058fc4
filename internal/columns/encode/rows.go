package encode

import (
	"encoding/binary"
	"math"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A row is a record on its way to a shard that holds no Examples. It is never published, and is far cheaper to read back.
// Each column has a byte with the width of its numbers, or 0 if it is absent. What follows is
//
//	for a scalar:  the value
//	for a list:    the lengths at each depth | the shapes, if it has any | the count of values | the values
//
// Numbers are little-endian, and a text has its length first. Lengths and counts are varints, and so is each list's count of them.

// NewForRows returns an Encoder that writes rows in place of Examples, for batches whose first columns are those of the leaves.
func NewForRows(leaves []schema.Leaf) *Encoder { return &Encoder{rowColumns: len(leaves)} }

func (e *Encoder) packRows(b *batch.Batch) {
	e.rows.Truncate(0)
	for record := range b.Len {
		start := len(e.rows.Values)
		for i := range e.rowColumns {
			e.rows.Values = appendCell(e.rows.Values, &b.Columns[i], record)
		}
		e.rows.Close()
		e.Sizes[record] = len(e.rows.Values) - start
	}
}

func appendCell(dst []byte, c *batch.Column, record int) []byte {
	switch {
	case c.Absent[record]:
		return append(dst, 0)
	case c.IsScalar && c.Kind == batch.Int:
		return binary.LittleEndian.AppendUint64(append(dst, 8), uint64(c.Ints[record]))
	case c.IsScalar && c.Width == 32 && !math.IsNaN(c.Floats[record]):
		return binary.LittleEndian.AppendUint32(append(dst, 4), math.Float32bits(float32(c.Floats[record])))
	}
	start, end := c.Start(record), c.Start(record+1)
	first := len(dst)
	dst = append(dst, 2)
	if !c.IsScalar {
		for depth := range c.Lengths {
			dst = appendCounts(dst, c.Lengths[depth].At(record))
		}
		if c.Dims > 0 {
			dst = appendCounts(dst, c.Shapes.At(record))
		}
		dst = binary.AppendVarint(dst, int64(end-start))
	}
	if c.Kind == batch.Int {
		if short, fit := simd.AppendShorts(dst, c.Ints[start:end]); fit {
			return short
		}
	}
	width := widthOf(c, start, end)
	dst[first] = byte(width)
	return appendCellValues(dst, c, start, end, width)
}

// widthOf is for values that are not all short.
func widthOf(c *batch.Column, start, end int) int {
	if c.Kind != batch.Int {
		return max(int(c.Width/64)*8, 4)
	}
	var bits int64
	rest := c.Ints[start:end]
	for ; len(rest) >= 8; rest = rest[8:] {
		bits |= rest[0] | rest[1] | rest[2] | rest[3] | rest[4] | rest[5] | rest[6] | rest[7]
	}
	for _, v := range rest {
		bits |= v
	}
	if uint64(bits) <= math.MaxInt32 {
		return 4
	}
	return 8
}

func appendCounts(dst []byte, counts []int64) []byte {
	dst = binary.AppendVarint(dst, int64(len(counts)))
	for _, count := range counts {
		dst = binary.AppendVarint(dst, count)
	}
	return dst
}

func appendCellValues(dst []byte, c *batch.Column, start, end, width int) []byte {
	switch {
	case c.Kind == batch.Text:
		for i := start; i < end; i++ {
			dst = append(binary.AppendVarint(dst, int64(len(c.Texts.At(i)))), c.Texts.At(i)...)
		}
		return dst
	case c.Kind == batch.Int:
		return AppendInts(dst, c.Ints[start:end], width)
	case width == 8:
		return appendRaw(dst, c, start, end)
	}
	return AppendValues(dst, c, start, end)
}

// AppendInts appends the low bytes of each number.
func AppendInts(dst []byte, numbers []int64, width int) []byte {
	end := len(dst) + width*len(numbers)
	out := extend(dst, end-len(dst)+8)
	rest := out[len(dst):]
	for _, v := range numbers {
		binary.LittleEndian.PutUint64(rest, uint64(v)) // the next overwrites its excess
		rest = rest[width:]
	}
	return out[:end]
}
