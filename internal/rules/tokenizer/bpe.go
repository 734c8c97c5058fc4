package tokenizer

import (
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// A bpe joins a word's neighbouring symbols, always the pair of the lowest rank, and of those the first.
type bpe struct {
	*vocabulary
	// merges is an open hash table. Most pairs are in none, which mayMerge tells from far less memory.
	merges   []merge
	mayMerge []uint64
	// byteIDs has the id of each byte in a byte-level model, or of its fallback token in another. It is -1 where there is none.
	byteIDs                                            [256]int32
	isByteLevel, hasFallback, fusesUnknown, takesWhole bool
	unknown                                            int32
	prefix, suffix                                     string
}

// A merge's pair has one more than each id, so that an empty one is zero.
type merge struct {
	pair     uint64
	rank, id int32
}

const noRank = math.MaxInt32

func (b *bpe) prepare(merges int) {
	b.merges = make([]merge, 2<<bits.Len(uint(merges)))
	b.mayMerge = make([]uint64, max(len(b.merges)/8, 1))
	for c := range b.byteIDs {
		b.byteIDs[c] = -1
		if b.isByteLevel {
			b.byteIDs[c] = b.find([]byte(string(byteCharacters[c])))
		} else if b.hasFallback {
			b.byteIDs[c] = b.find(byteToken(c))
		}
	}
}

func (b *bpe) slot(left, right int32) (_ *merge, pair uint64) {
	pair = uint64(left+1)<<32 | uint64(right+1)
	for i := int(pair * 0x9e3779b97f4a7c15 >> 36); ; i++ {
		if m := &b.merges[i&(len(b.merges)-1)]; m.pair == pair || m.pair == 0 {
			return m, pair
		}
	}
}

func (b *bpe) filterBit(left, right int32) (word *uint64, bit uint64) {
	hash := (uint64(left)<<32 | uint64(right)) * 0xff51afd7ed558ccd
	return &b.mayMerge[int(hash>>36)&(len(b.mayMerge)-1)], 1 << (hash >> 30 & 63)
}

func (b *bpe) addMerge(left, right, rank, id int32) {
	word, bit := b.filterBit(left, right)
	*word |= bit
	m, pair := b.slot(left, right)
	*m = merge{pair, rank, id}
}

// A symbol knows where it ends in the word, its neighbours, and the rank and the id of its merge with the next.
type symbol struct{ id, end, previous, next, rank, merged int32 }

func (b *bpe) rate(s *symbol, next int32) {
	if word, bit := b.filterBit(s.id, next); *word&bit == 0 {
		return
	}
	if m, _ := b.slot(s.id, next); m.pair != 0 {
		s.rank, s.merged = m.rank, m.id
	}
}

func (b *bpe) appendIDs(dst []int64, word []byte, s *scratch) ([]int64, bool) {
	isWritten := b.isByteLevel && (b.takesWhole || b.prefix != "" || b.suffix != "")
	if isWritten {
		s.text = s.text[:0]
		for _, c := range word {
			s.text = utf8.AppendRune(s.text, byteCharacters[c])
		}
	} else {
		s.text = append(s.text[:0], word...)
	}
	if b.takesWhole {
		if id := b.find(s.text); id >= 0 {
			s.noteEnd(len(word))
			return append(dst, int64(id)), true
		}
	}
	s.symbols = slices.Grow(s.symbols[:0], len(word))
	if b.isByteLevel && b.prefix == "" && b.suffix == "" {
		for i, c := range word {
			s.add(b.byteIDs[c], i+1, i > 0 && b.byteIDs[word[i-1]] < 0, b)
		}
	} else {
		b.addCharacters(s, len(s.text))
	}
	dst = slices.Grow(dst, b.join(s))
	for i := int32(0); int(i) < len(s.symbols); i = s.symbols[i].next {
		dst = append(dst, int64(s.symbols[i].id))
		s.noteEnd(int(s.symbols[i].end))
	}
	return dst, true
}

// add leaves out an unknown character if there is no token for that, as the library does.
func (s *scratch) add(id int32, end int, followsUnknown bool, b *bpe) {
	n := int32(len(s.symbols))
	switch {
	case id >= 0:
	case b.unknown < 0:
		return
	case followsUnknown && b.fusesUnknown:
		s.symbols[n-1].end = int32(end)
		return
	default:
		id = b.unknown
	}
	s.symbols = append(s.symbols, symbol{id: id, end: int32(end), previous: n - 1, next: n + 1, rank: noRank})
}

// addCharacters takes the word from the first so many bytes of the scratch text.
func (b *bpe) addCharacters(s *scratch, size int) {
	wasUnknown, inWord := false, 0
	for start, end := 0, 0; start < size; start = end {
		_, width := utf8.DecodeRune(s.text[start:size])
		end = start + width
		if inWord++; !b.isByteLevel {
			inWord = end
		}
		token := s.text[start:end]
		if b.prefix != "" || b.suffix != "" {
			s.text = append(append(s.text[:size], b.prefix[:len(b.prefix)*min(start, 1)]...), token...)
			s.text = append(s.text, b.suffix[:len(b.suffix)*(end/size)]...)
			token = s.text[size:]
		}
		id := b.find(token)
		if id < 0 && b.hasFallback && !slices.ContainsFunc(token, func(c byte) bool { return b.byteIDs[c] < 0 }) {
			for _, c := range token {
				s.add(b.byteIDs[c], inWord, false, b)
			}
			wasUnknown = false
			continue
		}
		s.add(id, inWord, wasUnknown, b)
		wasUnknown = id < 0
	}
}

// A candidate has a merge's rank in its high half and a symbol's index in its low half, so that the least is the next to merge.
type candidate = uint64

// fewSymbols is the most for which looking at all is quicker than keeping a heap.
const fewSymbols = 24

// join returns how many symbols are left.
func (b *bpe) join(s *scratch) (left int) {
	symbols, usesHeap := s.symbols, len(s.symbols) > fewSymbols
	s.queue = slices.Grow(s.queue[:0], len(symbols))
	update := func(i int32) {
		if i < 0 {
			return
		}
		own := &symbols[i]
		own.rank = noRank
		if int(own.next) < len(symbols) {
			b.rate(own, symbols[own.next].id)
		}
		if usesHeap && own.rank != noRank {
			s.push(uint64(own.rank)<<32 | uint64(i))
		}
	}
	for i := range symbols {
		update(int32(i))
	}
	for left = len(symbols); ; {
		best := candidate(noRank) << 32
		if !usesHeap {
			for i := range symbols {
				best = min(best, uint64(symbols[i].rank)<<32|uint64(i))
			}
		} else if len(s.queue) > 0 {
			best = s.pop()
		}
		i := int32(uint32(best))
		if best>>32 == noRank {
			return left
		} else if symbols[i].rank != int32(best>>32) {
			continue // a neighbour has merged since
		}
		own := &symbols[i]
		gone := &symbols[own.next]
		own.id, own.end = own.merged, gone.end
		own.next, gone.rank = gone.next, noRank
		if int(own.next) < len(symbols) {
			symbols[own.next].previous = i
		}
		left--
		update(own.previous)
		update(i)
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
