package encode

import (
	"encoding/binary"
	"math/bits"
)

// The tags of length-delimited fields. Every field of an Example is one.
const (
	firstField  = 1<<3 | 2
	secondField = 2<<3 | 2
)

// An entry is short if all its lengths take one byte, as most do. It is written with moves of a fixed
// size, and what they write past its end is overwritten by later keys or lies between two records.
const (
	overshoot = 16
	// entryRoom is what writing a short entry may touch.
	entryRoom = 128 + 2*overshoot
	// tailSize covers the three tags and lengths between a key's name and its payload, and everyLength is 1 in each of those lengths.
	tailSize    = 6
	everyLength = 0x010001000100
)

// A shortEntry is a key's entry for an empty payload, and the sizes of payload for which it stays short.
type shortEntry struct {
	// head is the entry up to nameEnd, filled up to whole moves, and tail the rest.
	head    [][overshoot]byte
	tail    uint64
	nameEnd int
	// The payload may have least bytes, or fewer than span more.
	least, span int
}

func newShortEntry(k *key) shortEntry {
	s := shortEntry{nameEnd: 4 + len(k.name)}
	size := s.nameEnd - 2 + tailSize
	if k.form == packed {
		s.least = 1
	}
	if k.form != packed && k.form != oneString || size+s.least >= 1<<7 {
		return s
	}
	s.span = 1<<7 - size - s.least
	s.tail = binary.LittleEndian.Uint64([]byte{secondField, 4, k.listTag(), 2, firstField, 0, 0, 0})
	for head := appendField([]byte{firstField, byte(size)}, firstField, []byte(k.name)); len(head) > 0; {
		var move [overshoot]byte
		head = head[copy(move[:], head):]
		s.head = append(s.head, move)
	}
	return s
}

// addSizes adds the size of each record's entry.
func (k *key) addSizes(sizes []int) {
	start, empty := 0, k.short.nameEnd+tailSize
	least, span, absent, ends := k.short.least, uint(k.short.span), k.absent[:len(sizes)], k.payloads.Ends[:len(sizes)]
	for record, end := range ends {
		size := empty + end - start
		if uint(end-start-least) >= span {
			size = fieldSize(k.entrySize(end - start))
		}
		if absent[record] {
			size = 0
		}
		sizes[record] += size
		start = end
	}
}

// write puts each record's entry at its place in next, and moves that on. The last entryRoom bytes of out are spare.
func (k *key) write(out []byte, next []int) {
	start, s := 0, &k.short
	data, absent, ends := k.payloads.Values[:cap(k.payloads.Values)], k.absent[:len(next)], k.payloads.Ends[:len(next)]
	for record, end := range ends {
		at, size := next[record], end-start
		if uint(size-s.least) >= uint(s.span) {
			if !absent[record] {
				next[record] = len(k.appendEntry(out[:at], data[start:end]))
			}
			start = end
			continue
		}
		// Gaps come at random, so their entries go to the spare bytes, which takes no branch.
		after := at + s.nameEnd + tailSize + size
		if absent[record] {
			at, after = len(out)-entryRoom, at
		}
		next[record] = after
		entry, nameEnd := (*[entryRoom]byte)(out[at:at+entryRoom]), s.nameEnd&127
		*(*[overshoot]byte)(entry[:]) = s.head[0]
		for i := 1; i < len(s.head); i++ {
			*(*[overshoot]byte)(entry[i&7*overshoot:]) = s.head[i]
		}
		entry[1] = byte(nameEnd - 2 + tailSize + size)
		binary.LittleEndian.PutUint64(entry[nameEnd:], s.tail+uint64(size)*everyLength)
		if size <= overshoot && start+overshoot <= len(data) {
			*(*[overshoot]byte)(entry[nameEnd+tailSize:]) = [overshoot]byte(data[start : start+overshoot])
		} else {
			copy(entry[nameEnd+tailSize:], data[start:end])
		}
		start = end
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
	dst = append(appendTag(appendTag(dst, firstField, k.entrySize(len(payload))), firstField, len(k.name)), k.name...)
	if k.form == steps {
		return appendField(dst, secondField, payload)
	}
	return k.appendFeature(dst, secondField, k.form, payload)
}

// appendFeature appends a Feature as the field with the given tag.
func (k *key) appendFeature(dst []byte, tag byte, f form, payload []byte) []byte {
	list := listSize(f, len(payload))
	dst = appendTag(appendTag(dst, tag, fieldSize(list)), k.listTag(), list)
	if list != len(payload) {
		dst = appendTag(dst, firstField, len(payload))
	}
	return append(dst, payload...)
}
