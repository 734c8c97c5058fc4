package parts

import (
	"cmp"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/container"
)

// A Slice is the stretches of some runs that hold a given stretch of their merged order, after Skip other records.
type Slice struct {
	Runs  []Run
	Skip  int64
	Keyed bool

	// First is the least key that belongs to the slice, and Beyond the number of keys above the greatest.
	First, Beyond uint64 `json:",omitempty"`
	// OpenIndexed must be set to read parts that have an Index.
	OpenIndexed IndexedOpener `json:"-"`
}

// An IndexedOpener gives the records of a file that is read by its index.
type IndexedOpener func(file io.Reader, size int64, index io.Reader) (container.Reader, error)

// place is one block among all those of some runs.
type place struct {
	firstKey uint64
	records  int64
	// run is the block's run, and index its place in that.
	run, index int32
}

// Cut divides the merged order of runs into slices of the given numbers of records.
// Runs without keys are first joined into one.
//
// Taken in order of first key, the blocks before a block hold every record that
// precedes that block's first. So their counts bound its rank, and no data need be read.
func Cut(runs []Run, keyed bool, counts []int64) []Slice {
	if !keyed {
		runs = []Run{slices.Concat(runs...)}
	}
	var order []place
	cursors := make([]cursor, len(runs))
	for r, run := range runs {
		cursors[r].run = run
		first := len(order)
		for _, part := range run {
			for _, block := range part.Blocks {
				order = append(order, place{block.FirstKey, block.Records, int32(r), int32(len(order) - first)})
			}
		}
	}
	slices.SortFunc(order, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.firstKey, b.firstKey), cmp.Compare(a.run, b.run), cmp.Compare(a.index, b.index))
	})
	start, end := newSweep(order, len(runs)), newSweep(order, len(runs))
	var cut []Slice
	var rank int64
	for _, count := range counts {
		for len(start.ahead) > 0 && start.seen <= rank {
			start.step()
		}
		slice := Slice{Skip: rank - start.passed, Keyed: keyed}
		for rank += count; len(end.ahead) > 0 && end.passed+end.last[end.ahead[0].run] < rank; {
			end.step()
		}
		for r := range runs {
			if from := max(start.taken[r]-1, 0); from < end.taken[r] {
				slice.Runs = append(slice.Runs, cursors[r].blocks(from, end.taken[r]))
			}
		}
		cut = append(cut, slice)
	}
	return cut
}

// A sweep takes blocks in order of first key.
type sweep struct {
	ahead []place
	// taken counts the blocks of each run so far, and last is the records in the latest of them.
	taken []int
	last  []int64
	// seen counts the records in all blocks taken, and passed in all but each run's latest.
	seen, passed int64
}

func newSweep(order []place, runs int) *sweep {
	return &sweep{ahead: order, taken: make([]int, runs), last: make([]int64, runs)}
}

func (s *sweep) step() {
	block := s.ahead[0]
	s.ahead, s.seen, s.passed = s.ahead[1:], s.seen+block.records, s.passed+s.last[block.run]
	s.last[block.run] = block.records
	s.taken[block.run]++
}

// A cursor finds blocks of a run by number, from earlier ones to later.
type cursor struct {
	run Run
	// first is the number of the first block in run.
	first int
}

func (c *cursor) blocks(from, to int) (stretch Run) {
	for from >= c.first+len(c.run[0].Blocks) {
		c.first, c.run = c.first+len(c.run[0].Blocks), c.run[1:]
	}
	for i, first := 0, c.first; first < to; i++ {
		part := c.run[i]
		skipped, all := part.Blocks[:max(from-first, 0)], len(part.Blocks)
		for _, block := range skipped {
			part.Offset += block.Bytes
		}
		part.Blocks, part.IsCut = part.Blocks[len(skipped):min(to-first, all)], to-first < all
		stretch, first = append(stretch, part), first+all
	}
	return stretch
}

// WorthMerging returns the size of a slice for which the blocks read to no use, about one a run at each end, are a small share.
func WorthMerging(runs []Run) (bytes int64) {
	for _, run := range runs {
		// A block that is large for one huge record says nothing of the others.
		first := run[0].Blocks[0]
		bytes += 4 * min(first.Bytes, max(first.Records, 1)*mergedBlockSize)
	}
	return bytes
}

// Whole returns the part and its checksum, if the slice's first so many records are exactly one whole part.
func (s Slice) Whole(records int64) (part Part, sum checksum.Sum, ok bool) {
	if s.Keyed || s.Skip != 0 || len(s.Runs) != 1 || len(s.Runs[0]) != 1 {
		return Part{}, sum, false
	}
	part = s.Runs[0][0]
	count, _ := Size(s.Runs...)
	return part, part.Sum(), part.Offset == 0 && !part.IsCut && count == records
}
