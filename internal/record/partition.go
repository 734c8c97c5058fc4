package record

import (
	"encoding/binary"
	"errors"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfexample"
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

// PartitionHash returns the hash that chooses the split of the record just
// converted to example. It is part of the format: see docs/splits.md.
func (c *Converter) PartitionHash(example []byte) uint64 {
	if len(c.partitionBy) == 0 {
		return xxhash.Sum64(example)
	}
	key := c.scratch[:0]
	for _, by := range c.partitionBy {
		l := &c.columns[by.first]
		kind := l.storedKind()
		for rest := l.values; len(rest) > 0; rest = rest[valueSize(kind, rest):] {
			start := len(key) + 8
			key = l.appendValueText(binary.LittleEndian.AppendUint64(key, 0), rest[:valueSize(kind, rest)])
			binary.LittleEndian.PutUint64(key[start-8:], uint64(len(key)-start))
		}
	}
	c.scratch = key
	return xxhash.Sum64(key)
}

func (l *column) appendValueText(dst, value []byte) []byte {
	switch l.storedKind() {
	case tfexample.FloatKind:
		return append(dst, value...)
	case tfexample.BytesKind:
		_, size := binary.Uvarint(value[1:])
		return append(dst, value[1+size:]...)
	}
	v, _ := binary.Uvarint(value)
	if l.flip != 0 {
		return strconv.AppendUint(dst, v, 10)
	}
	return strconv.AppendInt(dst, int64(v), 10)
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
