package pack

import (
	"cmp"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
)

// An openRow can take another record. Room is what it has left in the lane that leads.
type openRow struct{ room, number int }

func byRoom(a, b openRow) int { return cmp.Or(a.room-b.room, a.number-b.number) }

// bestFit returns the records of each row. It takes the longest first, each into the fullest row that has room for it.
// A record's length is the share of a row that it takes, added up over the lanes. Fullness goes by the lane that needs the most rows.
func bestFit(b *batch.Batch, lanes []lane) (members [][]int) {
	load := func(l lane) float64 { return float64(b.Columns[l.first].Count()) / float64(l.length) }
	leading := slices.MaxFunc(lanes, func(a, b lane) int { return cmp.Compare(load(a), load(b)) })
	order := batch.Numbers(b.Len)
	shares := make([]float64, b.Len)
	smallest := slices.Repeat([]int{math.MaxInt}, len(lanes))
	for record := range b.Len {
		for i, lane := range lanes {
			smallest[i] = min(smallest[i], lane.sizeOf(b, record))
			shares[record] += float64(lane.sizeOf(b, record)) / float64(lane.length)
		}
	}
	slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(shares[y], shares[x]) })

	var open []openRow
	var rooms [][]int // by row and lane
	sizes := make([]int, len(lanes))
	for _, record := range order {
		for i, lane := range lanes {
			sizes[i] = lane.sizeOf(b, record)
		}
		i, _ := slices.BinarySearchFunc(open, openRow{room: leading.sizeOf(b, record)}, byRoom)
		for i < len(open) && !fits(sizes, rooms[open[i].number]) {
			i++
		}
		chosen := openRow{leading.length, len(members)}
		if i < len(open) {
			chosen = open[i]
			open = slices.Delete(open, i, i+1)
		} else {
			members, rooms = append(members, nil), append(rooms, lengthsOf(lanes))
		}
		members[chosen.number] = append(members[chosen.number], record)
		chosen.room -= leading.sizeOf(b, record)
		for i, size := range sizes {
			rooms[chosen.number][i] -= size
		}
		if fits(smallest, rooms[chosen.number]) {
			i, _ := slices.BinarySearchFunc(open, chosen, byRoom)
			open = slices.Insert(open, i, chosen)
		}
	}

	// Rows and their records keep the input's order as far as they can, so that their lengths do not fall through a stretch.
	for _, records := range members {
		slices.Sort(records)
	}
	slices.SortFunc(members, func(a, b []int) int { return a[0] - b[0] })
	return members
}

func fits(sizes, room []int) bool {
	for i, size := range sizes {
		if size > room[i] {
			return false
		}
	}
	return true
}

func lengthsOf(lanes []lane) (lengths []int) {
	for _, lane := range lanes {
		lengths = append(lengths, lane.length)
	}
	return lengths
}
