// Package textset numbers distinct texts. Unlike a Go map it holds no pointers, and finds a short text with one look at memory.
package textset

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// A Set numbers its texts from 0, in the order in which they were added. The zero Set is empty.
type Set struct {
	slots []slot
	data  []byte
	ends  []uint32
}

// A slot's code is a text of up to 8 bytes itself, and else its hash. Number is one more than the text's.
type slot struct {
	code         uint64
	size, number uint32
}

func codeOf(text []byte) (code uint64) {
	switch n := len(text); {
	case n > 8:
		return xxhash.Sum64(text)
	case cap(text) >= 8 && n > 0:
		return binary.LittleEndian.Uint64(text[:8]) & (^uint64(0) >> (64 - 8*n))
	}
	for i, c := range text {
		code |= uint64(c) << (8 * i)
	}
	return code
}

func (s *Set) first(code uint64) int {
	high, low := bits.Mul64(code, 0x9e3779b97f4a7c15)
	return int(high^low) & (len(s.slots) - 1)
}

func (s *Set) find(text []byte, code uint64) *slot {
	for i := s.first(code); ; i = (i + 1) & (len(s.slots) - 1) {
		at := &s.slots[i]
		if at.number == 0 || at.code == code && int(at.size) == len(text) && (len(text) <= 8 || bytes.Equal(s.At(int(at.number-1)), text)) {
			return at
		}
	}
}

// Find returns a text's number, or -1.
func (s *Set) Find(text []byte) int {
	if len(s.slots) == 0 {
		return -1
	}
	return int(s.find(text, codeOf(text)).number) - 1
}

// Add returns a text's number, which is the Len from before if it is new. All the texts together must be under 4 GiB.
func (s *Set) Add(text []byte) int {
	return s.add(text, codeOf(text))
}

func (s *Set) add(text []byte, code uint64) int {
	if s.isCrowded() {
		s.grow()
	}
	at := s.find(text, code)
	if at.number == 0 {
		s.data = append(s.data, text...)
		s.ends = append(s.ends, uint32(len(s.data)))
		*at = slot{code, uint32(len(text)), uint32(len(s.ends))}
	}
	return int(at.number) - 1
}

// isCrowded keeps a small set sparse, since each further slot that is looked at costs a branch that cannot be foreseen.
func (s *Set) isCrowded() bool {
	if len(s.slots) < sparseSlots {
		return 4*len(s.ends) >= len(s.slots)
	}
	return 3*len(s.ends) >= 2*len(s.slots)
}

const sparseSlots = 1 << 13

// WithRoom returns a set that need not grow for so many texts.
func WithRoom(texts int) *Set { return &Set{slots: make([]slot, 2<<bits.Len(uint(texts)))} }

func (s *Set) grow() {
	old := s.slots
	s.slots = make([]slot, max(2*len(old), 16))
	for _, taken := range old {
		if taken.number == 0 {
			continue
		}
		i := s.first(taken.code)
		for s.slots[i].number != 0 {
			i = (i + 1) & (len(s.slots) - 1)
		}
		s.slots[i] = taken
	}
}

// At returns the text with a number.
func (s *Set) At(number int) []byte {
	if number == 0 {
		return s.data[:s.ends[0]]
	}
	return s.data[s.ends[number-1]:s.ends[number]]
}

// Len returns the number of texts.
func (s *Set) Len() int { return len(s.ends) }

// Size returns the bytes that the set takes.
func (s *Set) Size() int { return 16*len(s.slots) + len(s.data) + 4*len(s.ends) }

// Clear empties the set, and keeps its memory.
func (s *Set) Clear() {
	clear(s.slots)
	s.data, s.ends = s.data[:0], s.ends[:0]
}
