package tfexample

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

const leastSlots = 16

// seed is random so that no record can be built to make its keys collide.
var seed = maphash.MakeSeed()

// A table is a map that keeps its keys in order of arrival and, unlike Go's own,
// can borrow them as byte slices.
type table[V any] struct {
	entries []tableEntry[V]
	// slots are probed in turn from a key's hash. Each is an index into entries plus
	// one, or 0 if free. Their number is a power of two, and at most half are taken.
	// There are none while the keys have come in rising order, as canonical writers put them.
	slots []uint32
	// lastPrefix is the first eight bytes of the last key.
	lastPrefix uint64
}

type tableEntry[V any] struct {
	key   []byte
	value V
}

func (t *table[V]) reset() { t.entries, t.slots, t.lastPrefix = t.entries[:0], t.slots[:0], 0 }

// follows reports whether a key keeps the order, and so is new. The caller then adds it.
func (t *table[V]) follows(key []byte, prefix uint64) bool {
	last := t.lastPrefix
	t.lastPrefix = prefix
	return len(t.slots) == 0 && (prefix > last || len(t.entries) == 0 || string(key) > string(t.entries[len(t.entries)-1].key))
}

func (t *table[V]) resize(keys int) {
	size := max(leastSlots, 2<<bits.Len(uint(keys)))
	t.slots = slices.Grow(t.slots[:0], size)[:size]
	clear(t.slots)
}

// slot returns the slot that holds key, or else the free one where it belongs.
func (t *table[V]) slot(key []byte) *uint32 {
	mask := uint64(len(t.slots) - 1)
	for i := maphash.Bytes(seed, key); ; i++ {
		if slot := &t.slots[i&mask]; *slot == 0 || bytes.Equal(t.entries[*slot-1].key, key) {
			return slot
		}
	}
}

// put sets the value of key, and returns the one that it had before, if any.
func (t *table[V]) put(key []byte, value V) (old V, replaced bool) {
	if 2*len(t.entries) >= len(t.slots) {
		t.resize(max(len(t.entries), min(cap(t.entries), 256)))
		for i := range t.entries {
			*t.slot(t.entries[i].key) = uint32(i + 1)
		}
	}
	slot := t.slot(key)
	if *slot != 0 {
		e := &t.entries[*slot-1]
		old, e.value = e.value, value
		return old, true
	}
	t.entries = append(t.entries, tableEntry[V]{key, value})
	*slot = uint32(len(t.entries))
	return old, false
}

func (t *table[V]) get(key []byte) (value V, ok bool) {
	if len(t.slots) == 0 {
		i, found := slices.BinarySearchFunc(t.entries, key, func(e tableEntry[V], key []byte) int { return bytes.Compare(e.key, key) })
		if found {
			value = t.entries[i].value
		}
		return value, found
	}
	slot := t.slot(key)
	if *slot == 0 {
		return value, false
	}
	return t.entries[*slot-1].value, true
}
