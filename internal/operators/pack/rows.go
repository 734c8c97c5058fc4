package pack

import (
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
	// fillers is by field, and used by lane. Used and segments are of the open row, and next is the number that it gets.
	fillers  []*batch.Column
	used     []int
	segments int
	next     int64
	// waiting holds the records of one stretch, where they stay whole.
	waiting *batch.Batch
	stretch int64
}

var markColumns = []operator.Column{operator.Split, operator.Position, operator.Depth}

func (p *pack) newPacker(c *operator.Context, own task) (_ *packer, err error) {
	k := &packer{pack: p, context: c, task: own, next: own.Start / p.rowSize, stretch: -1, used: make([]int, len(p.lanes))}
	k.rows, k.marks = batch.New(p.out.Leaves(p.made)), batch.New(p.out.Leaves(markColumns))
	k.waiting = batch.New(operator.LeavesOf(p.fields))
	k.records = operator.NewRecords(c.Task.Columns)
	k.records.Source = &operator.Source{Whole: max(stats.WholeRows*64/p.rowSize, 1)}
	k.fillers, err = p.fillers(c)
	return k, err
}

// take takes a record that begins at an offset.
func (p *packer) take(in *batch.Batch, record int, offset int64) error {
	length := p.weigh(in, record)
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
		p.next = p.stretch * 4 * size / int64(slices.MinFunc(p.lanes, func(a, b lane) int { return a.length - b.length }).length)
	}
	p.waiting.AppendRange(in, record, record+1)
	return nil
}

func (p *packer) close() error {
	if err := p.fitWaiting(); err != nil {
		return err
	}
	if p.segments > 0 {
		if err := p.endRow(); err != nil {
			return err
		}
	}
	return p.flush()
}

// concat adds a record's values from start up to end, in as many rows as they need.
func (p *packer) concat(in *batch.Batch, record, start, end int) error {
	for start < end {
		length := p.lanes[0].length
		stop := min(end, start+length-p.used[0])
		p.segments++
		p.addToLane(0, in, record, start, stop)
		if start = stop; p.used[0] < length {
			continue
		}
		if err := p.endRow(); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) fitWaiting() error {
	for _, records := range bestFit(p.waiting, p.lanes) {
		for _, record := range records {
			p.segments++
			for i, lane := range p.lanes {
				p.addToLane(i, p.waiting, record, 0, lane.sizeOf(p.waiting, record))
			}
		}
		if err := p.endRow(); err != nil {
			return err
		}
	}
	p.waiting.Truncate(0)
	return nil
}

// addToLane adds a record's values from start up to end, as the row's last segment.
func (p *packer) addToLane(lane int, in *batch.Batch, record, start, end int) {
	p.used[lane] += end - start
	for i := range in.Columns {
		if p.laneOf[i] != lane {
			continue
		}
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
		column, lane := &p.rows.Columns[i], p.laneOf[i/3]
		filling := p.lanes[lane].length - p.used[lane]
		if filler := p.fillers[i/3]; i%3 == 0 && filler != nil {
			column.AppendRepeated(filler, filling)
			filling = 0
		}
		for range filling {
			column.PushZero()
		}
		p.rows.Columns[i].CloseFixed()
	}
	for i, mark := range []int64{operator.SplitID(p.task.Split), p.next, p.next} {
		p.marks.Columns[i].AddInt(mark)
	}
	for i, lane := range p.lanes {
		p.context.Count(valuesCount, p.used[i])
		p.context.Count(fillingCount, lane.length-p.used[i])
	}
	clear(p.used)
	p.segments = 0
	p.next++
	p.rows.Len++
	if 8*p.rows.Len*int(p.rowSize)*len(p.rows.Columns) < batch.MostHeld {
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
