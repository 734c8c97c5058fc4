package tokenizer

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A cache remembers the ids of words, in at most 20 MiB.
//
// A short word with few ids stands whole in an entry, so that it takes one look at memory. It may be in either of two neighbours.
// The entry of any other points into the spill, which is emptied when it is full.
type cache struct {
	pairs  [][2]entry
	misses int
	// The spill has words, each followed by its ids in four bytes each. Dropped counts the bytes that it has had before.
	spill   []byte
	dropped uint64
}

// An entry's key is a short word's bytes with its size in the last, or a long word's hash and size.
//
// Each half of ids has three, and the top of the second has their count. If that is spilled,
// the first half says how many bytes the spill had been given before the word, and the rest of the second has the count.
type entry struct {
	key key
	ids [2]uint64
}

type key struct{ low, high uint64 }

const (
	longestShort = 15
	longestWord  = 512
	idBits       = 20
	countShift   = 3 * idBits
	mostShortIDs = 6
	spilled      = 15
	fewestPairs  = 1 << 9
	mostPairs    = 1 << 18
	mostSpill    = 4 << 20
)

// keyMasks has the bits of a key that a word of each size fills.
var keyMasks = func() (masks [longestShort + 1]key) {
	for size := range masks {
		masks[size] = key{1<<(8*min(size, 8)) - 1, 1<<(8*max(size-8, 0)) - 1}
	}
	return masks
}()

func shortKey(wide *[16]byte, size uint) key {
	mask := &keyMasks[size&longestShort]
	return key{binary.LittleEndian.Uint64(wide[:]) & mask.low, binary.LittleEndian.Uint64(wide[8:])&mask.high | uint64(size)<<56}
}

func keyOf(word []byte) key {
	if len(word) > longestShort {
		return key{xxhash.Sum64(word), 0xff<<56 | uint64(len(word))}
	}
	var wide [16]byte
	return shortKey(&wide, uint(copy(wide[:], word)))
}

func (k key) hash() int {
	high, low := bits.Mul64(k.low^0x243f6a8885a308d3, k.high^0x9e3779b97f4a7c15)
	return int(high ^ low)
}

func (e *entry) unpack(out *[mostShortIDs]int64) {
	const mask = 1<<idBits - 1
	first, second := int64(e.ids[0]), int64(e.ids[1])
	out[0], out[1], out[2] = first&mask, first>>idBits&mask, first>>(2*idBits)&mask
	out[3], out[4], out[5] = second&mask, second>>idBits&mask, second>>(2*idBits)&mask
}

// makeRoom grows the table once enough words have been missed.
func (c *cache) makeRoom() {
	if c.pairs == nil || c.misses > len(c.pairs)/4 && len(c.pairs) < mostPairs {
		c.dropped = max(c.dropped, 1) // so that nothing stands at 0
		c.pairs, c.misses = make([][2]entry, min(max(32*len(c.pairs), fewestPairs), mostPairs)), 0
	}
}

func (c *cache) pairFor(own key) *[2]entry { return &c.pairs[own.hash()&(len(c.pairs)-1)] }

// bringForward reports whether the pair has a key. Either way the first entry is then the one to use for it.
func bringForward(pair *[2]entry, own key) bool {
	if pair[0].key != own {
		pair[0], pair[1] = pair[1], pair[0]
	}
	return pair[0].key == own
}

// appendEntry reports false if the spill no longer has the word, or has another with its hash.
func (c *cache) appendEntry(dst []int64, e *entry, word []byte) (_ []int64, isThere bool) {
	if count := int(e.ids[1] >> countShift); count != spilled {
		dst = slices.Grow(dst, mostShortIDs)
		e.unpack((*[mostShortIDs]int64)(dst[len(dst) : len(dst)+mostShortIDs]))
		return dst[:len(dst)+count], true
	}
	if e.ids[0] < c.dropped {
		return dst, false
	}
	ids, isThere := bytes.CutPrefix(c.spill[e.ids[0]-c.dropped:], word)
	if !isThere {
		return dst, false
	}
	for i := range int(uint32(e.ids[1])) {
		dst = append(dst, int64(binary.LittleEndian.Uint32(ids[4*i:])))
	}
	return dst, true
}

func (c *cache) newEntry(own key, word []byte, ids []int64) entry {
	if len(word) <= longestShort && len(ids) <= mostShortIDs {
		var all [mostShortIDs]uint64
		for i, id := range ids {
			all[i] = uint64(id)
		}
		if all[0]|all[1]|all[2]|all[3]|all[4]|all[5] < 1<<idBits {
			first := all[0] | all[1]<<idBits | all[2]<<(2*idBits)
			second := all[3] | all[4]<<idBits | all[5]<<(2*idBits)
			return entry{own, [2]uint64{first, second | uint64(len(ids))<<countShift}}
		}
	}
	if len(c.spill)+len(word)+4*len(ids) > mostSpill {
		c.dropped += uint64(len(c.spill))
		c.spill = c.spill[:0]
	}
	if cap(c.spill) < mostSpill && len(c.spill) > mostSpill/64 {
		c.spill = append(make([]byte, 0, mostSpill), c.spill...)
	}
	made := entry{own, [2]uint64{c.dropped + uint64(len(c.spill)), spilled<<countShift | uint64(len(ids))}}
	c.spill = append(c.spill, word...)
	for _, id := range ids {
		c.spill = binary.LittleEndian.AppendUint32(c.spill, uint32(id))
	}
	return made
}
