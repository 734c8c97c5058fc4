// Package words finds the words of a text, such that case, punctuation and spacing do not count.
// Datasets store what follows from their hashes, so a change of those is a change of the format.
package words

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// window is about how much text is worked on at a time, so that it stays in the cache.
const window = 16 << 10

// A Splitter is for one thread. The zero value is ready.
type Splitter struct {
	folded []byte
	edges  []uint32
	hashes []uint64
}

// Hashes returns one for each word. They are valid until the next call.
func (s *Splitter) Hashes(text []byte) []uint64 {
	s.hashes = s.hashes[:0]
	for len(text) > 0 {
		end := len(text)
		if end > window {
			if i := bytes.IndexAny(text[window:], " \n"); i >= 0 {
				end = window + i
			}
		}
		s.folded = appendFolded(s.folded[:0], text[:end])
		s.hashWords()
		text = text[end:]
	}
	return s.hashes
}

// shortWord is the most bytes of a word that is hashed without a branch.
const shortWord = 16

var zeros [2 * simd.EdgesBlock]byte

// masks has, for each length of a short word, the bits that it takes of two numbers.
var masks = func() (all [shortWord + 1][2]uint64) {
	for size := range all {
		all[size] = [2]uint64{1<<(8*min(size, 8)) - 1, 1<<(8*max(size-8, 0)) - 1}
	}
	return all
}()

func (s *Splitter) hashWords() {
	size := (len(s.folded) + simd.EdgesBlock) &^ (simd.EdgesBlock - 1)
	s.folded = append(s.folded, zeros[:]...)
	s.edges = simd.AppendEdges(s.edges[:0], s.folded[:size])
	first := len(s.hashes)
	s.hashes = slices.Grow(s.hashes, len(s.edges)/2)[:first+len(s.edges)/2]
	folded, edges, hashes := s.folded, s.edges, s.hashes[first:]
	for i := range hashes {
		start, end := edges[2*i], edges[2*i+1]
		if end-start > shortWord {
			hashes[i] = xxh3.Hash(folded[start:end])
			continue
		}
		word, mask := (*[shortWord]byte)(folded[start:]), &masks[end-start]
		hashes[i] = Mix(binary.LittleEndian.Uint64(word[:8])&mask[0], binary.LittleEndian.Uint64(word[8:])&mask[1])
	}
}

// Mix hashes two numbers.
func Mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0xa0761d6478bd642f, b^0xe7037ed1a0b428db)
	return high ^ low
}

// gramBase makes the hash of some words in a row a polynomial in theirs.
const gramBase = 0x9e3779b97f4a7c15

// Extend returns the hash of an n-gram with one more word. That of no words is 0.
func Extend(gram, word uint64) uint64 { return (gram + word) * gramBase }

// Grams gives the place and the hash of each n words in a row.
func Grams(words []uint64, n int) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		if len(words) < n {
			return
		}
		gram, weightOfFirst := uint64(0), uint64(gramBase)
		for _, word := range words[:n-1] {
			gram = Extend(gram, word)
			weightOfFirst *= gramBase
		}
		for i, word := range words[n-1:] {
			if gram = Extend(gram, word); !yield(i, gram) {
				return
			}
			gram -= words[i] * weightOfFirst
		}
	}
}
