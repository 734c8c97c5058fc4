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
	// head is the entry's bytes up to its payload, for an empty payload. Where every
	// length takes one byte, an entry is this with the payload's length added to each.
	head []byte
	// shortLimit is the payload size from which that no longer holds.
	shortLimit int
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
	entry := c.appendEntry(nil, []byte{0})
	c.head, c.shortLimit = entry[:len(entry)-1], 0x80+2-(len(entry)-1)
	for _, i := range c.lengthBytes() {
		if c.shortLimit > 0 && i >= 0 {
			c.head[i]--
		}
	}
	return c
}

// lengthBytes returns where in head the lengths stand. A bytes list has one fewer.
func (c *column) lengthBytes() [4]int {
	if n := len(c.head); c.kind != tfexample.BytesKind {
		return [4]int{1, n - 5, n - 3, n - 1}
	}
	return [4]int{1, len(c.head) - 3, len(c.head) - 1, -1}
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

func (c *column) isShort(payload int) bool { return payload > 0 && payload < c.shortLimit }

// append appends the entry for the payload as it stands.
func (c *column) append(dst []byte) []byte {
	payload := *c.payload
	if !c.isShort(len(payload)) {
		return c.appendEntry(dst, payload)
	}
	dst = append(dst, c.head...)
	head, size := dst[len(dst)-len(c.head):], byte(len(payload))
	n := len(head)
	head[1] += size
	head[n-1] += size
	if head[n-3] += size; c.kind != tfexample.BytesKind {
		head[n-5] += size
	}
	return append(dst, payload...)
}

func (w *writer) append(dst []byte) ([]byte, *Error) {
	size := 0
	for i := range w.features {
		switch c := &w.features[i]; {
		case c.leaf.absent:
		case c.isShort(len(*c.payload)):
			size += len(c.head) + len(*c.payload)
		default:
			size += fieldSize(c.entrySize(len(*c.payload)))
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
