package encode

import (
	"encoding/binary"
	"math/bits"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// The tags of length-delimited fields. Every field of an Example is one.
const (
	firstField  = 1<<3 | 2
	secondField = 2<<3 | 2
)

// newShortEntry describes the entries whose lengths all take one byte, as most do. What
// writing one leaves past its end is overwritten by later keys, or lies between two records.
func newShortEntry(k *key) simd.ShortEntry {
	s := simd.ShortEntry{NameEnd: 4 + len(k.name)}
	size := s.NameEnd - 2 + simd.TailSize
	if k.form == packed {
		s.Least = 1
	}
	if k.form != packed && k.form != oneString || size+s.Least >= 1<<7 {
		return s
	}
	s.Span = 1<<7 - size - s.Least
	s.Tail = binary.LittleEndian.Uint64([]byte{secondField, 4, k.listTag(), 2, firstField, 0, 0, 0})
	appendField(append(s.Head[:0], firstField, byte(size)), firstField, []byte(k.name))
	return s
}

func (k *key) payloadsFrom(record int) *simd.Payloads {
	p := &k.rest
	p.Data, p.Start, p.Ends, p.Absent = k.payloads.Values, batch.Start(k.payloads.Ends, record), k.payloads.Ends[record:], k.absent[record:]
	return p
}

// addSizes adds the size of each record's entry.
func (k *key) addSizes(sizes []int) {
	if k.huge != nil {
		k.addHugeSizes(sizes)
		return
	}
	for record := 0; record < len(sizes); record++ {
		record += k.short.AddSizes(sizes[record:], k.payloadsFrom(record))
		if record < len(sizes) {
			sizes[record] += fieldSize(k.entrySize(len(k.payloads.At(record))))
		}
	}
}

// write puts each record's entry at its place in next, and moves that on.
func (k *key) write(out []byte, next []int) {
	if k.huge != nil {
		k.writeHuge(out, next)
		return
	}
	for record := 0; record < len(next); record++ {
		record += k.short.Write(out, next[record:], k.payloadsFrom(record))
		if record < len(next) && !k.absent[record] {
			next[record] = len(k.appendEntry(out[:next[record]], k.payloads.At(record)))
		}
	}
}

func fieldSize(size int) int { return 1 + (9*bits.Len(uint(size))+64)/64 + size }

func appendTag(dst []byte, tag byte, size int) []byte {
	return binary.AppendUvarint(append(dst, tag), uint64(size))
}

func appendField(dst []byte, tag byte, content []byte) []byte {
	return append(appendTag(dst, tag, len(content)), content...)
}

func (k *key) listTag() byte { return byte(k.kind)<<3 | 2 }

// listSize returns the size of the list message around a payload.
func listSize(f form, payload int) int {
	if f == oneString || f == packed && payload > 0 {
		return fieldSize(payload)
	}
	return payload
}

func (k *key) entrySize(payload int) int {
	if k.form != steps {
		payload = fieldSize(listSize(k.form, payload))
	}
	return fieldSize(len(k.name)) + fieldSize(payload)
}

func (k *key) appendEntry(dst, payload []byte) []byte {
	return append(k.appendEntryHead(dst, len(payload)), payload...)
}

// appendEntryHead appends all that stands before a payload of some size.
func (k *key) appendEntryHead(dst []byte, payload int) []byte {
	dst = append(appendTag(appendTag(dst, firstField, k.entrySize(payload)), firstField, len(k.name)), k.name...)
	if k.form == steps {
		return appendTag(dst, secondField, payload)
	}
	return k.appendFeatureHead(dst, secondField, k.form, payload)
}

// appendFeatureHead is that for a Feature, as the field with the given tag.
func (k *key) appendFeatureHead(dst []byte, tag byte, f form, payload int) []byte {
	list := listSize(f, payload)
	dst = appendTag(appendTag(dst, tag, fieldSize(list)), k.listTag(), list)
	if list != payload {
		dst = appendTag(dst, firstField, payload)
	}
	return dst
}
