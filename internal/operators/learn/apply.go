package learn

import (
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/textset"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/padding"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// applied is some figures, ready for all threads.
type applied struct {
	figures Learned
	// classes, bounds and scales are by the key of a feature's figures.
	classes map[string]*textset.Set
	bounds  map[string]*bounds
	scales  map[string]*scales
}

func (l *learn) load(ctx context.Context, notes operator.Notes) (*applied, error) {
	l.loading.Lock()
	defer l.loading.Unlock()
	path := notes.Get(figuresNote)
	if known := l.loaded[path]; known != nil {
		return known, nil
	}
	figures, err := readFigures(ctx, notes)
	if err != nil {
		return nil, err
	}
	l.loaded[path] = l.newApplied(figures)
	return l.loaded[path], nil
}

func (l *learn) newApplied(figures Learned) *applied {
	a := &applied{figures, map[string]*textset.Set{}, map[string]*bounds{}, map[string]*scales{}}
	for _, f := range l.features {
		a.bounds[f.key] = newBounds(figures.Features[f.key].Bounds)
		a.scales[f.key] = newScales(figures.Features[f.key])
		if a.classes[f.key] != nil {
			continue
		}
		a.classes[f.key] = textset.WithRoom(len(figures.Features[f.key].Names))
		for _, name := range figures.Features[f.key].Names {
			a.classes[f.key].Add(values.View(name))
		}
	}
	return a
}

func (l *learn) application() operator.Phase {
	phase := operator.Phase{In: l.site.In, IsCheap: true, Start: l.startApplying}
	for _, f := range l.features {
		phase.Reads = append(phase.Reads, f.columns()...)
		phase.Makes = append(phase.Makes, f.done.Column)
		phase.MayReject = phase.MayReject || f.isLabel() && f.asked.Unknown == "" || f.asked.Rescales()
	}
	return phase
}

// An applier is one thread's means to apply figures.
type applier struct {
	context     *operator.Context
	columns     []*appliedColumn
	mostRecords int
	pieces      operator.Pieces
	// texts and numbers are buffers for a scale by key, and keys is one for buckets.
	texts   keyTexts
	numbers []int64
	keys    []uint64
}

type appliedColumn struct {
	*feature
	Figures
	classes *textset.Set
	bounds  *bounds
	scales  *scales
	// values has the result. If that is to be padded, there is a filler.
	values, padded, filler *batch.Column
}

func (l *learn) startApplying(c *operator.Context) (operator.Processor, error) {
	known, err := l.load(c.Task.Ctx, c.Notes)
	if err != nil {
		return nil, err
	}
	a := &applier{context: c}
	var padded []schema.Leaf
	for _, f := range l.features {
		own := &appliedColumn{feature: f, Figures: known.figures.Features[f.key], classes: known.classes[f.key]}
		own.bounds = known.bounds[f.key]
		own.scales = known.scales[f.key]
		own.values = batch.NewColumn(f.done.Leaf)
		a.columns = append(a.columns, own)
		pending := f.read.Node.Pending
		if pending.Pad == "" {
			continue
		}
		leaf, err := f.done.LeafWithNames(c.Task.Ctx, c.Notes)
		if err != nil {
			return nil, err
		}
		if own.filler, err = padding.Filler(leaf, pending.Pad, pending.IsForGroup); err != nil {
			return nil, &sources.DataError{Message: err.Error()}
		}
		own.padded, padded = batch.NewColumn(f.done.Leaf), append(padded, leaf)
	}
	a.mostRecords = padding.MostRecords(padded...)
	return a, nil
}

func (a *applier) Process(r *operator.Records) error {
	return a.pieces.Each(r, func(r *operator.Records) int { return min(r.Len, a.mostRecords) }, a.apply)
}

func (a *applier) apply(r *operator.Records) error {
	for _, c := range a.columns {
		from := r.Columns[c.read.Column]
		c.values.CopyLists(from)
		switch {
		case c.isLabel():
			a.classify(r, c, from)
		case c.hasBuckets():
			a.bucket(r, c, from)
		default:
			a.scale(r, c, from)
		}
		r.Columns[c.done.Column] = c.finished()
	}
	return a.context.Emit(r)
}

func (c *appliedColumn) finished() *batch.Column {
	if c.filler == nil {
		return c.values
	}
	c.padded.Truncate(0)
	for record, isAbsent := range c.values.Absent {
		if isAbsent {
			c.padded.Close(true)
		} else {
			padding.Append(c.padded, c.values, c.values.Start(record), c.values.Ends[record], c.filler)
		}
	}
	return c.padded
}

// recordOf returns the one that has a value.
func recordOf(column *batch.Column, value int) int {
	if column.IsScalar {
		return value
	}
	record, _ := slices.BinarySearch(column.Ends, value+1)
	return record
}

func (a *applier) classify(r *operator.Records, c *appliedColumn, from *batch.Column) {
	c.values.Ints = c.classes.FindAll(c.values.Ints, from.Texts.Values, from.Texts.Ends)
	unknown, unknowns := int64(c.classes.Find(values.View(c.asked.Unknown))), int64(0)
	hasNoClass := c.asked.Default == features.NoClass || c.read.Node.Pending.Classes != nil && !from.IsScalar
	for i, class := range c.values.Ints {
		switch {
		case from.IsScalar && from.Absent[i]:
			c.values.Ints[i], c.values.Absent[i] = -1, !hasNoClass
		case class >= 0, hasNoClass && len(from.Texts.At(i)) == 0:
		case unknown >= 0:
			c.values.Ints[i] = unknown
			unknowns++
		default:
			const cause = "no class of this name was learned; set unknown to name a class for such values, or learn anew with --overwrite"
			fault := &record.Error{Feature: c.read.Key, Kind: "label", Cause: cause, Value: display.Quote(from.Texts.At(i))}
			a.context.Reject(r, recordOf(from, i), fault)
		}
	}
	if unknowns > 0 && !c.done.Node.Unstored {
		a.context.Findings().CountChanges(c.done.Key, batch.Unknown, unknowns)
	}
}
