package steps

import (
	"fmt"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/textset"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// Learned is the content of learned.json.
type Learned struct {
	// Features is by key, before any group.
	Features map[string]Figures `json:"features"`
}

// Figures are what was learned of one feature: a label's names, or else the moments of its finite numbers.
type Figures struct {
	Names []string `json:"names,omitempty"`
	*Moments
}

// Moments describe some numbers. Std is that of the population.
type Moments struct {
	Count int64   `json:"count"`
	Mean  float64 `json:"mean"`
	Std   float64 `json:"std"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
}

// Learns reports whether any of a spec's features needs figures from the whole dataset.
func Learns(spec *schema.Spec) bool {
	return slices.ContainsFunc(spec.Leaves(), func(l schema.Leaf) bool { return l.Feature.Learns() })
}

// A Finish is the last step for each record: it applies what was learned. It never changes.
type Finish struct {
	// Spec is the program's, with the names of its labels.
	Spec *schema.Spec
	// Learned has the figures that the spec needs.
	Learned        Learned
	learnedColumns []learnedColumn
}

// A learnedColumn is what is applied to one of the Kept columns.
type learnedColumn struct {
	column  int
	feature *schema.Feature
	stored  schema.Leaf
	Figures
	classes textset.Set
	filler  *batch.Column
}

// NewFinish fails if the figures do not cover the spec.
func (p *Program) NewFinish(learned Learned) (*Finish, error) {
	spec := *p.Spec
	spec.Features = withNames(spec.Features, "", learned)
	f, stored := &Finish{Spec: &spec, Learned: Learned{map[string]Figures{}}}, RecordSpec(&spec).Leaves()
	for column, leaf := range p.Kept {
		if !leaf.Feature.Learns() {
			continue
		}
		l := learnedColumn{column: column, feature: leaf.Feature, stored: stored[column], Figures: learned.Features[leaf.Key]}
		f.Learned.Features[leaf.Key] = l.Figures
		for _, name := range l.Names {
			l.classes.Add(values.View(name))
		}
		hasUnknown := slices.Contains(l.Names, l.feature.Unknown)
		var err error
		if isLabel := l.feature.Learn != nil; isLabel && l.Names == nil || !isLabel && l.Moments == nil || l.classes.Len() != len(l.Names) {
			err = fmt.Errorf("nothing was learned there for the feature %s", display.Quote(leaf.Key))
		} else if l.feature.Unknown != "" && !hasUnknown {
			err = fmt.Errorf("the classes of %s that were learned there lack %s", display.Quote(leaf.Key), display.Quote(l.feature.Unknown))
		} else if number := p.outputs[column].bound; number >= 0 && p.bounds[number].mask != nil {
			l.filler, err = Filler(l.stored, p.bounds[number].Length.Pad, p.bounds[number].IsGroup())
		}
		f.learnedColumns = append(f.learnedColumns, l)
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func withNames(features []schema.Feature, prefix string, learned Learned) []schema.Feature {
	features = slices.Clone(features)
	for i := range features {
		f := &features[i]
		f.Features = withNames(f.Features, prefix+f.Name+"/", learned)
		if f.Learn != nil {
			f.Names = learned.Features[prefix+f.Name].Names
		}
	}
	return features
}

// A Finisher is one goroutine's means to run a Finish.
type Finisher struct {
	*Finish
	// Losses holds the records of the last batch that have a value of no class, in order.
	Losses []Loss
	out    batch.Batch
	// applied and padded have a column for each learnedColumn.
	applied, padded *batch.Batch
}

// NewFinisher returns one with buffers of its own.
func (f *Finish) NewFinisher() *Finisher {
	var leaves []schema.Leaf
	for _, l := range f.learnedColumns {
		leaves = append(leaves, l.stored)
	}
	return &Finisher{Finish: f, applied: batch.New(leaves), padded: batch.New(leaves)}
}

// Apply returns the stored columns for Kept ones, from which it borrows. The records in Losses are still in them.
func (f *Finisher) Apply(in *batch.Batch) *batch.Batch {
	f.out = batch.Batch{Columns: append(f.out.Columns[:0], in.Columns...), Changes: append(f.out.Changes[:0], in.Changes...), Len: in.Len}
	f.Losses = f.Losses[:0]
	f.padded.Truncate(0)
	for i := range f.learnedColumns {
		l, own := &f.learnedColumns[i], &f.applied.Columns[i]
		from := &in.Columns[l.column]
		own.Absent, own.Ends, own.Lengths, own.Shapes = append(own.Absent[:0], from.Absent...), from.Ends, from.Lengths, from.Shapes
		if l.feature.Learn != nil {
			f.classify(l, own, from)
		} else {
			l.scale(own, from)
		}
		for record := 0; record < in.Len && l.filler != nil; record++ {
			if own.Absent[record] {
				f.padded.Columns[i].Close(true)
			} else {
				Pad(&f.padded.Columns[i], own, own.Start(record), own.Ends[record], l.filler)
			}
		}
		f.out.Columns[l.column] = *own
		if l.filler != nil {
			f.out.Columns[l.column] = f.padded.Columns[i]
		}
	}
	slices.SortStableFunc(f.Losses, func(a, b Loss) int { return a.Record - b.Record })
	f.Losses = slices.CompactFunc(f.Losses, func(a, b Loss) bool { return a.Record == b.Record })
	return &f.out
}

func (f *Finisher) classify(l *learnedColumn, own, from *batch.Column) {
	own.Ints = own.Ints[:0]
	unknown := l.classes.Find(values.View(l.feature.Unknown))
	for row, isAbsent := range from.Absent {
		for i := from.Start(row); i < from.Start(row+1); i++ {
			class := l.classes.Find(from.Texts.At(i))
			switch {
			case class >= 0 || isAbsent:
			case l.feature.Unknown != "":
				class, f.out.Changes = unknown, append(f.out.Changes, batch.Change{Record: row, Column: l.column, Kind: batch.Unknown})
			default:
				cause := "no class of this name was learned; set unknown to name a class for such values"
				f.Losses = append(f.Losses, Loss{Record: row, Fault: &record.Error{Feature: from.Leaf.Key, Kind: "label", Cause: cause, Value: display.Quote(from.Texts.At(i))}})
			}
			own.Ints = append(own.Ints, int64(class))
		}
	}
}

func (l *learnedColumn) scale(own, from *batch.Column) {
	own.Floats = append(own.Floats[:0], from.Floats...)
	center, spread := l.Mean, l.Std
	if l.feature.Scale == "min_max" {
		center, spread = l.Min, l.Max-l.Min
	}
	for i, v := range own.Floats {
		if l.feature.Fill != "" && own.IsScalar && own.Absent[i] && !l.stored.Optional {
			v, own.Absent[i] = l.Mean, false
		} else if l.feature.Fill != "" && math.IsNaN(v) {
			v = l.Mean
		}
		switch {
		case l.feature.Scale == "":
		case spread != 0:
			v = (v - center) / spread
		case !math.IsNaN(v) && !math.IsInf(v, 0):
			v = 0
		}
		own.Floats[i] = v
	}
}
