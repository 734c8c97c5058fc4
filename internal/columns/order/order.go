// Package order sorts the numbers of a batch's records, by columns of scalars.
//
// Integers are compared as unsigned, and texts by their bytes. Equal records keep their order.
package order

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
)

// A Sorter holds one goroutine's buffers.
type Sorter struct {
	keys         []batch.Column
	items, spare []item
	// ends is a stack, with the ends of the buckets at each depth of the sort.
	ends    []int32
	records []int
}

type item struct {
	key    uint64
	record int
}

// few items are sorted by insertion, and more are first dealt to at most 1<<mostBits buckets.
const (
	few      = 24
	mostBits = 11
)

// Sort returns the numbers of so many records in order. They are valid until the next call.
func (s *Sorter) Sort(keys []batch.Column, records int) []int {
	s.keys = keys
	s.items = slices.Grow(s.items[:0], records)[:records]
	s.spare = slices.Grow(s.spare[:0], records)[:records]
	for i := range s.items {
		s.items[i].record = i
	}
	s.sortFrom(0, s.items)
	s.records = slices.Grow(s.records[:0], records)[:records]
	for i, it := range s.items {
		s.records[i] = it.record
	}
	return s.records
}

// sortFrom sorts items that agree in the keys before the given one.
func (s *Sorter) sortFrom(level int, items []item) {
	for ; level < len(s.keys); level++ {
		if s.keys[level].Kind == batch.Text {
			s.sortTexts(level, items)
			return
		}
		if least, most := load(items, s.keys[level].Ints); least != most {
			s.byKey(items, least, most)
			s.sortTies(level+1, items)
			return
		}
	}
}

// sortTexts goes by their first 8 bytes, and compares only those that share them.
func (s *Sorter) sortTexts(level int, items []item) {
	rest := s.keys[level:]
	least, most := uint64(math.MaxUint64), uint64(0)
	for i := range items {
		var head [8]byte
		copy(head[:], rest[0].Texts.At(items[i].record))
		items[i].key = binary.BigEndian.Uint64(head[:])
		least, most = min(least, items[i].key), max(most, items[i].key)
	}
	if least < most {
		s.byKey(items, least, most)
	}
	for start, end := 0, 0; start < len(items); start = end {
		for end < len(items) && items[end].key == items[start].key {
			end++
		}
		if end-start > 1 {
			slices.SortStableFunc(items[start:end], func(a, b item) int { return Compare(rest, a.record, rest, b.record) })
		}
	}
}

func load(items []item, values []int64) (least, most uint64) {
	least = math.MaxUint64
	for i := range items {
		key := uint64(values[items[i].record])
		items[i].key = key
		least, most = min(least, key), max(most, key)
	}
	return least, most
}

func (s *Sorter) sortTies(level int, items []item) {
	if level == len(s.keys) {
		return
	}
	for start, end := 0, 0; start < len(items); start = end {
		for end < len(items) && items[end].key == items[start].key {
			end++
		}
		if end-start > 1 {
			s.sortFrom(level, items[start:end])
		}
	}
}

// byKey deals the items to buckets by the highest bits in which their keys differ, and sorts each bucket.
func (s *Sorter) byKey(items []item, least, most uint64) {
	if len(items) <= few {
		insert(items)
		return
	}
	shift := uint(max(bits.Len64(most-least)-min(bits.Len(uint(len(items))), mostBits), 0)) & 63
	base, buckets := len(s.ends), int((most-least)>>shift)+1
	s.ends = slices.Grow(s.ends, buckets)[:base+buckets]
	ends := s.ends[base:]
	largest := s.deal(items, ends, least, shift)
	switch {
	case shift == 0:
	case largest <= few/2:
		insert(items) // no item is far from its place
	default:
		s.sortBuckets(items, ends)
	}
	s.ends = s.ends[:base]
}

func (s *Sorter) deal(items []item, ends []int32, least uint64, shift uint) (largest int32) {
	clear(ends)
	for _, it := range items {
		ends[(it.key-least)>>shift]++
	}
	start := int32(0)
	for i, count := range ends {
		ends[i] = start
		start += count
		largest = max(largest, count)
	}
	spare := s.spare[:len(items)]
	for _, it := range items {
		next := &ends[(it.key-least)>>shift]
		spare[*next] = it
		*next++
	}
	copy(items, spare)
	return largest
}

func (s *Sorter) sortBuckets(items []item, ends []int32) {
	start := int32(0)
	for _, end := range ends {
		bucket := items[start:end]
		start = end
		if len(bucket) < 2 {
			continue
		}
		least, most := bucket[0].key, bucket[0].key
		for _, it := range bucket {
			least, most = min(least, it.key), max(most, it.key)
		}
		if least != most {
			s.byKey(bucket, least, most)
		}
	}
}

func insert(items []item) {
	for i := 1; i < len(items); i++ {
		it, j := items[i], i
		for ; j > 0 && items[j-1].key > it.key; j-- {
			items[j] = items[j-1]
		}
		items[j] = it
	}
}

// Compare orders record i of some keys and record j of others.
func Compare(a []batch.Column, i int, b []batch.Column, j int) int {
	for level := range a {
		var order int
		if a[level].Kind == batch.Text {
			order = bytes.Compare(a[level].Texts.At(i), b[level].Texts.At(j))
		} else {
			order = cmp.Compare(uint64(a[level].Ints[i]), uint64(b[level].Ints[j]))
		}
		if order != 0 {
			return order
		}
	}
	return 0
}
