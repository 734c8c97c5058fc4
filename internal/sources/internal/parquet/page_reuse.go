package parquet

import (
	"slices"
	"sync/atomic"
)

// spares is the memory of one leaf that the reader is done with.
type spares struct {
	pages        []*page
	dictionaries []*dictionary
}

// loans counts the batches that point into a page or a dictionary.
type loans struct{ count atomic.Int32 }

func (l *loans) isLent() bool { return l.count.Load() > 0 }

// takeUnlent removes and returns one of some spares that no batch borrows from, or nil.
func takeUnlent[T interface{ isLent() bool }](spares *[]T) (found T) {
	if i := slices.IndexFunc(*spares, func(spare T) bool { return !spare.isLent() }); i >= 0 {
		found = (*spares)[i]
		*spares = slices.Delete(*spares, i, i+1)
	}
	return found
}

func (b *batch) borrow(l *loans) {
	l.count.Add(1)
	b.borrowed = append(b.borrowed, l)
}

func (b *batch) giveBack() {
	for _, l := range b.borrowed {
		l.count.Add(-1)
	}
	b.borrowed = slices.Delete(b.borrowed, 0, len(b.borrowed))
}
