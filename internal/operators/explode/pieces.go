package explode

import (
	"fmt"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/window"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
)

// GaveNone names the count of the records that gave no piece, and the rule by which they are dropped.
const GaveNone = "no pieces"

// An exploder is one thread's means to take records apart.
type exploder struct {
	*explode
	context *operator.Context
	// cut and repeated are the columns that are needed afterwards.
	cut, repeated []operator.Column
	owned         []*batch.Column
	out           *operator.Records
	// sources has the record that each piece comes from, indices its number there, and counts how many that gave.
	sources         []int
	indices, counts []int64
	held            int
}

func (e *explode) start(c *operator.Context) (operator.Processor, error) {
	x := &exploder{explode: e, context: c, owned: make([]*batch.Column, e.out.Columns())}
	for _, column := range append(c.Live().List(), operator.Number, e.index, e.count) {
		switch {
		case column == operator.NoColumn || x.owned[column] != nil:
			continue
		case column == e.index || column == e.count:
		case e.cut.Has(column):
			x.cut = append(x.cut, column)
		default:
			x.repeated = append(x.repeated, column)
		}
		x.owned[column] = batch.NewColumn(e.out.Leaf(column))
	}
	return x, nil
}

func (x *exploder) Process(r *operator.Records) error {
	if x.out == nil {
		x.out = operator.NewRecords(len(r.Columns))
	}
	x.loseUnfit(r)
	x.context.Sweep(r)
	first := r.Columns[x.measured[0].Column]
	for record := range r.Len {
		if err := x.takeApart(r, record, first.Length(record)); err != nil {
			return err
		}
	}
	return x.flush(r)
}

func (x *exploder) piecesOf(length int) int {
	if x.settings.Window.Size == 0 {
		return length
	}
	return window.Count(x.settings.Window, length)
}

func (x *exploder) loseUnfit(r *operator.Records) {
	first := x.measured[0]
	for row := range r.Len {
		length := r.Columns[first.Column].Length(row)
		for _, other := range x.measured[1:] {
			if own := r.Columns[other.Column].Length(row); own != length {
				cause := fmt.Sprintf("explode needs sequences of equal length, but this has %s and %s has %d",
					display.Count(own, "element"), display.Quote(first.Key), length)
				x.context.Reject(r, row, &record.Error{Feature: other.Key, Kind: "shape", Cause: cause})
			}
		}
		if x.piecesOf(length) == 0 {
			x.context.Drop(r, row, GaveNone)
		}
	}
}

func (x *exploder) takeApart(r *operator.Records, record, length int) error {
	count, cursor := x.piecesOf(length), window.NewCursor(x.settings.Window)
	repeatedSize, cutSize := sizeOf(r, x.repeated, record), sizeOf(r, x.cut, record)
	for index := range count {
		start, end := index, index+1
		if x.settings.Window.Size > 0 {
			start, end, _ = cursor.Next(length, true)
		}
		for _, c := range x.cut {
			if x.settings.Window.Size > 0 {
				x.owned[c].AppendSlice(r.Columns[c], record, start, end)
			} else {
				x.owned[c].AppendElement(r.Columns[c], record, index)
			}
			x.owned[c].Close(false)
		}
		x.sources = append(x.sources, record)
		x.indices = append(x.indices, int64(index))
		x.counts = append(x.counts, int64(count))
		x.held += repeatedSize + cutSize*(end-start)/length
		if x.held < batch.MostHeld {
			continue
		}
		if err := x.flush(r); err != nil {
			return err
		}
	}
	return nil
}

func sizeOf(r *operator.Records, columns []operator.Column, record int) (size int) {
	for _, c := range columns {
		if r.Columns[c] != nil {
			size += r.Columns[c].SizeBetween(record, record+1)
		}
	}
	return size
}

// flush passes on the pieces so far, which are all of one batch's records.
func (x *exploder) flush(r *operator.Records) error {
	out := x.out
	clear(out.Columns)
	copy(out.Columns, x.owned)
	out.Len, out.Source = len(x.sources), r.Source
	for _, c := range x.repeated {
		if r.Columns[c] == nil {
			out.Columns[c] = nil // records that were made from several have no Number
		} else {
			x.owned[c].Append(r.Columns[c], x.sources)
		}
	}
	for c, numbers := range map[operator.Column][]int64{x.index: x.indices, x.count: x.counts} {
		if c != operator.NoColumn {
			copy(x.owned[c].ResetInts(out.Len), numbers)
		}
	}
	if positions := out.Columns[operator.Position]; positions != nil {
		for i, index := range x.indices {
			positions.Ints[i] = int64(parts.ShuffleKey(positions.Ints[i], 0, index))
		}
	}
	err := x.context.Emit(out)
	for _, column := range x.owned {
		if column != nil {
			column.Truncate(0)
		}
	}
	x.sources, x.held = x.sources[:0], 0
	x.indices, x.counts = x.indices[:0], x.counts[:0]
	return err
}
