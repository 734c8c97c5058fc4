// Package follow makes masks, and takes them and other features through the turn, the crop and the resizing of their image.
package follow

import (
	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/picture"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
)

// A Follower is a feature whose column is made anew from the one that was read.
type Follower struct {
	// Leaf is as it was asked for. Its Media.Resize is that of the image.
	Leaf     schema.Leaf
	From, To operator.Column
	// Layout has each record's picture.Layout. It is NoColumn for a mask that is like no image.
	Layout operator.Column
}

// Phase returns its work on records of a schema.
func (f *Follower) Phase(in *operator.Schema) operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		return &processor{Follower: f, context: c, options: record.PictureOptions(f.Leaf.Feature.Media), out: batch.NewColumn(in.Leaf(f.From))}, nil
	}
	return operator.Phase{In: in, Reads: operator.NewSet(f.From, f.Layout).List(), Makes: []operator.Column{f.To}, MayReject: true, Start: start}
}

type processor struct {
	*Follower
	context *operator.Context
	options picture.Options
	out     *batch.Column
}

func (p *processor) Process(r *operator.Records) error {
	from := r.Columns[p.From]
	p.out.Truncate(0)
	if p.Leaf.Feature.Type == schema.Mask {
		p.out.CopyLists(from)
	} else {
		p.out.AppendRange(from, 0, r.Len)
	}
	for row := range r.Len {
		var layout *picture.Layout
		if layouts := r.Columns[p.Layout]; layouts != nil && !layouts.Absent[row] {
			layout = new(picture.ReadLayout(layouts.Texts.At(row)))
		}
		var fault *record.Error
		if p.Leaf.Feature.Type == schema.Mask {
			fault = p.addMasks(from, row, layout)
		} else if layout != nil && !from.Absent[row] {
			fault = p.moveNumbers(row, p.options.Move(*layout))
		}
		if p.context.Fail(p.context.Task.Ctx.Err()); fault != nil && p.context.Err() == nil {
			fault.Feature = p.Leaf.Key
			p.context.Reject(r, row, fault)
		}
	}
	r.Columns[p.To] = p.out
	return p.context.Emit(r)
}

// addMasks adds a value for each of a record's, even after a fault.
func (p *processor) addMasks(from *batch.Column, row int, layout *picture.Layout) (fault *record.Error) {
	for i := from.Start(row); i < from.Start(row+1); i++ {
		var result picture.Result
		var err error
		if fault == nil && !from.Absent[row] {
			if result, err = p.options.ConvertMask(p.context.Task.Ctx, from.Texts.At(i), layout); err == nil {
				err = record.CheckImageShape(p.Leaf.Feature, result.Head)
			}
		}
		if p.out.Texts.Add(result.Data); err != nil {
			fault = &record.Error{Kind: "mask", Cause: err.Error()}
			if p.Leaf.SequenceRank == 1 {
				fault.Index = []int{i - from.Start(row)}
			}
		}
	}
	return fault
}
