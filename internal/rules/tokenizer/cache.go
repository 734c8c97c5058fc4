package tokenizer

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/textset"
)

// A cache remembers the ids of words, in at most about 30 MiB.
//
// A short word with few ids stands whole in an entry, so that it takes one look at memory. It may be in either of two neighbours.
// Any other goes into a set, which is emptied when it is full.
type cache struct {
	entries []entry
	misses  int
	// touched keeps the compiler from dropping loads.
	touched uint64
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
	mostSlots    = 1 << 19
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

// appendWords first touches the entries of many words. Nothing waits for those loads, so they overlap.
func (e *Encoder) appendWords(text []byte, spans []span) {
	var keys [64][2]uint64
	var pairs [len(keys)]*[2]entry
	dst, c := e.ids, &e.cache
	for ; len(spans) > 0 && !e.hasFailed(); spans = spans[min(len(spans), len(keys)):] {
		some, touched := spans[:min(len(spans), len(keys))], uint64(0)
		c.makeRoom()
		for i, s := range some {
			keys[i] = noKey
			if word := text[s.start:s.end]; len(word) <= longestShort && cap(word) >= 16 {
				keys[i] = keyOf(word)
			}
			pairs[i] = c.pair(keys[i])
		}
		for _, pair := range pairs[:len(some)] {
			touched += pair[0].key[0]
		}
		c.touched, dst = touched, slices.Grow(dst, mostShortIDs*len(some))
		for i, s := range some {
			if first, key := &pairs[i][0], &keys[i]; first.key[0] == key[0] && first.key[1] == key[1] {
				dst = first.appendTo(dst)
			} else {
				dst = slices.Grow(e.appendWord(dst, text[s.start:s.end]), mostShortIDs*len(some))
			}
		}
		e.ids = dst
	}
}

// appendNew makes the ids of a word that is not remembered.
func (e *Encoder) appendNew(dst []int64, word []byte) (_ []int64, mayRemember bool) {
	special := e.special
	e.ids = dst
	e.appendFrom(e.cachedStage, piece{text: word})
	return e.ids, e.err == nil && e.special == special
}

// noKey is that of no word.
var noKey = [2]uint64{1: 0xff << 56}

// makeRoom grows the table once enough words have been missed.
func (c *cache) makeRoom() {
	if c.entries == nil || c.misses > len(c.entries)/8 && len(c.entries) < mostSlots {
		c.entries, c.misses = make([]entry, min(max(32*len(c.entries), fewestSlots), mostSlots)), 0
	}
}

func (e *Encoder) appendWord(dst []int64, word []byte) []int64 {
	if len(word) > longestShort {
		return e.appendLong(dst, word)
	}
	c, roomy := &e.cache, word
	if cap(word) < 16 {
		roomy = append(make([]byte, 0, 16), word...)
	}
	c.makeRoom()
	key := keyOf(roomy)
	pair := c.pair(key)
	if pair[1].key == key {
		pair[0], pair[1] = pair[1], pair[0]
	}
	if pair[0].key == key {
		return pair[0].appendTo(slices.Grow(dst, mostShortIDs))
	}
	start := len(dst)
	c.misses++
	if len(word) > mostShortIDs && c.long.Find(word) >= 0 {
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
