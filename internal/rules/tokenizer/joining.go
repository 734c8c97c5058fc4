package tokenizer

import (
	"math"
	"math/bits"
	"slices"
)

// A shortWord has its symbols in the places from 1 on, between two that merge with nothing.
type shortWord struct {
	// places has a bit for each that still has a symbol.
	places uint64
	// width is how many keys are in use, and least is the least of them.
	width, least uint32
	// The last merge's result is looked up with the symbol before it and with the one after.
	lookups [2]lookup
	// A key has the rank of a symbol's merge with the next above the symbol's place, so that the least is the next to merge.
	keys         [64]uint32
	ids, results [64]int32
}

type lookup struct {
	pair        uint64
	slot, place int32
}

func (w *shortWord) note(place int, a answer) {
	w.keys[place&63], w.results[place&63] = a.rank<<placeBits|uint32(place), a.result
}

const (
	fewSymbols = 62
	placeBits  = 6
	noKey      = math.MaxUint32
)

// close takes a word with its ids, and the keys of all but its last symbol.
func (w *shortWord) close(symbols int) {
	w.ids[0], w.ids[symbols+1] = noSymbol, noSymbol
	w.places, w.width = 1<<(symbols+2)-1, uint32(symbols&^15+16)
	w.keys[0] = noKey
	copy(w.keys[symbols:w.width], noKeys)
}

var noKeys = slices.Repeat([]uint32{noKey}, 16)

func (m *mergeTable) set(w *shortWord, symbols []symbol) {
	for i, own := range symbols {
		w.ids[i+1] = own.id
		if i > 0 {
			w.note(i, m.find(symbols[i-1].id, own.id))
		}
	}
	w.close(len(symbols))
}

func (w *shortWord) appendIDs(dst []int64) []int64 {
	for rest := w.places &^ 1; rest&(rest-1) != 0; rest &= rest - 1 {
		dst = append(dst, int64(w.ids[bits.TrailingZeros64(rest)&63]))
	}
	return dst
}

// joinFew merges several words in step, and uses up their list. Within a word each look at memory must wait for the one before,
// but those of different words overlap. So each step has a loop of its own, without a branch that is hard to foresee.
func (m *mergeTable) joinFew(words []*shortWord) {
	for len(words) > 0 {
		unfinished := 0
		for _, w := range words {
			w.least = least(w.keys[:w.width])
			words[unfinished] = w
			unfinished += int((w.least>>placeBits - noRank) >> 31)
		}
		words = words[:unfinished]
		for _, w := range words {
			m.mergeOnce(w)
		}
		for _, w := range words {
			before, after := &w.lookups[0], &w.lookups[1]
			w.note(int(before.place), m.slots[before.slot].answer(before.pair))
			w.note(int(after.place), m.slots[after.slot].answer(after.pair))
		}
	}
}

func (m *mergeTable) mergeOnce(w *shortWord) {
	own := w.least & 63
	later := w.places &^ (2<<own - 1)
	gone := bits.TrailingZeros64(later) & 63
	next := bits.TrailingZeros64(later&(later-1)) & 63
	previous := (bits.Len64(w.places&(1<<own-1)) - 1) & 63
	id := w.results[own]
	w.places &^= 1 << gone
	w.ids[own], w.keys[gone] = id, noKey
	before, after := pairOf(w.ids[previous], id), pairOf(id, w.ids[next])
	w.lookups[0] = lookup{before, int32(m.slotOf(before)), int32(previous)}
	w.lookups[1] = lookup{after, int32(m.slotOf(after)), int32(own)}
}

// least takes a multiple of 16. Inlined, its result would be seen to form an address, and the compiler would branch for each min.
//
//go:noinline
func least(keys []uint32) uint32 {
	result := uint32(noKey)
	for ; len(keys) >= 16; keys = keys[16:] {
		a, b := min(keys[0], keys[1], keys[2], keys[3]), min(keys[4], keys[5], keys[6], keys[7])
		c, d := min(keys[8], keys[9], keys[10], keys[11]), min(keys[12], keys[13], keys[14], keys[15])
		result = min(result, min(a, b), min(c, d))
	}
	return result
}

// A symbol is a token so far, with where it ends in the word.
type symbol struct{ id, end int32 }

// join merges the scratch symbols in place.
func (m *mergeTable) join(s *scratch) {
	symbols, w := s.symbols, &s.short
	if len(symbols) > fewSymbols {
		m.joinMany(s)
		return
	}
	m.set(w, symbols)
	m.joinFew([]*shortWord{w})
	s.symbols = symbols[:0]
	for rest := w.places &^ 1; rest&(rest-1) != 0; rest &= rest - 1 {
		own, next := bits.TrailingZeros64(rest), bits.TrailingZeros64(rest&(rest-1))
		s.symbols = append(s.symbols, symbol{w.ids[own], symbols[next-2].end})
	}
}

// A link has a symbol's neighbours, and its merge with the next.
type link struct {
	previous, next int32
	answer
}

// A candidate has a merge's rank in its high half and a symbol's index in its low half, so that the least is the next to merge.
type candidate = uint64

// joinMany keeps the merges in a heap.
func (m *mergeTable) joinMany(s *scratch) {
	symbols, count := s.symbols, int32(len(s.symbols))
	s.links = slices.Grow(s.links[:0], len(symbols))[:count]
	s.queue = slices.Grow(s.queue[:0], len(symbols))
	links := s.links
	rate := func(i int32) {
		own := &links[i]
		if own.rank = noRank; own.next < count {
			own.answer = m.find(symbols[i].id, symbols[own.next].id)
		}
		if own.rank != noRank {
			s.push(uint64(own.rank)<<32 | uint64(i))
		}
	}
	for i := range count {
		links[i] = link{previous: i - 1, next: i + 1}
		rate(i)
	}
	for len(s.queue) > 0 {
		best := s.pop()
		i := int32(uint32(best))
		own := &links[i]
		if own.rank != uint32(best>>32) {
			continue // a neighbour has merged since
		}
		gone := own.next
		symbols[i] = symbol{own.result, symbols[gone].end}
		own.next, links[gone].rank = links[gone].next, noRank
		if own.next < count {
			links[own.next].previous = i
		}
		if own.previous >= 0 {
			rate(own.previous)
		}
		rate(i)
	}
	s.symbols = symbols[:0]
	for i := int32(0); i < count; i = links[i].next {
		s.symbols = append(s.symbols, symbols[i])
	}
}

func (s *scratch) push(c candidate) {
	i := len(s.queue)
	for s.queue = append(s.queue, c); i > 0 && s.queue[(i-1)/2] > c; i = (i - 1) / 2 {
		s.queue[i] = s.queue[(i-1)/2]
	}
	s.queue[i] = c
}

func (s *scratch) pop() candidate {
	n := len(s.queue) - 1
	least, moved, queue, i := s.queue[0], s.queue[n], s.queue, 0
	for child := 1; child < n; child = 2*i + 1 {
		if queue[child+1] < queue[child] {
			child++
		}
		if queue[child] >= moved {
			break
		}
		queue[i], i = queue[child], child
	}
	queue[i], s.queue = moved, queue[:n]
	return least
}
