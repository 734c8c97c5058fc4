package read

import (
	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources/feed"
)

// A marker makes the columns that say where each record stands.
type marker struct {
	needed  operator.Set
	columns [operator.Number + 1]*batch.Column
}

func newMarker(needed operator.Set) *marker {
	m, all := &marker{needed: needed}, operator.NewSchema(nil)
	for c := range m.columns {
		m.columns[c] = batch.NewColumn(all.Leaf(operator.Column(c)))
	}
	return m
}

// ints adds a column to the records, and returns its values to be set.
func (m *marker) ints(r *operator.Records, c operator.Column) []int64 {
	r.Columns[c] = m.columns[c]
	return m.columns[c].ResetInts(r.Len)
}

func (f *feeder) mark(r *operator.Records) {
	m, first := f.marker, int64(0)
	f.source.Unit, f.source.Whole = f.places[0].Unit, stats.WholeBytes
	if partition := f.result.piece.Partition; partition != nil {
		f.source.Whole, first = stats.WholeRows, partition.First
	} else if f.source.Unit == feed.Row {
		f.source.Whole = stats.WholeRows
	}
	splits, numbers, places := m.ints(r, operator.Split), m.ints(r, operator.Number), m.ints(r, operator.Place)
	positions, depths := m.ints(r, operator.Position), m.ints(r, operator.Depth)
	for i, place := range f.places {
		splits[i], numbers[i] = f.split, int64(i)
		places[i], positions[i] = place.N, place.Key
		depths[i] = place.N - first
	}
	// A line's number depends on where the range began, and its key is its offset.
	if f.source.Unit == feed.Line {
		copy(depths, positions)
	}
	if !m.needed.Has(operator.Raw) {
		return
	}
	raw := m.columns[operator.Raw]
	raw.Truncate(0)
	for i := range r.Len {
		raw.AddText(f.ledger.readable(i))
	}
	r.Columns[operator.Raw] = raw
}
