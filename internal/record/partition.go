package record

import (
	"encoding/binary"
	"errors"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/batch"
	"github.com/recordmill/recordmill/internal/encode"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// partitionLeaf returns the feature with the given key or input name, or else a helper that reads that field.
func (p *Program) partitionLeaf(field string) *leaf {
	for _, name := range []func(*leaf) string{func(l *leaf) string { return l.Key }, (*leaf).inputName} {
		for _, l := range p.leaves[:p.stored] {
			if name(l) == field {
				return l
			}
		}
	}
	l := p.addHelper(field, specs.Feature{DType: specs.String})
	l.class = partitionKey
	return l
}

// AppendPartitionHashes appends, for each record of the batch, the hash that chooses its split. Without
// partition.by that is the hash of its Example, and this appends none. It is part of the format: see docs/splits.md.
func (c *Converter) AppendPartitionHashes(dst []uint64) []uint64 {
	columns := make([]*batch.Column, 0, 4)
	for _, by := range c.partitionBy {
		column := &c.Batch.Columns[by.first]
		if by.isEncoded {
			var tensors encode.Tensors
			tensors.Pack(column)
			column = &batch.Column{Kind: batch.Text, Texts: tensors.Texts, Ends: tensors.Ends, Absent: column.Absent}
		}
		columns = append(columns, column)
	}
	for record := 0; record < c.Batch.Len && len(columns) > 0; record++ {
		key := c.scratch[:0]
		for _, column := range columns {
			for i := column.Start(record); i < column.Start(record+1) && !column.Absent[record]; i++ {
				start := len(key) + 8
				key = appendValueText(binary.LittleEndian.AppendUint64(key, 0), column, i)
				binary.LittleEndian.PutUint64(key[start-8:], uint64(len(key)-start))
			}
		}
		dst, c.scratch = append(dst, xxhash.Sum64(key)), key
	}
	return dst
}

func appendValueText(dst []byte, column *batch.Column, i int) []byte {
	switch {
	case column.Kind == batch.Float:
		return encode.AppendValues(dst, column, i, i+1)
	case column.Kind == batch.Text:
		return append(dst, column.Texts.At(i)...)
	case column.Leaf.DType == specs.Uint64:
		return strconv.AppendUint(dst, uint64(column.Ints[i]), 10)
	}
	return strconv.AppendInt(dst, column.Ints[i], 10)
}

// appendKeyText writes a value so that the format that it came in does not show.
func appendKeyText(dst []byte, t *values.Token) []byte {
	text := t.Text
	if t.Kind != values.String && t.Kind != values.Cell && t.Kind != values.Bytes {
		text = values.AppendScalar(dst, t)[len(dst):]
	}
	if truth, ok := values.ParseBool(text, false); ok {
		return strconv.AppendUint(dst, bit(truth), 10)
	}
	magnitude, negative, err := values.ParseInteger(text)
	if err == nil && negative {
		dst = append(dst, '-')
	}
	if err == nil {
		return strconv.AppendUint(dst, magnitude, 10)
	}
	if v, _ := values.ParseFloat(text); errors.Is(err, values.ErrFraction) {
		return values.AppendFloat(dst, v, 64)
	}
	return append(dst, text...)
}

func (c *Converter) putKey(l *column) *Error {
	if kind := c.token.Kind; kind == values.List || kind == values.Object {
		return l.wrongType("a number or text to partition by", kind)
	}
	c.scratch = appendKeyText(c.scratch[:0], &c.token)
	l.putBytes(c.scratch)
	return nil
}
