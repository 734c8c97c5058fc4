package batch

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/memory"
)

// AppendKey appends a record's value. Equal values give equal bytes, and none are the start of another's.
// Datasets store hashes of these bytes, so they are part of the format.
func (c *Column) AppendKey(dst []byte, record int) []byte {
	if c.Leaf.Optional {
		if c.Absent[record] {
			return append(dst, 0)
		}
		dst = append(dst, 1)
	}
	if c.IsScalar {
		return c.appendScalarKey(dst, record)
	}
	for depth := range c.Lengths {
		dst = appendCounted(dst, c.Lengths[depth].At(record))
	}
	if c.Dims > 0 {
		dst = appendCounted(dst, c.Shapes.At(record))
	}
	start, end := c.Start(record), c.Ends[record]
	dst = binary.AppendUvarint(dst, uint64(end-start))
	for i := start; i < end; i++ {
		dst = c.appendValueKey(dst, i)
	}
	return dst
}

func (c *Column) appendScalarKey(dst []byte, i int) []byte {
	// Zero has two signs, and NaN many forms.
	switch {
	case c.Kind != Float:
	case c.Floats[i] == 0:
		return binary.LittleEndian.AppendUint64(dst, 0)
	case math.IsNaN(c.Floats[i]):
		return binary.LittleEndian.AppendUint64(dst, math.MaxUint64)
	}
	return c.appendValueKey(dst, i)
}

func (c *Column) appendValueKey(dst []byte, i int) []byte {
	switch c.Kind {
	case Int:
		return binary.AppendVarint(dst, c.Ints[i])
	case Float:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(c.Floats[i]))
	}
	text := c.Texts.At(i)
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func appendCounted(dst []byte, list []int64) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(list)))
	for _, v := range list {
		dst = binary.AppendVarint(dst, v)
	}
	return dst
}

// A KeyHasher holds one goroutine's buffer for the 128-bit hash by which keys are compared.
type KeyHasher struct{ key []byte }

// Hash returns the two halves of the hash of a record's values in some columns, after a prefix.
func (h *KeyHasher) Hash(prefix []byte, columns []*Column, record int) (high, low int64) {
	if len(prefix) >= largePrefix {
		return h.hashAfterLarge(prefix, columns, record)
	}
	h.key = append(h.key[:0], prefix...)
	for _, c := range columns {
		h.key = c.AppendKey(h.key, record)
	}
	hash := xxh3.Hash128(h.key)
	if cap(h.key) >= memory.Huge {
		memory.Empty(&h.key)
	}
	return int64(hash.Hi), int64(hash.Lo)
}

// HashAll is Hash without a prefix, for each of so many records as the results have room for.
func (h *KeyHasher) HashAll(high, low []int64, columns []*Column) {
	if c := columns[0]; len(columns) == 1 && c.IsScalar && c.Kind == Int && !c.Leaf.Optional {
		var key [binary.MaxVarintLen64]byte
		for record, v := range c.Ints {
			hash := xxh3.Hash128(key[:binary.PutVarint(key[:], v)])
			high[record], low[record] = int64(hash.Hi), int64(hash.Lo)
		}
		return
	}
	for record := range high {
		high[record], low[record] = h.Hash(nil, columns, record)
	}
}

const largePrefix = 1 << 20

// hashAfterLarge gives the same without a copy of the prefix.
func (h *KeyHasher) hashAfterLarge(prefix []byte, columns []*Column, record int) (high, low int64) {
	stream := xxh3.New()
	_, _ = stream.Write(prefix) // a hash takes all
	for _, c := range columns {
		_, _ = stream.Write(c.AppendKey(nil, record))
	}
	hash := stream.Sum128()
	return int64(hash.Hi), int64(hash.Lo)
}

// IsBlank reports whether a record's value says nothing, so that as a key it equals no other:
// it is missing, NaN, a label of no class, text that is only space, or a list that is empty or has such a value.
func (c *Column) IsBlank(record int) bool {
	if c.Absent[record] {
		return true
	}
	start, end := c.Start(record), c.Start(record+1)
	switch {
	case start == end:
		return true
	case c.Kind == Float:
		return slices.ContainsFunc(c.Floats[start:end], math.IsNaN)
	case c.Kind == Int:
		return c.Leaf.Feature.Type == schema.ClassLabel && slices.Contains(c.Ints[start:end], -1)
	}
	for i := start; i < end; i++ {
		if c.isBlankText(c.Texts.At(i)) {
			return true
		}
	}
	return false
}

func (c *Column) isBlankText(text []byte) bool {
	switch {
	case c.Leaf.DType == schema.Bytes:
		return len(text) == 0
	case c.Leaf.Feature.Type == schema.JSON:
		return string(text) == "null" || string(text) == `""`
	}
	return len(bytes.TrimSpace(text)) == 0
}
