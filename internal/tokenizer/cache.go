package tokenizer

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/recordmill/recordmill/internal/textset"
)

// A cache remembers the ids of words, in at most about 20 MiB.
//
// A short word with few ids stands whole in an entry, so that it takes one look at memory. It may be in either of two neighbours.
// Any other goes into a set, which is emptied when it is full.
type cache struct {
	entries []entry
	misses  int
	long    textset.Set
	ends    []int32
	ids     []int32
}

// An entry's key is a word's bytes, with its size in the last. Each half of its ids has three, and the top of the last has their count.
type entry struct {
	key [2]uint64
	ids [2]uint64
}

const (
	longestShort = 15
	idBits       = 20
	mostShortIDs = 6
	longestWord  = 512
	fewestSlots  = 1 << 10
	mostSlots    = 1 << 18
	mostLongSize = 8 << 20
)

var keyMasks = func() (masks [longestShort + 1][2]uint64) {
	for size := range masks {
		masks[size] = [2]uint64{1<<(8*min(size, 8)) - 1, 1<<(8*max(size-8, 0)) - 1}
	}
	return masks
}()

// keyOf takes a word with room for 16 bytes.
func keyOf(word []byte) [2]uint64 {
	mask, wide := &keyMasks[len(word)&longestShort], word[:16]
	return [2]uint64{binary.LittleEndian.Uint64(wide) & mask[0], binary.LittleEndian.Uint64(wide[8:])&mask[1] | uint64(len(word))<<56}
}

func (c *cache) pair(key [2]uint64) *[2]entry {
	high, low := bits.Mul64(key[0]^0x243f6a8885a308d3, key[1]^0x9e3779b97f4a7c15)
	return (*[2]entry)(c.entries[int(high^low)&(len(c.entries)-2):])
}

// appendTo needs room for mostShortIDs more.
func (e *entry) appendTo(dst []int64) []int64 {
	const mask = 1<<idBits - 1
	out, first, second := (*[mostShortIDs]int64)(dst[len(dst):len(dst)+mostShortIDs]), int64(e.ids[0]), int64(e.ids[1])
	out[0], out[1], out[2] = first&mask, first>>idBits&mask, first>>(2*idBits)&mask
	out[3], out[4], out[5] = second&mask, second>>idBits&mask, second>>(2*idBits)&mask
	return dst[:len(dst)+int(e.ids[1]>>60)]
}

func (e *Encoder) appendWords(dst []int64, w *words) []int64 {
	for _, s := range w.spans {
		word := w.text[s.start:s.end]
		if len(word) <= longestShort && cap(word) >= 16 && cap(dst)-len(dst) >= mostShortIDs && e.cache.entries != nil {
			key := keyOf(word)
			if first := &e.cache.pair(key)[0]; first.key[0] == key[0] && first.key[1] == key[1] {
				dst = first.appendTo(dst)
				continue
			}
		}
		dst = e.appendWord(dst, word)
	}
	return dst
}

func (e *Encoder) appendWord(dst []int64, word []byte) []int64 {
	if len(word) > longestShort {
		return e.appendLong(dst, word)
	}
	c, roomy := &e.cache, word
	if cap(word) < 16 {
		roomy = append(make([]byte, 0, 16), word...)
	}
	if c.entries == nil || c.misses > len(c.entries)/2 && len(c.entries) < mostSlots {
		c.entries, c.misses = make([]entry, max(16*len(c.entries), fewestSlots)), 0
	}
	key := keyOf(roomy)
	pair := c.pair(key)
	if pair[1].key == key {
		pair[0], pair[1] = pair[1], pair[0]
	}
	if pair[0].key == key {
		return pair[0].appendTo(slices.Grow(dst, mostShortIDs))
	}
	start := len(dst)
	if c.misses++; len(word) > mostShortIDs && c.long.Find(word) >= 0 {
		return e.appendLong(dst, word)
	}
	dst, mayRemember := e.appendNew(dst, word)
	made := entry{key: key, ids: [2]uint64{1: uint64(len(dst)-start) << 60}}
	if !mayRemember {
		return dst
	} else if len(dst)-start > mostShortIDs {
		c.addLong(word, dst[start:])
		return dst
	}
	for i, id := range dst[start:] {
		if id >= 1<<idBits {
			return dst
		}
		made.ids[i/3] |= uint64(id) << (i % 3 * idBits)
	}
	pair[0], pair[1] = made, pair[0]
	return dst
}

func (e *Encoder) appendLong(dst []int64, word []byte) []int64 {
	c, start := &e.cache, len(dst)
	if number := c.long.Find(word); number >= 0 {
		for _, id := range c.ids[c.ends[number]:c.ends[number+1]] {
			dst = append(dst, int64(id))
		}
		return dst
	}
	dst, mayRemember := e.appendNew(dst, word)
	if mayRemember && len(word) <= longestWord {
		c.addLong(word, dst[start:])
	}
	return dst
}

func (c *cache) addLong(word []byte, ids []int64) {
	if c.ends == nil || c.long.Size()+4*len(c.ids) > mostLongSize {
		c.long.Clear()
		c.ends, c.ids = append(c.ends[:0], 0), c.ids[:0]
	}
	if c.long.Add(word) == len(c.ends)-1 {
		for _, id := range ids {
			c.ids = append(c.ids, int32(id))
		}
		c.ends = append(c.ends, int32(len(c.ids)))
	}
}
