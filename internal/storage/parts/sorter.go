package parts

import (
	"cmp"
	"encoding/binary"
	"math/bits"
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

// A Sorter turns the keyed records of one task into sorted runs, for each of several splits.
type Sorter struct {
	folder *Folder
	size   int
	*sortBuffer
	// Runs is by split.
	Runs [][]Run
}

type sortBuffer struct {
	data           []byte
	entries, dealt []entry
	// ends has the end of each bucket of dealt.
	ends []int32

	stretch []byte
}

type entry struct {
	key          uint64
	split, start uint32
}

var sortBuffers = sync.Pool{New: func() any { return new(sortBuffer) }}

// NewSorter writes runs whenever it holds size bytes.
func NewSorter(folder *Folder, size int) *Sorter {
	return &Sorter{folder: folder, size: size, sortBuffer: sortBuffers.Get().(*sortBuffer), Runs: make([][]Run, 1)}
}

func keyedSize(record []byte) int {
	return KeySize + tfrecord.Overhead + int(binary.LittleEndian.Uint32(record[KeySize:]))
}

// Add takes whole keyed records.
func (s *Sorter) Add(split int, records []byte) error {
	if split >= len(s.Runs) {
		s.Runs = append(s.Runs, make([][]Run, split+1-len(s.Runs))...)
	}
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

// deal puts the entries into small buckets by split and by the top bits of their keys, so that sorting each stays in the cache.
func (s *Sorter) deal() {
	least, most := ^uint64(0), uint64(0)
	for _, e := range s.entries {
		least, most = min(least, e.key), max(most, e.key)
	}
	width := min(bits.Len(uint(len(s.entries)/len(s.Runs)/8)), 15)
	shift := max(bits.Len64(most-least)-width, 0)
	bucket := func(e entry) int { return int(e.split)<<width + int((e.key-least)>>shift) }
	s.ends = slices.Grow(s.ends[:0], len(s.Runs)<<width+1)[:len(s.Runs)<<width+1]
	clear(s.ends)
	for _, e := range s.entries {
		s.ends[bucket(e)+1]++
	}
	for i := 1; i < len(s.ends); i++ {
		s.ends[i] += s.ends[i-1]
	}
	s.dealt = slices.Grow(s.dealt[:0], len(s.entries))[:len(s.entries)]
	for _, e := range s.entries {
		next := &s.ends[bucket(e)]
		s.dealt[*next] = e
		*next++
	}
	s.entries = s.entries[:0]
}

func byKey(a, b entry) int {
	if a.key != b.key {
		return cmp.Compare(a.key, b.key)
	}
	return cmp.Compare(a.start, b.start)
}

func (s *Sorter) write(data []byte) (err error) {
	if len(s.entries) == 0 {
		return nil
	}
	s.deal()
	w, start, count := s.folder.NewWriter(max(sortedBlockSize, s.folder.LeastBlock)), int32(0), int64(0)
	defer func() { w.Abort() }()
	// Records go out in stretches, since a checksum is slow over one at a time.
	writeStretch := func(records []byte) {
		if count > 0 && err == nil {
			if err = w.Begin(count, binary.LittleEndian.Uint64(records)); err == nil {
				_, err = w.Write(records)
			}
		}
		s.stretch, count = s.stretch[:0], 0
	}
	for _, end := range s.ends {
		bucket := s.dealt[start:end]
		slices.SortFunc(bucket, byKey)
		for _, e := range bucket {
			record := data[e.start:][:keyedSize(data[e.start:])]
			if len(s.stretch)+len(record) > stretchSize {
				writeStretch(s.stretch)
			}
			count++
			if len(record) > stretchSize {
				writeStretch(record)
			} else {
				s.stretch = append(s.stretch, record...)
			}
		}
		start = end
		if len(bucket) > 0 && (int(end) == len(s.dealt) || s.dealt[end].split != bucket[0].split) {
			var run Run
			writeStretch(s.stretch)
			if err == nil {
				run, err = w.Close()
			}
			if err != nil {
				return err
			}
			s.Runs[bucket[0].split], w = append(s.Runs[bucket[0].split], run), s.folder.NewWriter(max(sortedBlockSize, s.folder.LeastBlock))
		}
	}
	return nil
}

const stretchSize = 64 << 10

// Close writes what is left. The Sorter takes no more after it.
func (s *Sorter) Close() error {
	err := s.flush()
	sortBuffers.Put(s.sortBuffer)
	s.sortBuffer = nil
	return err
}
