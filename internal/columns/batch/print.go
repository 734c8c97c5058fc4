package batch

import (
	"strconv"
	"time"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// AppendJSON appends a record for a person to read: an object by the features' keys.
func (b *Batch) AppendJSON(dst []byte, record int) []byte {
	dst = append(dst, '{')
	for i := range b.Columns {
		dst = values.AppendString(append(dst, ","[:min(i, 1)]...), values.View(b.Columns[i].Leaf.Key))
		dst = b.Columns[i].AppendJSON(append(dst, ':'), record)
	}
	return append(dst, '}')
}

// AppendJSON appends a record's value, with labels by name and times as text.
func (c *Column) AppendJSON(dst []byte, record int) []byte {
	if c.Absent[record] {
		return append(dst, "null"...)
	}
	one := newColumn(c.Leaf)
	one.Append(c, []int{record})
	levels, next := make([][]int64, len(c.Leaf.Shape)), 0
	for depth := range levels {
		levels[depth] = one.AppendLengths(nil, depth)
	}
	var write func(depth int)
	write = func(depth int) {
		if depth == len(levels) {
			dst, next = one.appendValue(dst, next), next+1
			return
		}
		length := levels[depth][0]
		dst, levels[depth] = append(dst, '['), levels[depth][1:]
		for i := range length {
			dst = append(dst, ","[:min(i, 1)]...)
			write(depth + 1)
		}
		dst = append(dst, ']')
	}
	write(0)
	return dst
}

func (c *Column) appendValue(dst []byte, i int) []byte {
	switch f := c.Leaf.Feature; {
	case c.Kind == Float:
		return values.AppendFloat(dst, values.Narrow(c.Floats[i], c.Width), c.Width)
	case c.Kind == Text:
		return values.AppendTextOrBytes(dst, c.Texts.At(i))
	case f.Names != nil && c.Ints[i] >= 0:
		return values.AppendString(dst, values.View(f.Names[c.Ints[i]]))
	case c.Leaf.DType == schema.Bool:
		return strconv.AppendBool(dst, c.Ints[i] != 0)
	case c.Leaf.DType == schema.Uint64:
		return strconv.AppendUint(dst, uint64(c.Ints[i]), 10)
	case f.Type == schema.Timestamp:
		if count, err := values.Convert(c.Ints[i], values.UnitNamed(f.Unit), values.Nanoseconds); err == nil {
			return strconv.AppendQuote(dst, time.Unix(0, count).UTC().Format(time.RFC3339Nano))
		}
	}
	return strconv.AppendInt(dst, c.Ints[i], 10)
}
