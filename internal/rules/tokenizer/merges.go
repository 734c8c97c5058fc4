package tokenizer

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A mergeTable gives the rank and the result of two neighbouring symbols. Merging a word waits for one such answer after another,
// so the table is a perfect hash: it is small, and an answer takes one look and no branch.
//
// A pair's hash picks a group. The group's pilot was chosen so that each of its pairs has a slot of its own.
type mergeTable struct {
	slots  []mergeSlot
	pilots []uint16
	seed   uint64
}

// A mergeSlot has the left id, the right id and the rank in eight bytes, from their top down, and then the result in four.
type mergeSlot [12]byte

type merge struct{ left, right, rank, result int32 }

const (
	symbolBits = 21
	rankBits   = 64 - 2*symbolBits
	// noSymbol merges with nothing.
	noSymbol = 1<<symbolBits - 1
	noRank   = 1<<rankBits - 1
)

func pairOf(left, right int32) uint64 { return (uint64(left)<<symbolBits | uint64(right)) << rankBits }

// An answer is a merge's rank and its result.
type answer struct {
	rank   uint32
	result int32
}

// answer has noRank if the slot is for another pair.
func (s *mergeSlot) answer(pair uint64) answer {
	return answer{uint32(min(binary.LittleEndian.Uint64(s[:])^pair, noRank)), int32(binary.LittleEndian.Uint32(s[8:]))}
}

func (s *mergeSlot) set(m merge) {
	binary.LittleEndian.PutUint64(s[:], pairOf(m.left, m.right)|uint64(m.rank))
	binary.LittleEndian.PutUint32(s[8:], uint32(m.result))
}

func (m *mergeTable) hash(pair uint64) uint64 {
	high, low := bits.Mul64(pair, m.seed)
	return high ^ low
}

func (m *mergeTable) group(hash uint64) int { return int(hash>>32) & (len(m.pilots) - 1) }

func (m *mergeTable) slot(hash uint64, pilot uint16) int {
	return int((hash^uint64(pilot))*0xff51afd7ed558ccd>>40) & (len(m.slots) - 1)
}

func (m *mergeTable) slotOf(pair uint64) int {
	hash := m.hash(pair)
	return m.slot(hash, m.pilots[m.group(hash)])
}

func (m *mergeTable) find(left, right int32) answer {
	pair := pairOf(left, right)
	return m.slots[m.slotOf(pair)].answer(pair)
}

// newMergeTable takes ids below noSymbol, and ranks below noRank. Of two merges of one pair, the later counts.
func newMergeTable(merges []merge) mergeTable {
	size := 1 << bits.Len(uint(len(merges)+len(merges)/4))
	m := mergeTable{slots: make([]mergeSlot, size), pilots: make([]uint16, max(size/4, 1)), seed: 0x9e3779b97f4a7c15}
	for !m.choosePilots(merges) {
		m.seed = m.seed*m.seed + 0x632be59bd9b4e01a
	}
	for i := range m.slots {
		m.slots[i].set(merge{noSymbol, noSymbol, noRank, noSymbol})
	}
	for _, own := range merges {
		m.slots[m.slotOf(pairOf(own.left, own.right))].set(own)
	}
	return m
}

// choosePilots reports whether the seed has worked. The largest groups go first, while most slots are free.
func (m *mergeTable) choosePilots(merges []merge) bool {
	const mostInGroup = 24
	// Each group is a chain of merges. Their numbers count from 1, so that 0 ends it.
	heads, next := make([]int32, len(m.pilots)), make([]int32, len(merges)+1)
	for i, own := range merges {
		head := &heads[m.group(m.hash(pairOf(own.left, own.right)))]
		next[i+1], *head = *head, int32(i+1)
	}
	// bySize has the hashes of the groups of each size, one group after another.
	var bySize [mostInGroup + 1][]uint64
	var pairs []uint64
	for _, number := range heads {
		for pairs = pairs[:0]; number != 0 && len(pairs) <= mostInGroup; number = next[number] {
			if pair := pairOf(merges[number-1].left, merges[number-1].right); !slices.Contains(pairs, pair) {
				pairs = append(pairs, pair)
			}
		}
		if len(pairs) > mostInGroup {
			return false
		}
		for _, pair := range pairs {
			bySize[len(pairs)] = append(bySize[len(pairs)], m.hash(pair))
		}
	}
	isTaken := make([]bool, len(m.slots))
	for size := mostInGroup; size > 0; size-- {
		for hashes := range slices.Chunk(bySize[size], size) {
			if !m.choosePilot(hashes, isTaken) {
				return false
			}
		}
	}
	return true
}

func (m *mergeTable) choosePilot(hashes []uint64, isTaken []bool) bool {
	for pilot := range uint16(1<<16 - 1) {
		placed := 0
		for ; placed < len(hashes) && !isTaken[m.slot(hashes[placed], pilot)]; placed++ {
			isTaken[m.slot(hashes[placed], pilot)] = true
		}
		if placed == len(hashes) {
			m.pilots[m.group(hashes[0])] = pilot
			return true
		}
		for _, hash := range hashes[:placed] {
			isTaken[m.slot(hash, pilot)] = false
		}
	}
	return false
}
