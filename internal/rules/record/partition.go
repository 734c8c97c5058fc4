package record

import (
	"encoding/binary"
	"errors"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// A Key is an input field that is no feature, and is read only to be compared or hashed.
type Key struct {
	Field      string
	IsOptional bool
}

// KeyColumns returns the texts of the program's keys.
func (c *Converter) KeyColumns() (columns []*batch.Column) {
	for i := len(c.leaves) - len(c.keys); i < len(c.leaves); i++ {
		columns = append(columns, &c.Batch.Columns[i])
	}
	return columns
}

// A KeyHasher holds one goroutine's buffers for the partition hash. That is part of the format: see docs/splits.md.
type KeyHasher struct {
	key     []byte
	columns []*batch.Column
}

// AppendHashes appends the hash of the columns' values for each of so many records.
func (h *KeyHasher) AppendHashes(dst []uint64, columns []*batch.Column, records int) []uint64 {
	h.columns = append(h.columns[:0], columns...)
	for i, column := range columns {
		if column.Leaf.Feature.Encoding != "" {
			var tensors encode.Tensors
			tensors.Pack(column)
			h.columns[i] = &batch.Column{Kind: batch.Text, Texts: tensors.Texts, Ends: tensors.Ends, Absent: column.Absent}
		}
	}
	for record := range records {
		key := h.key[:0]
		for _, column := range h.columns {
			for i := column.Start(record); i < column.Start(record+1) && !column.Absent[record]; i++ {
				start := len(key) + 8
				key = appendValueText(binary.LittleEndian.AppendUint64(key, 0), column, i)
				binary.LittleEndian.PutUint64(key[start-8:], uint64(len(key)-start))
			}
		}
		dst, h.key = append(dst, xxhash.Sum64(key)), key
	}
	return dst
}

func appendValueText(dst []byte, column *batch.Column, i int) []byte {
	switch {
	case column.Kind == batch.Float:
		return encode.AppendValues(dst, column, i, i+1)
	case column.Kind == batch.Text:
		return append(dst, column.Texts.At(i)...)
	case column.Leaf.DType == schema.Uint64:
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
		return l.wrongType("a number or text for a key", kind)
	}
	c.scratch = appendKeyText(c.scratch[:0], &c.token)
	l.putBytes(c.scratch)
	return nil
}
