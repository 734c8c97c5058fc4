package minhash

import (
	"encoding/binary"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/rules/words"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A Signer is one thread's means to make signatures.
type Signer struct {
	scheme   *Scheme
	splitter words.Splitter
	grams    []uint32
	buffer   []byte
}

// NewSigner returns one with buffers of its own.
func (s *Scheme) NewSigner() *Signer { return &Signer{scheme: s} }

// Sign returns a text's signature, which is valid until the next call. Texts with different seeds are never similar.
// The identity is equal for equal signatures. A text that is compared whole has only that, and a blank one has neither.
func (s *Signer) Sign(text []byte, seed uint64) (signature []byte, identity xxh3.Uint128) {
	hashes := s.splitter.Hashes(text)
	if len(hashes) >= s.scheme.ngram && !s.scheme.isExact {
		s.sign(hashes, seed)
		return s.buffer, xxh3.Hash128(s.buffer)
	}
	s.buffer = s.buffer[:0]
	for _, hash := range hashes {
		s.buffer = binary.LittleEndian.AppendUint64(s.buffer, hash)
	}
	// In a short text a symbol may be the whole meaning, and without words all else is.
	for _, r := range values.ViewString(text) {
		if unicode.IsSymbol(r) || len(hashes) == 0 && !unicode.IsSpace(r) {
			s.buffer = utf8.AppendRune(s.buffer, r)
		}
	}
	if len(s.buffer) == 0 {
		return nil, xxh3.Uint128{}
	}
	return nil, xxh3.Hash128Seed(s.buffer, seed+1)
}

func (s *Signer) sign(hashes []uint64, seed uint64) {
	s.grams = slices.Grow(s.grams[:0], len(hashes))[:len(hashes)-s.scheme.ngram+1]
	grams := s.grams
	for i, gram := range words.Grams(hashes, s.scheme.ngram) {
		grams[i] = uint32(gram >> 32)
	}
	var least [functions]uint32
	for i := range least {
		least[i] = math.MaxUint32
	}
	type some = *[simd.ProductsAtOnce]uint32
	for i := 0; i < functions; i += simd.ProductsAtOnce {
		simd.LowerToProducts(some(least[i:]), some(factors[i:]), grams)
	}

	s.buffer = s.buffer[:0]
	for values := range slices.Chunk(least[:], 32) {
		word := uint64(0)
		for _, value := range values {
			// A least value has few high bits, and low ones that follow from those of the n-gram alone.
			word = word<<2 | uint64(value*0x9e3779b1>>30)
		}
		s.buffer = binary.LittleEndian.AppendUint64(s.buffer, word)
	}
	for band := range s.scheme.bands {
		hash := seed + uint64(band)
		for _, value := range least[band*s.scheme.rows:][:s.scheme.rows] {
			hash = words.Mix(hash, uint64(value))
		}
		s.buffer = binary.LittleEndian.AppendUint64(s.buffer, hash)
	}
}
