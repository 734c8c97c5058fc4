package block

import (
	"encoding/binary"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A Decoder holds one goroutine's buffer.
type Decoder struct {
	data                           []byte
	lengths, runValues, runLengths []int64
}

// Decode replaces the records of some columns with those of the block that data begins with, and returns what follows it.
// The data must have passed its checksum. Texts stay in it, so it must not be reused while the columns are.
func (d *Decoder) Decode(data []byte, columns []*batch.Column) (records int, rest []byte) {
	d.data = data
	records = d.count()
	for _, c := range columns {
		d.column(c, records)
	}
	if rest, d.data = d.data, nil; len(rest) == 0 {
		return records, nil // which does not keep the data in memory
	}
	return records, rest
}

func (d *Decoder) column(c *batch.Column, records int) {
	c.Absent = resized(c.Absent, records)
	if hasGaps := d.take(1)[0] == 1; hasGaps {
		copy(bytesOf(c.Absent), d.take(records))
	} else {
		clear(c.Absent)
	}
	switch c.Kind {
	case batch.Int:
		c.Ints = d.ints(c.Ints)
	case batch.Float:
		c.Floats = d.floats(c.Floats)
	default:
		c.Texts.Ends = d.ends(c.Texts.Ends)
		size := batch.Start(c.Texts.Ends, len(c.Texts.Ends))
		c.Texts.Values = slices.Clip(d.take(size))
	}
	if c.IsScalar {
		return
	}
	c.Ends = d.ends(c.Ends)
	for i := range c.Lengths {
		d.lists(&c.Lengths[i])
	}
	if c.Dims > 0 {
		d.lists(&c.Shapes)
	}
}

func (d *Decoder) take(size int) []byte {
	taken := d.data[:size]
	d.data = d.data[size:]
	return taken
}

func (d *Decoder) count() int {
	count, size := binary.Uvarint(d.data)
	d.take(size)
	return int(count)
}

func (d *Decoder) lists(l *batch.Lists[int64]) {
	l.Ends = d.ends(l.Ends)
	l.Values = d.ints(l.Values)
}

func (d *Decoder) ends(dst []int) []int {
	d.lengths = d.ints(d.lengths)
	dst = resized(dst, len(d.lengths))
	end := 0
	for i, length := range d.lengths {
		end += int(length)
		dst[i] = end
	}
	return dst
}

func (d *Decoder) ints(dst []int64) []int64 {
	dst = resized(dst, d.count())
	if len(dst) == 0 {
		return dst
	}
	least := int64(binary.LittleEndian.Uint64(d.take(8)))
	width := int(d.take(1)[0])
	if width == inRuns {
		return d.runs(dst)
	}
	switch data := d.take(width * len(dst)); width {
	case 0:
		for i := range dst {
			dst[i] = least
		}
	case 1:
		widen[uint8](dst, data, least)
	case 2:
		widen[uint16](dst, data, least)
	case 4:
		widen[uint32](dst, data, least)
	default:
		widen[uint64](dst, data, least)
	}
	return dst
}

func (d *Decoder) runs(dst []int64) []int64 {
	d.runValues = d.ints(d.runValues)
	d.runLengths = d.ints(d.runLengths)
	rest := dst
	for run, v := range d.runValues {
		length := d.runLengths[run]
		for i := range rest[:length] {
			rest[i] = v
		}
		rest = rest[length:]
	}
	return dst
}

func widen[T unsigned](dst []int64, data []byte, least int64) {
	for i, v := range viewAs[T](data)[:len(dst)] {
		dst[i] = int64(v) + least
	}
}

func (d *Decoder) floats(dst []float64) []float64 {
	count := d.count()
	if width := d.take(1)[0]; width == 4 {
		return simd.AppendWidened(dst[:0], d.take(4*count))
	}
	dst = resized(dst, count)
	copy(bytesOf(dst), d.take(8*count))
	return dst
}
