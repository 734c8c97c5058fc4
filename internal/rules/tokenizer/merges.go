package tokenizer

import (
	"cmp"
	"math/bits"
	"slices"
)

// A mergeTable gives the rank of two neighbouring symbols. Merging a word waits for one such answer after another,
// so the table is a perfect hash: it is small, and an answer takes one look and no branch.
//
// A pair's hash picks a group. The group's pilot was chosen so that each of its pairs has a slot of its own.
type mergeTable struct {
	// A slot has the left id, the right id and the rank, from its top down.
	slots  []uint64
	pilots []uint16
	seed   uint64
	// results has the id that each rank gives. It is -1 where merges with several share the rank, which tied then has.
	results []int32
	tied    map[uint64]int32
}

type merge struct{ left, right, rank, result int32 }

const (
	symbolBits = 21
	rankBits   = 64 - 2*symbolBits
	// noSymbol merges with nothing.
	noSymbol = 1<<symbolBits - 1
	noRank   = 1<<rankBits - 1
)

func pairOf(left, right int32) uint64 { return (uint64(left)<<symbolBits | uint64(right)) << rankBits }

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

// rankIn returns noRank if the slot has another pair.
func rankIn(slot, pair uint64) uint32 { return uint32(min(slot^pair, noRank)) }

func (m *mergeTable) rank(left, right int32) uint32 {
	pair := pairOf(left, right)
	return rankIn(m.slots[m.slotOf(pair)], pair)
}

func (m *mergeTable) result(rank uint32, left, right int32) int32 {
	if id := m.results[rank]; id >= 0 {
		return id
	}
	return m.tied[pairOf(left, right)]
}

// newMergeTable takes ids below noSymbol, and ranks below noRank. Of two merges of one pair, the later counts.
func newMergeTable(merges []merge) mergeTable {
	size := 1 << bits.Len(uint(len(merges)+len(merges)/4))
	m := mergeTable{slots: make([]uint64, size), pilots: make([]uint16, max(size/4, 1)), seed: 0x9e3779b97f4a7c15}
	for !m.place(merges) {
		m.seed = m.seed*m.seed + 0x632be59bd9b4e01a
	}
	const unset = -2
	m.tied = map[uint64]int32{}
	for _, own := range merges {
		for int(own.rank) >= len(m.results) {
			m.results = append(m.results, unset)
		}
		if known := &m.results[own.rank]; *known == unset {
			*known = own.result
		} else if *known != own.result {
			*known = -1
		}
	}
	for _, own := range merges {
		if m.results[own.rank] < 0 {
			m.tied[pairOf(own.left, own.right)] = own.result
		}
	}
	return m
}

const emptySlot = 1<<64 - 1

// place reports whether the seed has worked. The largest groups go first, while most slots are free.
func (m *mergeTable) place(merges []merge) bool {
	for i := range m.slots {
		m.slots[i] = emptySlot
	}
	groups := make([][]uint64, len(m.pilots))
	const usualMost = 4
	room := make([]uint64, usualMost*len(groups))
	for i := range groups {
		groups[i] = room[i*usualMost:][:0:usualMost]
	}
	for _, own := range merges {
		pair := pairOf(own.left, own.right)
		group := &groups[m.group(m.hash(pair))]
		*group = slices.DeleteFunc(*group, func(entry uint64) bool { return entry&^noRank == pair })
		*group = append(*group, pair|uint64(own.rank))
	}
	slices.SortFunc(groups, func(a, b []uint64) int { return cmp.Compare(len(b), len(a)) })
	return !slices.ContainsFunc(groups, func(group []uint64) bool { return len(group) > 0 && !m.placeGroup(group) })
}

func (m *mergeTable) placeGroup(entries []uint64) bool {
	for pilot := range 1 << 16 {
		slotOf := func(entry uint64) *uint64 { return &m.slots[m.slot(m.hash(entry&^noRank), uint16(pilot))] }
		placed := 0
		for ; placed < len(entries) && *slotOf(entries[placed]) == emptySlot; placed++ {
			*slotOf(entries[placed]) = entries[placed]
		}
		if placed == len(entries) {
			m.pilots[m.group(m.hash(entries[0]&^noRank))] = uint16(pilot)
			return true
		}
		for _, entry := range entries[:placed] {
			*slotOf(entry) = emptySlot
		}
	}
	return false
}
