package record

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

// A key is one of a record's, with the part of a leaf that it stores.
type key struct {
	name string
	kind tfexample.Kind
	leaf *leaf
	// depth is that of the lists whose lengths it stores, if it is above 0. isShape says that it stores tensors' shapes.
	depth   int
	isShape bool
	// heads has the entry's head for payloads whose lengths all take one byte, and two.
	heads [2]head
}

// An entry is a key, and where one Converter gathers its payload.
type entry struct {
	*key
	column  *column
	payload *[]byte
}

// A head is an entry's bytes up to its payload, for payloads of least up to most bytes.
type head struct {
	bytes       []byte
	least, most int
}

// A writer joins the leaves' payloads into canonical bytes: keys in order, numbers packed.
type writer struct {
	stored   []*column
	features []entry
	// featureLists are the sequences of a SequenceExample.
	featureLists    []entry
	sequenceExample bool
	steps, lists    []byte
}

func (l *leaf) storedKind() tfexample.Kind {
	switch {
	case l.DType.IsBytes() || l.isEncoded:
		return tfexample.BytesKind
	case l.DType.IsFloat():
		return tfexample.FloatKind
	}
	return tfexample.Int64Kind
}

func newKeys(leaves []*leaf, sequenceExample bool) (features, featureLists []*key) {
	for _, l := range leaves {
		for i, names := range l.Keys(sequenceExample) {
			k := key{name: names.Values, kind: l.storedKind(), leaf: l}
			if i == 1 {
				k.kind, k.isShape = tfexample.Int64Kind, true
			}
			if sequenceExample && l.SequenceRank > 0 {
				featureLists = append(featureLists, withHeads(k))
			} else {
				features = append(features, withHeads(k))
			}
			for level, name := range names.RowLengths {
				features = append(features, withHeads(key{name: name, kind: tfexample.Int64Kind, leaf: l, depth: level + 1}))
			}
		}
	}
	byName := func(a, b *key) int { return cmp.Compare(a.name, b.name) }
	slices.SortFunc(features, byName)
	slices.SortFunc(featureLists, byName)
	return features, featureLists
}

func withHeads(k key) *key {
	for i, least := range []int{1, 1 << 7} {
		entry := k.appendEntry(nil, make([]byte, least))
		// The entry's own length is the greatest. It follows the tag and takes i+1 bytes.
		room := 1<<(7*(i+1)) - 1 - (len(entry) - 2 - i)
		k.heads[i] = head{slices.Clone(entry[:len(entry)-least]), least, least + room}
	}
	return &k
}

func (c *Converter) entries(keys []*key) (entries []entry) {
	for _, k := range keys {
		l := &c.columns[k.leaf.first]
		e := entry{k, l, &l.values}
		if k.isShape {
			e.payload = &l.encoder.shapes
		} else if k.depth > 0 {
			e.payload = &l.lengths[k.depth]
		}
		entries = append(entries, e)
	}
	return entries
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
func (c *key) listSize(payload int) int {
	if c.kind == tfexample.BytesKind || payload == 0 {
		return payload
	}
	return fieldSize(payload)
}

func (c *key) entrySize(payload int) int {
	return fieldSize(len(c.name)) + fieldSize(fieldSize(c.listSize(payload)))
}

func (c *key) listTag() byte { return byte(c.kind)<<3 | 2 }

// appendFeature appends a Feature as the field with the given tag.
func (c *key) appendFeature(dst []byte, tag byte, payload []byte) []byte {
	list := c.listSize(len(payload))
	dst = appendTag(appendTag(dst, tag, fieldSize(list)), c.listTag(), list)
	if list != len(payload) {
		dst = appendTag(dst, firstField, len(payload))
	}
	return append(dst, payload...)
}

func (c *key) appendEntry(dst, payload []byte) []byte {
	dst = appendTag(appendTag(dst, firstField, c.entrySize(len(payload))), firstField, len(c.name))
	return c.appendFeature(append(dst, c.name...), secondField, payload)
}

// size returns that of the entry for the payload as it stands, as a field.
func (c *entry) size() int {
	size := len(*c.payload)
	if h := &c.heads[min(size>>7, 1)]; size >= h.least && size <= h.most {
		return len(h.bytes) + size
	}
	return fieldSize(c.entrySize(size))
}

// append appends the entry for the payload as it stands. Most need only the lengths in a head raised.
func (c *entry) append(dst []byte) []byte {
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
	dst[0] = byte(length)
	if width == 2 {
		dst[0], dst[1] = byte(length)|0x80, byte(length>>7)
	}
}

func (w *writer) append(dst []byte) ([]byte, *Error) {
	size := 0
	for i := range w.features {
		if c := &w.features[i]; !c.column.absent {
			size += c.size()
		}
	}
	w.joinFeatureLists()
	if fieldSize(size)+fieldSize(len(w.lists)) > math.MaxInt32 {
		return dst, &Error{Kind: kindSize, Cause: "the record would be larger than 2 GiB, which no protocol buffer can be"}
	}
	dst = appendTag(slices.Grow(dst, fieldSize(size)), firstField, size)
	for i := range w.features {
		if c := &w.features[i]; !c.column.absent {
			dst = c.append(dst)
		}
	}
	if w.sequenceExample {
		dst = appendField(dst, secondField, w.lists)
	}
	return dst, nil
}
