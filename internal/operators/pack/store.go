package pack

import (
	"encoding/json"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/block"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// tablePrefix stands before the name of a split in that of its table.
func (p *pack) tablePrefix() string { return p.site.ID() + " records of " }

// NewOutlet implements operator.Exchange.
func (p *pack) NewOutlet(task *operator.Task, _ operator.Set) operator.Outlet {
	return &outlet{p, operator.NewSplitWriters(task, p.tablePrefix())}
}

// An outlet writes each split's records in order, as blocks whose weight is the number of values in their lanes.
type outlet struct {
	*pack
	*operator.SplitWriters
}

func (o *outlet) NewWriter(*operator.Context) operator.Writer {
	return &writer{outlet: o, share: batch.New(operator.LeavesOf(o.fields))}
}

type writer struct {
	*outlet
	operator.SplitBuffers
	dealer  operator.Dealer
	view    batch.Batch
	share   *batch.Batch
	encoder block.Encoder
}

func (w *writer) Process(r *operator.Records) error {
	all := r.View(&w.view, operator.ColumnsOf(w.fields))
	for split, members := range w.dealer.Deal(r) {
		own := all
		if len(members) < r.Len {
			own = w.share
			own.Truncate(0)
			own.Append(all, members)
		}
		buffer := w.Of(split)
		buffer.Data = w.encoder.Append(buffer.Data, own.Pointers(), own.Len)
		buffer.Count += int64(own.Len)
		for _, lane := range w.lanes {
			buffer.Weight += int64(own.Columns[lane.first].Count())
		}
	}
	return nil
}

func (w *writer) Take() operator.Flush { return w.SplitBuffers.Take(w.Add, (*parts.Records).Sum) }

// Stages implements operator.Exchange.
func (p *pack) Stages(operator.Set) []operator.Stage { return nil }

type task struct {
	Split string
	// Rows begins at the value Offset, and the task has the stretches from Start up to End.
	Rows               parts.Run
	Offset, Start, End int64
}

// stretchSize is a row for concat. For whole it is the values of the records that may be reordered among themselves.
func (p *pack) stretchSize() int64 {
	length := p.rowSize
	if p.settings.Whole {
		return length * min(max((1<<20)/length, 128), 1024, max((1<<24)/length, 1))
	}
	return length
}

// Divide implements operator.Exchange.
func (p *pack) Divide(r *operator.Round) (tasks []any, _ error) {
	size := p.stretchSize() * max(r.Env.TaskSize/p.stretchSize(), 1)
	for _, split := range r.TableNames(p.tablePrefix()) {
		blocks, offsets := parts.Blocks(r.TakeTable(p.tablePrefix()+split)...), []int64{0}
		for i, block := range blocks {
			offsets = append(offsets, offsets[i]+block.Blocks[0].Weight)
		}
		for start := int64(0); start < offsets[len(blocks)]; start += size {
			first, _ := slices.BinarySearch(offsets, start+1)
			end, _ := slices.BinarySearch(offsets[:len(blocks)], start+size)
			tasks = append(tasks, task{split, parts.Join(blocks[first-1 : end]), offsets[first-1], start, start + size})
		}
	}
	return tasks, nil
}

// Read implements operator.Exchange.
func (p *pack) Read(c *operator.Context, body json.RawMessage) error {
	var own task
	if err := json.Unmarshal(body, &own); err != nil {
		return err
	}
	packer, err := p.newPacker(c, own)
	if err != nil {
		return err
	}
	in := batch.New(operator.LeavesOf(p.fields))
	var decoder block.Decoder
	offset := own.Offset
	err = parts.ReadBlocks(c.Task.Ctx, own.Rows, func(data []byte) (bool, error) {
		for len(data) > 0 {
			in.Len, data = decoder.Decode(data, in.Pointers())
			for record := 0; record < in.Len && offset < own.End; record++ {
				if err := packer.take(in, record, offset); err != nil {
					return false, err
				}
				offset += p.weigh(in, record)
			}
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	return packer.close()
}
