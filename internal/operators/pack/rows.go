package pack

import (
	"cmp"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/operator"
)

// A packer makes the rows of one task.
type packer struct {
	*pack
	context *operator.Context
	task    task
	// rows has the columns of made, and marks those of Split, Position and Depth.
	rows, marks *batch.Batch
	records     *operator.Records
	// used and segments count those of the open row, and next is the number that it gets.
	used, segments int
	next           int64
	// waiting holds the records of one stretch, where they stay whole.
	waiting *batch.Batch
	stretch int64
}

var markColumns = []operator.Column{operator.Split, operator.Position, operator.Depth}

func (p *pack) newPacker(c *operator.Context, own task) *packer {
	k := &packer{pack: p, context: c, task: own, next: own.Start / int64(p.settings.Length), stretch: -1}
	k.rows, k.marks = batch.New(p.out.Leaves(p.made)), batch.New(p.out.Leaves(markColumns))
	k.waiting = batch.New(operator.LeavesOf(p.fields))
	k.records = operator.NewRecords(c.Task.Columns)
	k.records.Source = &operator.Source{Whole: max(stats.WholeRows*64/int64(p.settings.Length), 1)}
	return k
}

// take takes a record that begins at an offset.
func (p *packer) take(in *batch.Batch, record int, offset int64) error {
	length := int64(in.Columns[0].Length(record))
	if !p.settings.Whole {
		return p.concat(in, record, int(max(p.task.Start-offset, 0)), int(min(length, p.task.End-offset)))
	}
	// A record belongs to the stretch in which it begins.
	if offset < p.task.Start || length == 0 {
		return nil
	}
	if size := p.stretchSize(); offset/size != p.stretch {
		if err := p.fitWaiting(); err != nil {
			return err
		}
		p.stretch = offset / size
		p.next = p.stretch * 4 * size / int64(p.settings.Length)
	}
	p.waiting.AppendRange(in, record, record+1)
	return nil
}

func (p *packer) close() error {
	if err := p.fitWaiting(); err != nil {
		return err
	}
	if p.used > 0 {
		if err := p.endRow(); err != nil {
			return err
		}
	}
	return p.flush()
}

// concat adds a record's values from start up to end, in as many rows as they need.
func (p *packer) concat(in *batch.Batch, record, start, end int) error {
	for start < end {
		stop := min(end, start+p.settings.Length-p.used)
		p.addSegment(in, record, start, stop)
		if start = stop; p.used < p.settings.Length {
			continue
		}
		if err := p.endRow(); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) fitWaiting() error {
	lengths := &p.waiting.Columns[0]
	for _, records := range bestFit(lengths, p.settings.Length) {
		for _, record := range records {
			p.addSegment(p.waiting, record, 0, lengths.Length(record))
		}
		if err := p.endRow(); err != nil {
			return err
		}
	}
	p.waiting.Truncate(0)
	return nil
}

// bestFit returns the records of each row. It takes the longest first, each into the fullest row that has room for it.
func bestFit(column *batch.Column, length int) (members [][]int) {
	type row struct{ room, number int }
	order := batch.Numbers(len(column.Absent))
	slices.SortStableFunc(order, func(a, b int) int { return column.Length(b) - column.Length(a) })
	var open []row
	byRoom := func(a, b row) int { return cmp.Or(a.room-b.room, a.number-b.number) }
	for _, record := range order {
		chosen := row{length, len(members)}
		if i, _ := slices.BinarySearchFunc(open, row{room: column.Length(record)}, byRoom); i < len(open) {
			chosen = open[i]
			open = slices.Delete(open, i, i+1)
		} else {
			members = append(members, nil)
		}
		chosen.room -= column.Length(record)
		members[chosen.number] = append(members[chosen.number], record)
		i, _ := slices.BinarySearchFunc(open, chosen, byRoom)
		open = slices.Insert(open, i, chosen)
	}
	// Rows and their records keep the input's order as far as they can, so that their lengths do not fall through a stretch.
	for _, records := range members {
		slices.Sort(records)
	}
	slices.SortFunc(members, func(a, b []int) int { return a[0] - b[0] })
	return members
}

func (p *packer) addSegment(in *batch.Batch, record, start, end int) {
	p.segments++
	p.used += end - start
	for i := range in.Columns {
		from := &in.Columns[i]
		p.rows.Columns[3*i].AppendValues(from, from.Start(record)+start, from.Start(record)+end)
		segments, positions := &p.rows.Columns[3*i+1], &p.rows.Columns[3*i+2]
		at := len(segments.Ints)
		segments.Ints = slices.Grow(segments.Ints, end-start)[:at+end-start]
		positions.Ints = slices.Grow(positions.Ints, end-start)[:at+end-start]
		for position := range end - start {
			segments.Ints[at+position], positions.Ints[at+position] = int64(p.segments), int64(position)
		}
	}
}

func (p *packer) endRow() error {
	for i := range p.rows.Columns {
		for range p.settings.Length - p.used {
			p.rows.Columns[i].PushZero()
		}
		p.rows.Columns[i].CloseFixed()
	}
	for i, mark := range []int64{operator.SplitID(p.task.Split), p.next, p.next} {
		p.marks.Columns[i].AddInt(mark)
	}
	p.context.Count(valuesCount, p.used)
	p.context.Count(fillingCount, p.settings.Length-p.used)
	p.used, p.segments = 0, 0
	p.next++
	p.rows.Len++
	if 8*p.rows.Len*p.settings.Length*len(p.rows.Columns) < batch.MostHeld {
		return nil
	}
	return p.flush()
}

func (p *packer) flush() error {
	p.records.Reset(p.made, p.rows)
	p.records.Put(markColumns, p.marks)
	err := p.context.Emit(p.records)
	p.rows.Truncate(0)
	p.marks.Truncate(0)
	return err
}
