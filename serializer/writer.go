package serializer

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/recordmill/recordmill/tfexample"
)

// The tags of length-delimited fields. Every field of an Example is one.
const (
	firstField  = 1<<3 | 2
	secondField = 2<<3 | 2
)

// A column is one key of the record, and where its payload gathers.
type column struct {
	payload *[]byte
	leaf    *leaf
	key     string
	kind    tfexample.Kind
	// heads has the entry's head for payloads whose lengths all take one byte, and two.
	heads [2]head
}

// A head is an entry's bytes up to its payload, for payloads of least up to most bytes.
type head struct {
	bytes       []byte
	least, most int
}

// A writer joins the leaves' payloads into canonical bytes: keys in order, numbers packed.
type writer struct {
	features []column
	// featureLists are the sequences of a SequenceExample.
	featureLists    []column
	sequenceExample bool
	steps, lists    []byte
}

func (l *leaf) storedKind() tfexample.Kind {
	switch {
	case l.DType.IsBytes() || l.encoder != nil:
		return tfexample.BytesKind
	case l.DType.IsFloat():
		return tfexample.FloatKind
	}
	return tfexample.Int64Kind
}

func newWriter(leaves []*leaf, sequenceExample bool) writer {
	w := writer{sequenceExample: sequenceExample}
	for _, l := range leaves {
		for i, keys := range l.Keys(sequenceExample) {
			c := newColumn(l, keys.Values, l.storedKind(), &l.values)
			if i == 1 {
				c = newColumn(l, keys.Values, tfexample.Int64Kind, &l.encoder.shapes)
			}
			if sequenceExample && l.SequenceRank > 0 {
				w.featureLists = append(w.featureLists, c)
			} else {
				w.features = append(w.features, c)
			}
			for level, key := range keys.RowLengths {
				w.features = append(w.features, newColumn(l, key, tfexample.Int64Kind, &l.lengths[level+1]))
			}
		}
	}
	byKey := func(a, b column) int { return cmp.Compare(a.key, b.key) }
	slices.SortFunc(w.features, byKey)
	slices.SortFunc(w.featureLists, byKey)
	return w
}

func newColumn(l *leaf, key string, kind tfexample.Kind, payload *[]byte) column {
	c := column{leaf: l, key: key, kind: kind, payload: payload}
	for i, least := range []int{1, 1 << 7} {
		entry := c.appendEntry(nil, make([]byte, least))
		// The entry's own length is the greatest. It follows the tag and takes i+1 bytes.
		room := 1<<(7*(i+1)) - 1 - (len(entry) - 2 - i)
		c.heads[i] = head{slices.Clone(entry[:len(entry)-least]), least, least + room}
	}
	return c
}

func fieldSize(size int) int {
	if size < 1<<7 {
		return 2 + size
	}
	return 1 + (9*bits.Len(uint(size))+64)/64 + size
}

func appendTag(dst []byte, tag byte, size int) []byte {
	return binary.AppendUvarint(append(dst, tag), uint64(size))
}

func appendField(dst []byte, tag byte, content []byte) []byte {
	return append(appendTag(dst, tag, len(content)), content...)
}

// listSize returns the size of the list message around a payload.
func (c *column) listSize(payload int) int {
	if c.kind == tfexample.BytesKind || payload == 0 {
		return payload
	}
	return fieldSize(payload)
}

func (c *column) entrySize(payload int) int {
	return fieldSize(len(c.key)) + fieldSize(fieldSize(c.listSize(payload)))
}

func (c *column) listTag() byte { return byte(c.kind)<<3 | 2 }

// appendFeature appends a Feature as the field with the given tag.
func (c *column) appendFeature(dst []byte, tag byte, payload []byte) []byte {
	list := c.listSize(len(payload))
	dst = appendTag(appendTag(dst, tag, fieldSize(list)), c.listTag(), list)
	if list != len(payload) {
		dst = appendTag(dst, firstField, len(payload))
	}
	return append(dst, payload...)
}

func (c *column) appendEntry(dst, payload []byte) []byte {
	dst = appendTag(appendTag(dst, firstField, c.entrySize(len(payload))), firstField, len(c.key))
	return c.appendFeature(append(dst, c.key...), secondField, payload)
}

// size returns that of the entry for the payload as it stands, as a field.
func (c *column) size() int {
	size := len(*c.payload)
	if h := &c.heads[min(size>>7, 1)]; size >= h.least && size <= h.most {
		return len(h.bytes) + size
	}
	return fieldSize(c.entrySize(size))
}

// append appends the entry for the payload as it stands. Most need only the lengths in a head raised.
func (c *column) append(dst []byte) []byte {
	payload := *c.payload
	width := min(len(payload)>>7, 1) + 1
	h := &c.heads[width-1]
	if len(payload) < h.least || len(payload) > h.most {
		return c.appendEntry(dst, payload)
	}
	dst = append(dst, h.bytes...)
	head := dst[len(dst)-len(h.bytes):]
	// The innermost fields are a tag and a length each. A bytes list has one fewer.
	inner := 3
	if c.kind == tfexample.BytesKind {
		inner = 2
	}
	putLength(head[1:], width, len(head)-1-width+len(payload))
	for i := range inner {
		after := i * (1 + width)
		putLength(head[len(head)-after-width:], width, after+len(payload))
	}
	return append(dst, payload...)
}

func putLength(dst []byte, width, length int) {
	if dst[0] = byte(length); width == 2 {
		dst[0], dst[1] = byte(length)|0x80, byte(length>>7)
	}
}

func (w *writer) append(dst []byte) ([]byte, *Error) {
	size := 0
	for i := range w.features {
		if c := &w.features[i]; !c.leaf.absent {
			size += c.size()
		}
	}
	w.joinFeatureLists()
	if fieldSize(size)+fieldSize(len(w.lists)) > math.MaxInt32 {
		return dst, &Error{Kind: kindSize, Cause: "the record would be larger than 2 GiB, which no protocol buffer can be"}
	}
	dst = appendTag(slices.Grow(dst, fieldSize(size)), firstField, size)
	for i := range w.features {
		if c := &w.features[i]; !c.leaf.absent {
			dst = c.append(dst)
		}
	}
	if w.sequenceExample {
		dst = appendField(dst, secondField, w.lists)
	}
	return dst, nil
}
