package learn

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

// A tally counts keys. It is several times as quick as a map.
type tally struct {
	// slots is as long as a power of two. A free one has the count 0.
	slots []slot
	len   int
}

type slot struct {
	key   uint64
	count int64
}

func newTally(slots int) tally { return tally{slots: make([]slot, slots)} }

// find returns the key's slot, or the free one that it would get.
func (t *tally) find(key uint64) *slot {
	// The keys of small integers differ only in their high bits.
	for i := (key ^ key>>32) * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		if at := &t.slots[i&uint64(len(t.slots)-1)]; at.key == key || at.count == 0 {
			return at
		}
	}
}

func (t *tally) add(key uint64, count int64) {
	// A sparse table seldom needs a second look, which costs a branch that cannot be foreseen.
	if 4*t.len > len(t.slots) {
		t.rebuild(2*len(t.slots), 0)
	}
	at := t.find(key)
	if at.count == 0 {
		at.key = key
		t.len++
	}
	at.count += count
}

// rebuild moves the counts to so many slots, and drops so many bits of each key.
func (t *tally) rebuild(slots int, shift uint) {
	old := *t
	*t = newTally(slots)
	for key, count := range old.all() {
		t.add(key>>shift, count)
	}
}

func (t *tally) all() iter.Seq2[uint64, int64] {
	return func(yield func(uint64, int64) bool) {
		for _, at := range t.slots {
			if at.count > 0 && !yield(at.key, at.count) {
				return
			}
		}
	}
}

// A histogram counts numbers exactly, in a bounded number of cells. A cell is a key without its last bits,
// of which more are dropped whenever the cells are too many.
type histogram struct {
	cells     tally
	mostCells int
	shift     uint
	// hasRemainders says that numbers with one key may differ.
	hasRemainders bool
}

// isExact reports whether all the numbers in a cell are equal.
func (h *histogram) isExact() bool { return h.shift == 0 && !h.hasRemainders }

func (h *histogram) add(key uint64, count int64) {
	h.cells.add(key>>h.shift, count)
	if h.cells.len > h.mostCells {
		h.coarsen()
	}
}

// coarsen drops the fewest bits that leave room for more cells.
func (h *histogram) coarsen() {
	var keys []uint64
	for key := range h.cells.all() {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	// Two neighbours join once the highest bit in which they differ is dropped.
	var joined [65]int
	for i := 1; i < len(keys); i++ {
		joined[bits.Len64(keys[i]^keys[i-1])]++
	}
	more := uint(0)
	for cells := len(keys); cells > h.mostCells/2; cells -= joined[more] {
		more++
	}
	h.drop(more)
}

func (h *histogram) drop(bits uint) {
	h.shift += bits
	h.cells.rebuild(len(h.cells.slots), bits)
}

// encode returns a byte for the shift, one for hasRemainders, and then two varints for each cell: its key and its count.
func (h *histogram) encode() []byte {
	data := []byte{byte(h.shift), 0}
	if h.hasRemainders {
		data[1] = 1
	}
	for cell, count := range h.cells.all() {
		data = binary.AppendUvarint(data, cell)
		data = binary.AppendUvarint(data, uint64(count))
	}
	return data
}

// merge adds one that has been encoded.
func (h *histogram) merge(data []byte) {
	shift := uint(data[0])
	if shift > h.shift {
		h.drop(shift - h.shift)
	}
	h.hasRemainders = h.hasRemainders || data[1] != 0
	for data = data[2:]; len(data) > 0; {
		cell, cellSize := binary.Uvarint(data)
		count, countSize := binary.Uvarint(data[cellSize:])
		h.add(cell<<shift, int64(count))
		data = data[cellSize+countSize:]
	}
}
