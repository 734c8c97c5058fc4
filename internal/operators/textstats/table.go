package textstats

import (
	"math/bits"
	"slices"
)

// A table counts the hashes of one text.
type table struct {
	slots []slot
	shift uint
}

type slot struct {
	hash  uint64
	count int32
	// isMet is for the table's user.
	isMet bool
}

// reset empties it, and makes room for so many hashes.
func (t *table) reset(hashes int) {
	size := bits.Len(uint(2*hashes) | 1)
	t.slots, t.shift = slices.Grow(t.slots[:0], 1<<size)[:1<<size], uint(64-size)
	clear(t.slots)
}

// add counts a hash, and returns the number of its slot.
func (t *table) add(hash uint64) int {
	for i := int(hash >> (t.shift & 63)); ; i = (i + 1) & (len(t.slots) - 1) {
		// One test for both an empty slot and an equal hash, since which it will be is hard to foresee.
		if s := &t.slots[i]; min(s.hash^hash, uint64(s.count)) == 0 {
			s.hash = hash
			s.count++
			return i
		}
	}
}
