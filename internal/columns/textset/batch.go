package textset

import (
	"encoding/binary"
)

// These methods take many texts that lie end to end. They first work out the codes and look at each one's slot,
// with no branch that depends on memory, so that the processor fetches many slots at once.

// appendCodes appends each text's.
func appendCodes(dst []int64, texts []byte, ends []int) []int64 {
	start := 0
	for _, end := range ends {
		if size := end - start; uint(size-1) < 8 && start+8 <= len(texts) {
			dst = append(dst, int64(binary.LittleEndian.Uint64(texts[start:])&(^uint64(0)>>(uint(64-8*size)&63))))
		} else {
			dst = append(dst, int64(codeOf(texts[start:end])))
		}
		start = end
	}
	return dst
}

// fetch brings the slots of some codes into the cache. Its result only keeps the reading from being optimized away.
//
//go:noinline
func (s *Set) fetch(codes []int64) (sum uint32) {
	if len(s.slots) < 256 {
		return 0
	}
	for _, code := range codes {
		sum += s.slots[s.first(uint64(code))].number
	}
	return sum
}

// FindAll fills an empty buffer with what Find gives for each text.
func (s *Set) FindAll(buffer []int64, texts []byte, ends []int) []int64 {
	numbers := appendCodes(buffer, texts, ends)
	if len(s.slots) == 0 {
		return none(numbers)
	}
	s.fetch(numbers)
	start := 0
	for i, end := range ends {
		code := uint64(numbers[i])
		at := &s.slots[s.first(code)]
		if size := end - start; at.code != code || int(at.size) != size || size > 8 {
			at = s.find(texts[start:end], code)
		}
		numbers[i], start = int64(at.number)-1, end
	}
	return numbers
}

// FindWords replaces each word by what Find gives for its 8 bytes, little-endian.
func (s *Set) FindWords(words []int64) []int64 {
	if len(s.slots) == 0 {
		return none(words)
	}
	s.fetch(words)
	for i, word := range words {
		at := s.first(uint64(word))
		for s.slots[at].number != 0 && (s.slots[at].code != uint64(word) || s.slots[at].size != 8) {
			at = (at + 1) & (len(s.slots) - 1)
		}
		words[i] = int64(s.slots[at].number) - 1
	}
	return words
}

func none(numbers []int64) []int64 {
	for i := range numbers {
		numbers[i] = -1
	}
	return numbers
}

// AddAll fills an empty buffer with what Add gives for each text, or -1 for one that is longer than the limit.
func (s *Set) AddAll(buffer []int64, texts []byte, ends []int, limit int) []int64 {
	numbers := appendCodes(buffer, texts, ends)
	if len(s.slots) == 0 {
		s.grow()
	}
	s.fetch(numbers)
	start := 0
	for i, end := range ends {
		code, size := uint64(numbers[i]), end-start
		switch at := &s.slots[s.first(code)]; {
		case at.code == code && int(at.size) == size && size <= 8 && at.number != 0:
			numbers[i] = int64(at.number) - 1
		case size > limit:
			numbers[i] = -1
		default:
			numbers[i] = int64(s.add(texts[start:end], code))
		}
		start = end
	}
	return numbers
}
