package group

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
)

// withRestored describes the sorted rows once a restorer has added its columns.
func (g *group) withRestored(s sorting) sorting {
	s.carried = slices.Concat(s.carried, s.restored)
	s.Leaves = slices.Concat(s.Leaves, g.site.In.Leaves(s.restored))
	return s
}

// A restorer gives sorted rows the columns that were not worth moving with them.
type restorer struct {
	*group
	sorting
	made, part *batch.Batch
	// mostRows keeps what is made small.
	mostRows int
}

func (g *group) newRestorer(s sorting) *restorer {
	r := &restorer{group: g, sorting: s, made: batch.New(g.site.In.Leaves(s.restored)), part: batch.New(s.Leaves)}
	size := 1
	for _, c := range s.restored {
		if c != g.order.Column {
			size += g.site.In.Coded[c].Largest()
		}
	}
	r.mostRows = max(operator.MostMade/size, 1)
	return r
}

// each gives the rows to take, with all their columns.
func (r *restorer) each(rows *batch.Batch, take func(*batch.Batch) error) error {
	if rows.Len <= r.mostRows {
		return take(r.restore(rows))
	}
	for start := 0; start < rows.Len; start += r.mostRows {
		r.part.Empty()
		r.part.AppendRange(rows, start, min(start+r.mostRows, rows.Len))
		if err := take(r.restore(r.part)); err != nil {
			return err
		}
	}
	return nil
}

func (r *restorer) restore(rows *batch.Batch) *batch.Batch {
	r.made.Empty()
	for i, c := range r.restored {
		made := &r.made.Columns[i]
		if c == r.order.Column {
			keys := rows.Columns[orderColumn]
			keys.Leaf = made.Leaf
			appendOrder(made, &keys) // which is its own inverse
			continue
		}
		coding := r.site.In.Coded[c]
		coding.Append(made, rows.Columns[r.Keys+slices.Index(r.carried, coding.Codes)].Ints)
	}
	return &batch.Batch{Columns: slices.Concat(rows.Columns, r.made.Columns), Len: rows.Len}
}
