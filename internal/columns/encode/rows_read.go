package encode

import (
	"encoding/binary"
	"math"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// AddRow adds a record to a batch with the columns that it was written from. The checksums of parts vouch for it.
func AddRow(b *batch.Batch, row []byte) {
	for i := range b.Columns {
		c, width := &b.Columns[i], int(row[0])
		switch row = row[1:]; {
		case width == 0:
		case c.IsScalar && c.Kind == batch.Float && width == 4:
			c.Floats, row = append(c.Floats, float64(math.Float32frombits(binary.LittleEndian.Uint32(row)))), row[4:]
		case c.IsScalar:
			row = addValues(c, row, 1, width)
		default:
			row = addList(c, row, width)
		}
		c.Close(width == 0)
	}
	b.Len++
}

// OnlyList takes a row with one list of integers, and returns their bytes and their width.
func OnlyList(row []byte) (numbers []byte, width int) {
	_, rest := takeCount(row[1:]) // it has one length, or else one shape with one dimension
	length, _ := takeCount(rest)
	width = int(row[0])
	return row[len(row)-int(length)*width:], width
}

func takeCount(row []byte) (count int64, rest []byte) {
	count, n := binary.Varint(row)
	return count, row[n:]
}

func addCounts(to *batch.Lists[int64], row []byte) (rest []byte) {
	total, row := takeCount(row)
	for range total {
		var count int64
		count, row = takeCount(row)
		to.Push(count)
	}
	return row
}

func addList(c *batch.Column, row []byte, width int) (rest []byte) {
	for depth := range c.Lengths {
		row = addCounts(&c.Lengths[depth], row)
	}
	if c.Dims > 0 {
		row = addCounts(&c.Shapes, row)
	}
	count, row := takeCount(row)
	return addValues(c, row, int(count), width)
}

func addValues(c *batch.Column, row []byte, count, width int) (rest []byte) {
	switch {
	case c.Kind == batch.Text:
		for range count {
			size, text := takeCount(row)
			c.Texts.Add(text[:size])
			row = text[size:]
		}
		return row
	case c.Kind == batch.Int:
		c.Ints = AddInts(c.Ints, row[:count*width], width)
	case width == 4:
		c.Floats = simd.AppendWidened(c.Floats, row[:count*width])
	default:
		for i := range count {
			c.Floats = append(c.Floats, math.Float64frombits(binary.LittleEndian.Uint64(row[8*i:])))
		}
	}
	return row[count*width:]
}

// AddInts undoes AppendInts for the widths that a row has.
func AddInts(numbers []int64, data []byte, width int) []int64 {
	for ; len(data) > 0; data = data[width:] {
		switch width {
		case 2:
			numbers = append(numbers, int64(binary.LittleEndian.Uint16(data)))
		case 4:
			numbers = append(numbers, int64(binary.LittleEndian.Uint32(data)))
		default:
			numbers = append(numbers, int64(binary.LittleEndian.Uint64(data)))
		}
	}
	return numbers
}
