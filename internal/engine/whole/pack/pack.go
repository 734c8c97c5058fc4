package pack

import (
	"cmp"
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/rules/record"
)

// A packer joins records into rows of one length. It sees a split as all its values end to end, and cuts that into
// stretches at fixed offsets. So the rows depend on the data alone, and a task finds its start from the blocks' weights.
type packer struct{ *stages.Build }

type packTask struct {
	Split   int
	Splits  []string
	Learned string `json:",omitempty"`
	// Rows begins at the value Offset, and the task has the stretches from Start up to End.
	Rows               parts.Run
	Offset, Start, End int64
}

// stretchSize is a row for concat. For whole it is the values of the records that may be reordered among themselves.
func (p packer) stretchSize() int64 {
	length := int64(p.Spec.Pack.Length)
	if p.Spec.Pack.Whole {
		return length * min(max((1<<20)/length, 128), 1024, max((1<<24)/length, 1))
	}
	return length
}

func (p packer) Divide(_ context.Context, state *stages.State) (tasks []packTask, err error) {
	size := p.stretchSize() * max(p.TaskSize/p.stretchSize(), 1)
	for split, runs := range state.RunsByName() {
		blocks, offsets := parts.Blocks(runs...), []int64{0}
		for i, block := range blocks {
			offsets = append(offsets, offsets[i]+block.Blocks[0].Weight)
		}
		for start := int64(0); start < offsets[len(blocks)]; start += size {
			first, _ := slices.BinarySearch(offsets, start+1)
			end, _ := slices.BinarySearch(offsets[:len(blocks)], start+size)
			tasks = append(tasks, packTask{split, state.Splits, state.Learned, parts.Join(blocks[first-1 : end]), offsets[first-1], start, start + size})
		}
	}
	return tasks, nil
}

// A packing is one task under way. Out has each feature of in, and after it its segment ids and its positions.
type packing struct {
	*stages.BatchWriter
	task    packTask
	length  int
	in, out *batch.Batch
	marks   convert.Marks
	// used and segments count those of the open row, and next is the number that it gets.
	used, segments int
	next           int64
}

func (p packer) Run(ctx context.Context, _ *convert.Worker, _ int, task packTask) (stages.Rewritten, error) {
	finish, err := p.FinishFor(ctx, task.Learned)
	if err != nil {
		return stages.Rewritten{}, err
	}
	stored := finish.Spec.Stored().Leaves()
	own := &packing{task: task, length: p.Spec.Pack.Length, in: batch.New(steps.RecordSpec(finish.Spec).Leaves()), out: batch.New(stored)}
	own.BatchWriter, own.marks.Whole = p.NewBatchWriter(ctx, stored, convert.PackRows, task.Splits), max(stats.WholeRows*64/int64(own.length), 1)
	own.next = task.Start / int64(own.length)
	add := own.concat
	if p.Spec.Pack.Whole {
		add = own.gatherWhole(p.stretchSize())
	}
	offset := task.Offset
	err = parts.Slice{Runs: []parts.Run{task.Rows}}.Read(ctx, func(r *parts.Reader) error {
		return r.Each(func(row parts.Entry) error {
			if offset >= task.End {
				return nil
			}
			rows.Read(own.in, row.Body)
			start := offset
			offset += int64(own.in.Columns[0].Length(own.in.Len - 1))
			return add(start)
		})
	})
	if err == nil && p.Spec.Pack.Whole {
		err = own.fit(own.in.Len)
	} else if err == nil && own.used > 0 {
		err = own.endRow()
	}
	if err == nil {
		err = own.flush()
	}
	return own.End(err)
}

// concat takes the one record of in, which begins at an offset.
func (p *packing) concat(offset int64) error {
	defer p.in.Truncate(0)
	start, end := int(max(p.task.Start-offset, 0)), int(min(int64(p.in.Columns[0].Length(0)), p.task.End-offset))
	for start < end {
		stop := min(end, start+p.length-p.used)
		p.addSegment(0, start, stop)
		if p.used == p.length {
			if err := p.endRow(); err != nil {
				return err
			}
		}
		start = stop
	}
	return nil
}

// gatherWhole returns what takes the last record of in. A record belongs to the stretch in which it begins.
func (p *packing) gatherWhole(size int64) func(offset int64) error {
	stretch := int64(-1)
	return func(offset int64) error {
		last := p.in.Len - 1
		if offset < p.task.Start || p.in.Columns[0].Length(last) == 0 {
			p.in.Truncate(last)
			return nil
		} else if offset/size == stretch {
			return nil
		}
		err := p.fit(last)
		p.in.Keep([]int{last})
		stretch, p.next = offset/size, offset/size*4*size/int64(p.length)
		return err
	}
}

// fit packs the first so many records: the longest first, each into the fullest row that has room for it.
func (p *packing) fit(records int) error {
	type row struct{ room, number int }
	lengths, order := &p.in.Columns[0], batch.Numbers(records)
	slices.SortStableFunc(order, func(a, b int) int { return lengths.Length(b) - lengths.Length(a) })
	var open []row // by room
	var members [][]int
	byRoom := func(a, b row) int { return cmp.Or(a.room-b.room, a.number-b.number) }
	for _, record := range order {
		chosen := row{p.length, len(members)}
		if i, _ := slices.BinarySearchFunc(open, row{room: lengths.Length(record)}, byRoom); i < len(open) {
			chosen = open[i]
			open = slices.Delete(open, i, i+1)
		} else {
			members = append(members, nil)
		}
		chosen.room, members[chosen.number] = chosen.room-lengths.Length(record), append(members[chosen.number], record)
		i, _ := slices.BinarySearchFunc(open, chosen, byRoom)
		open = slices.Insert(open, i, chosen)
	}
	// Rows and their records keep the input's order as far as they can, so that their lengths do not fall through a stretch.
	for _, records := range members {
		slices.Sort(records)
	}
	slices.SortFunc(members, func(a, b []int) int { return a[0] - b[0] })
	for _, records := range members {
		for _, record := range records {
			p.addSegment(record, 0, lengths.Length(record))
		}
		if err := p.endRow(); err != nil {
			return err
		}
	}
	return nil
}

func (p *packing) addSegment(record, start, end int) {
	p.segments, p.used, p.Result.Reshaped.Values = p.segments+1, p.used+end-start, p.Result.Reshaped.Values+int64(end-start)
	for i := range p.in.Columns {
		from, segments, positions := &p.in.Columns[i], &p.out.Columns[3*i+1], &p.out.Columns[3*i+2]
		p.out.Columns[3*i].AppendValues(from, from.Start(record)+start, from.Start(record)+end)
		at := len(segments.Ints)
		segments.Ints, positions.Ints = slices.Grow(segments.Ints, end-start)[:at+end-start], slices.Grow(positions.Ints, end-start)[:at+end-start]
		for position := range end - start {
			segments.Ints[at+position], positions.Ints[at+position] = int64(p.segments), int64(position)
		}
	}
}

func (p *packing) endRow() error {
	for i := range p.out.Columns {
		for range p.length - p.used {
			p.out.Columns[i].PushZero()
		}
		p.out.Columns[i].CloseFixed()
	}
	p.marks.Positions, p.out.Len = append(p.marks.Positions, p.next), p.out.Len+1
	p.Result.Reshaped.Filling, p.used, p.segments, p.next = p.Result.Reshaped.Filling+int64(p.length-p.used), 0, 0, p.next+1
	if 8*p.out.Len*p.length*len(p.out.Columns) < record.MostHeld {
		return nil
	}
	return p.flush()
}

func (p *packing) flush() error { return p.WriteReshaped(p.task.Split, p.out, &p.marks) }

func (p packer) Collect(ctx context.Context, state *stages.State, results []stages.Rewritten) error {
	tally, reshaped := state.ReplaceRecords(results)
	reshaped.RowsIn, state.Summary.Pack = state.Summary.Records, &reshaped
	return p.JudgeAgain(ctx, state, &tally, "every sequence is empty")
}
