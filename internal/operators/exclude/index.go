package exclude

import (
	"math/bits"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/words"
	"github.com/recordmill/recordmill/internal/sources/feed"
)

// leastWhole is the fewest words of a text that is too short for the n-gram, and is matched whole.
const leastWhole = 8

// An item is a field of a benchmark's record.
type item struct {
	file, field int32
	place       int64
}

type file struct {
	name string
	unit feed.Unit
}

// An index has the n-grams of the items, and the whole of the short ones.
type index struct {
	files []file
	// ngram is the most words of a gram, and least the fewest. The hash of so many is its start.
	ngram, least int
	hasSize      [mostNGram + 1]bool
	// grams leads to a list of entries: the first item of each file that has the gram.
	grams   map[uint64]int32
	entries []entry
	// starts has those of all grams until the filter is made of them. That lets few others pass, and stays in the cache.
	starts []uint64
	filter []uint64
	shift  uint
	// warnings are those of the reading.
	warnings []string
}

type entry struct {
	item
	// next is 0 at the end of a list.
	next int32
}

func newIndex(ngram int) *index {
	return &index{ngram: ngram, least: min(ngram, leastWhole), grams: map[uint64]int32{}, entries: make([]entry, 1)}
}

// add takes the hashes of an item's words, of which there are at least x.least.
func (x *index) add(hashes []uint64, own item) {
	alone := int32(len(x.entries))
	x.entries = append(x.entries, entry{item: own})
	size := min(len(hashes), x.ngram)
	x.hasSize[size] = true
	for _, gram := range words.Grams(hashes, size) {
		switch first := x.grams[gram]; {
		case first == 0:
			x.grams[gram] = alone
		case x.entries[first].file != own.file:
			x.grams[gram] = int32(len(x.entries))
			x.entries = append(x.entries, entry{own, first})
		}
	}
	for _, start := range words.Grams(hashes[:len(hashes)-size+x.least], x.least) {
		x.starts = append(x.starts, start)
	}
}

// finish follows the last add.
func (x *index) finish() {
	const startsPerWord = 2
	size := bits.Len(uint(len(x.starts)/startsPerWord) | 1)
	x.filter, x.shift = make([]uint64, 1<<size), uint(64-size)
	for _, start := range x.starts {
		x.filter[start>>x.shift] |= filterBits(start)
	}
	x.starts = nil
}

func filterBits(start uint64) uint64 {
	return 1<<(start>>20&63) | 1<<(start>>26&63) | 1<<(start>>32&63)
}

// appendMet appends the first item that some words meet in each file.
func (x *index) appendMet(met []item, hashes []uint64) []item {
	filter, shift := x.filter, x.shift&63
	for i, start := range words.Grams(hashes, x.least) {
		if bits := filterBits(start); filter[start>>shift]&bits == bits {
			if met = x.appendMetAt(met, start, hashes[i+x.least:min(i+x.ngram, len(hashes))]); len(met) == len(x.files) {
				break
			}
		}
	}
	return met
}

// appendMetAt tries the start of a gram by itself, and with more and more of the following words.
func (x *index) appendMetAt(met []item, gram uint64, following []uint64) []item {
	for i := 0; ; i++ {
		next := int32(0)
		if x.hasSize[x.least+i] {
			next = x.grams[gram]
		}
		for ; next != 0; next = x.entries[next].next {
			own := x.entries[next].item
			if !slices.ContainsFunc(met, func(other item) bool { return other.file == own.file }) {
				met = append(met, own)
			}
		}
		if i == len(following) {
			return met
		}
		gram = words.Extend(gram, following[i])
	}
}
