// Package minhash gives texts signatures, from which those with similar sets of word n-grams can be found.
//
// A text's set is put through 256 hash functions, and the least value of each is kept. Two texts agree in one with
// the chance of their Jaccard similarity. A signature has, all little-endian:
//
//	sketch   64 bytes: two bits of each value, from which the similarity of two texts is estimated
//	bands    8 bytes each: a hash of a few values. Only texts that agree in a band are compared.
package minhash

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
)

const (
	functions = 256
	// SketchSize is in bytes.
	SketchSize = functions / 4
	// mostInBands bounds the values that all bands take together. More would make them many, for little gain.
	mostInBands = 200
)

// factors are the hash functions: each multiplies the hash of an n-gram.
var factors = func() (all [functions]uint32) {
	for i := range all {
		all[i] = uint32(xxh3.Hash([]byte{byte(i)})) | 1
	}
	return all
}()

// A Scheme is the way to find the pairs above a threshold.
type Scheme struct {
	ngram, bands, rows int
	// mostDiffering is in how many values two sketches may differ.
	mostDiffering int
	isExact       bool
}

// NewScheme takes a threshold from 0.1 to 1.
func NewScheme(ngram int, threshold float64) *Scheme {
	s := &Scheme{ngram: ngram, isExact: threshold == 1}
	// The longest bands bring the fewest pairs that are not similar.
	for s.rows = mostInBands; ; s.rows-- {
		s.bands = max(bandsFor(threshold, s.rows, 0.1), bandsFor(min(threshold+0.1, (1+threshold)/2), s.rows, 0.001))
		if s.rows*s.bands <= mostInBands {
			break
		}
	}
	// Two bits of different values are equal a quarter of the time. One standard deviation is allowed for, in favour of a link.
	// The conversions keep a processor from fusing operations, which would round otherwise.
	differing := float64(0.75 * (1 - threshold))
	s.mostDiffering = int(float64(functions*differing) + math.Sqrt(functions*differing*(1-differing)))
	return s
}

// bandsFor returns how many it takes for a pair to agree in none with at most some chance.
func bandsFor(similarity float64, rows int, chance float64) (bands int) {
	agreeing := 1.0
	for range rows {
		agreeing = float64(agreeing * similarity)
	}
	for missing := 1.0; missing > chance && bands <= mostInBands; bands++ {
		missing *= 1 - agreeing
	}
	return bands
}

// A Sketch is the first part of a signature.
type Sketch [SketchSize / 8]uint64

// SketchOf reads that of a signature.
func SketchOf(signature []byte) (s Sketch) {
	for i := range s {
		s[i] = binary.LittleEndian.Uint64(signature[8*i:])
	}
	return s
}

// Bands gives those of a signature, which may be empty.
func Bands(signature []byte) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i := SketchSize; i < len(signature) && yield(int64(binary.LittleEndian.Uint64(signature[i:]))); i += 8 {
		}
	}
}

// AreSimilar reports whether two sketches seem to be of texts that reach the threshold.
func (s *Scheme) AreSimilar(a, b *Sketch) bool {
	differing := 0
	for i := range a {
		x := a[i] ^ b[i]
		differing += bits.OnesCount64((x | x>>1) & 0x5555555555555555)
	}
	return differing <= s.mostDiffering
}
