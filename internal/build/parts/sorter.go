package parts

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/tfrecord"
)

// ShuffleKey returns a record's place in a shuffle. It is part of the format: see docs/splits.md.
func ShuffleKey(seed int64, file int, position int64) uint64 {
	return mix(mix(mix(uint64(seed))+uint64(file)) ^ mix(uint64(position)))
}

// mix is one step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// SortSize is how many bytes of records a range sorts in memory.
const SortSize = 32 << 20

// A Sorter turns the keyed records of one range into sorted runs, for each of several splits.
type Sorter struct {
	ctx  context.Context
	dir  string
	size int
	*sortBuffer
	// Runs is by split.
	Runs [][]Run
}

type sortBuffer struct {
	data    []byte
	entries []entry
}

type entry struct {
	key          uint64
	split, start uint32
}

var sortBuffers = sync.Pool{New: func() any { return new(sortBuffer) }}

// NewSorter writes to dir whenever it holds size bytes.
func NewSorter(ctx context.Context, dir string, splits, size int) *Sorter {
	return &Sorter{ctx: ctx, dir: dir, size: size, sortBuffer: sortBuffers.Get().(*sortBuffer), Runs: make([][]Run, splits)}
}

func keyedSize(record []byte) int {
	return KeySize + tfrecord.Overhead + int(binary.LittleEndian.Uint64(record[KeySize:]))
}

// Add takes whole keyed records.
func (s *Sorter) Add(split int, records []byte) error {
	if len(s.data)+len(records) > s.size {
		if err := s.flush(); err != nil {
			return err
		}
	}
	for i := 0; i < len(records); i += keyedSize(records[i:]) {
		s.entries = append(s.entries, entry{binary.LittleEndian.Uint64(records[i:]), uint32(split), uint32(len(s.data) + i)})
	}
	if len(records) > s.size {
		return s.write(records) // too large to be worth a copy
	}
	s.data = append(slices.Grow(s.data, s.size-len(s.data)), records...)
	return nil
}

func (s *Sorter) flush() error {
	err := s.write(s.data)
	s.data = s.data[:0]
	return err
}

func (s *Sorter) write(data []byte) error {
	entries := s.entries
	s.entries = s.entries[:0]
	slices.SortFunc(entries, func(a, b entry) int {
		if a.split == b.split && a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Or(cmp.Compare(a.split, b.split), cmp.Compare(a.start, b.start))
	})
	for len(entries) > 0 {
		split, w := entries[0].split, NewWriter(s.ctx, s.dir, sortedBlockSize)
		var err error
		for ; len(entries) > 0 && entries[0].split == split && err == nil; entries = entries[1:] {
			record := data[entries[0].start:]
			if err = w.Begin(1, entries[0].key); err == nil {
				_, err = w.Write(record[:keyedSize(record)])
			}
		}
		var run Run
		if err == nil {
			run, err = w.Close()
		}
		if err != nil {
			w.Abort()
			return err
		}
		s.Runs[split] = append(s.Runs[split], run)
	}
	return nil
}

// Close writes what is left. The Sorter takes no more after it.
func (s *Sorter) Close() error {
	err := s.flush()
	sortBuffers.Put(s.sortBuffer)
	s.sortBuffer = nil
	return err
}
