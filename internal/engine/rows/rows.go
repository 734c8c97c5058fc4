// Package rows is the form of a record between two stages: exact, quick to write and read, and never published.
package rows

import (
	"encoding/binary"
	"math"

	"github.com/recordmill/recordmill/internal/columns/batch"
)

// Append appends one record of a column. Equal values give equal bytes, and none are the start of another's.
func Append(dst []byte, c *batch.Column, record int) []byte {
	if c.Leaf.Optional && c.Absent[record] {
		return append(dst, 0)
	} else if c.Leaf.Optional {
		dst = append(dst, 1)
	}
	start, end := record, record+1
	if !c.IsScalar {
		for depth := range c.Lengths {
			dst = appendInts(dst, c.Lengths[depth].At(record))
		}
		if c.Dims > 0 {
			dst = appendInts(dst, c.Shapes.At(record))
		}
		start, end = c.Start(record), c.Ends[record]
		dst = binary.AppendUvarint(dst, uint64(end-start))
	}
	switch c.Kind {
	case batch.Int:
		for _, v := range c.Ints[start:end] {
			dst = binary.AppendVarint(dst, v)
		}
	case batch.Float:
		for _, v := range c.Floats[start:end] {
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(v))
		}
	default:
		for i := start; i < end; i++ {
			text := c.Texts.At(i)
			dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
		}
	}
	return dst
}

func appendInts(dst []byte, list []int64) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(list)))
	for _, v := range list {
		dst = binary.AppendVarint(dst, v)
	}
	return dst
}

// AppendAll appends one record of all a batch's columns.
func AppendAll(dst []byte, b *batch.Batch, record int) []byte {
	for i := range b.Columns {
		switch c := &b.Columns[i]; {
		case !c.IsScalar || c.Leaf.Optional:
			dst = Append(dst, c, record)
		case c.Kind == batch.Int:
			dst = binary.AppendVarint(dst, c.Ints[record])
		case c.Kind == batch.Float:
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(c.Floats[record]))
		default:
			text := c.Texts.At(record)
			dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
		}
	}
	return dst
}

// Read adds a record of all a batch's columns. Damage may make it panic, before the checksum of the part shows that.
func Read(b *batch.Batch, row []byte) {
	for i := range b.Columns {
		c := &b.Columns[i]
		switch {
		case !c.IsScalar || c.Leaf.Optional || c.Kind == batch.Text && row[0] >= 0x80:
			row = readColumn(c, row)
			continue
		case c.Kind == batch.Int:
			c.Ints, row = readInts(c.Ints, row, 1)
		case c.Kind == batch.Float:
			c.Floats, row = append(c.Floats, math.Float64frombits(binary.LittleEndian.Uint64(row))), row[8:]
		default:
			end := 1 + int(row[0])
			c.Texts.Add(row[1:end])
			row = row[end:]
		}
		c.Absent = append(c.Absent, false)
	}
	b.Len++
}

func readColumn(c *batch.Column, row []byte) (rest []byte) {
	if c.Leaf.Optional && row[0] == 0 {
		c.Close(true)
		return row[1:]
	} else if c.Leaf.Optional {
		row = row[1:]
	}
	count := 1
	if !c.IsScalar {
		for depth := range c.Lengths {
			count, row = readCount(row)
			c.Lengths[depth].Values, row = readInts(c.Lengths[depth].Values, row, count)
		}
		if c.Dims > 0 {
			count, row = readCount(row)
			c.Shapes.Values, row = readInts(c.Shapes.Values, row, count)
		}
		count, row = readCount(row)
	}
	switch c.Kind {
	case batch.Int:
		c.Ints, row = readInts(c.Ints, row, count)
	case batch.Float:
		for range count {
			c.Floats, row = append(c.Floats, math.Float64frombits(binary.LittleEndian.Uint64(row))), row[8:]
		}
	default:
		for range count {
			size, text := readCount(row)
			c.Texts.Add(text[:size])
			row = text[size:]
		}
	}
	c.Close(false)
	return row
}

func readCount(row []byte) (int, []byte) {
	count, size := binary.Uvarint(row)
	return int(count), row[size:]
}

func readInts(dst []int64, row []byte, count int) ([]int64, []byte) {
	at := 0
	for range count {
		zigzag := uint64(row[at] & 0x7f)
		for shift := 7; row[at] >= 0x80; shift += 7 {
			at++
			zigzag |= uint64(row[at]&0x7f) << (shift & 63)
		}
		dst, at = append(dst, int64(zigzag>>1)^-int64(zigzag&1)), at+1
	}
	return dst, row[at:]
}
