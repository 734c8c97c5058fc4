package features

import (
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/padding"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A bound is a sequence with a max_length.
type bound struct {
	feature schema.Feature
	key     string
	members []member
	mask    operator.Column
}

// A member is a leaf of a bound, with its columns before and after it is fitted.
type member struct {
	from, to operator.Column
	isPadded bool
	filler   *batch.Column
}

func (b *bound) phase(s *step) operator.Phase {
	phase := operator.Phase{In: s.asMade, MayReject: b.feature.Length.Truncate == "error"}
	phase.IsPure = !phase.MayReject
	members := slices.Clone(b.members)
	var padded []schema.Leaf
	for i, m := range members {
		phase.Reads, phase.Makes = append(phase.Reads, m.from), append(phase.Makes, m.to)
		if !m.isPadded {
			continue
		}
		var err error
		if members[i].filler, err = padding.Filler(s.out.Leaf(m.to), b.feature.Length.Pad, b.feature.IsGroup()); err != nil {
			s.site.Problems.Add(b.feature.Position("pad"), "%v", err)
		}
		padded = append(padded, s.out.Leaf(m.to))
	}
	if b.mask != operator.NoColumn {
		phase.Makes, padded = append(phase.Makes, b.mask), append(padded, s.out.Leaf(b.mask))
	}
	phase.Start = func(c *operator.Context) (operator.Processor, error) {
		f := &fitter{context: c, key: b.key, length: b.feature.Length, members: members, columns: phase.Makes}
		f.out, f.mostRecords = batch.New(s.out.Leaves(phase.Makes)), padding.MostRecords(padded...)
		return f, nil
	}
	return phase
}

// A fitter cuts and pads the columns of a bound.
type fitter struct {
	context *operator.Context
	key     string
	length  schema.Length
	members []member
	// columns has those of the members, and then any mask.
	columns     []operator.Column
	mostRecords int
	pieces      operator.Pieces
	out         *batch.Batch
}

func (f *fitter) Process(r *operator.Records) error { return f.pieces.Each(r, f.fill, f.emit) }

func (f *fitter) fill(r *operator.Records) int {
	f.out.Truncate(0)
	first := r.Columns[f.members[0].from]
	for record := range min(r.Len, f.mostRecords) {
		length := first.Length(record)
		start, end := 0, min(length, f.length.Max)
		if f.length.Truncate == "start" {
			start, end = length-end, length
		}
		if length > f.length.Max {
			f.out.Changes = append(f.out.Changes, batch.Change{Record: record, Kind: batch.Truncated, Values: length - f.length.Max})
		}
		for i, m := range f.members {
			m.appendFitted(&f.out.Columns[i], r.Columns[m.from], record, start, end)
		}
		if len(f.columns) > len(f.members) {
			appendMask(&f.out.Columns[len(f.members)], first.Absent[record], end-start)
		}
		f.out.Len++
	}
	return f.out.Len
}

func (m member) appendFitted(column, from *batch.Column, record, start, end int) {
	switch {
	case from.Absent[record]:
		column.Close(true)
	case m.isPadded:
		offset := from.Start(record)
		size := (from.Ends[record] - offset) / max(from.Length(record), 1)
		padding.Append(column, from, offset+start*size, offset+end*size, m.filler)
	default:
		column.AppendSlice(from, record, start, end)
		column.Close(false)
	}
}

func appendMask(mask *batch.Column, isAbsent bool, length int) {
	if isAbsent {
		mask.Close(true)
	} else {
		padding.AppendMask(mask, length)
	}
}

func (f *fitter) emit(r *operator.Records) error {
	r.Put(f.columns, f.out)
	r.PutChanges(f.columns, f.out)
	if f.length.Truncate != "error" {
		return f.context.Emit(r)
	}
	for _, cut := range f.out.Changes {
		cause := fmt.Sprintf("want at most %s, got %d", display.Count(f.length.Max, "value"), f.length.Max+cut.Values)
		f.context.Reject(r, cut.Record, &record.Error{Feature: f.key, Kind: "shape", Cause: cause})
	}
	return f.context.Emit(r)
}
