package operator

import (
	"context"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// NamesOfLabels returns the phases that fill each learned label's column of names from its indices.
// A step that rearranges records moves only the indices, and ends with these.
func (s *Schema) NamesOfLabels() (phases []Phase) {
	for _, f := range s.Fields {
		if f.Node.Classes != nil {
			phases = append(phases, s.NamesOfLabel(f))
		}
	}
	return phases
}

// NamesOfLabel is NamesOfLabels for one of them. A value of no class has an empty name.
func (s *Schema) NamesOfLabel(f Field) Phase {
	start := func(c *Context) (Processor, error) {
		names, err := f.Node.Classes.Names(c.Task.Ctx, c.Notes)
		texts := batch.NewColumn(s.Leaf(f.Node.Names))
		return ProcessorFunc(func(r *Records) error {
			texts.CopyLists(r.Columns[f.Column])
			for _, index := range r.Ints(f.Column) {
				if index < 0 {
					texts.Texts.Close()
				} else {
					texts.Texts.Add(values.View(names[index]))
				}
			}
			r.Columns[f.Node.Names] = texts
			return c.Emit(r)
		}), err
	}
	return Phase{Reads: []Column{f.Column}, Makes: []Column{f.Node.Names}, IsPure: true, Start: start}
}

// LeafWithNames returns the field's leaf, which for a learned label then has its classes.
func (f Field) LeafWithNames(ctx context.Context, notes Notes) (_ schema.Leaf, err error) {
	if f.Node.Classes == nil {
		return f.Leaf, nil
	}
	leaf, feature := f.Leaf, *f.Feature
	leaf.Feature = &feature
	feature.Names, err = f.Node.Classes.Names(ctx, notes)
	return leaf, err
}

// LeavesOf returns those of some fields.
func LeavesOf(fields []Field) []schema.Leaf {
	leaves := make([]schema.Leaf, len(fields))
	for i, f := range fields {
		leaves[i] = f.Leaf
	}
	return leaves
}
