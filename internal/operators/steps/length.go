package steps

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A bound is a sequence with a max_length.
type bound struct {
	place
	members []member
	mask    *schema.Leaf
}

// A member is a stored leaf of a bound. It is padded if it has a filler.
type member struct {
	leaf   int
	kept   schema.Leaf
	filler *batch.Column
}

// Filler returns a column with the one value that pads a leaf. The word true stands for a zero of the leaf's
// kind, and so does a value that does not fit if it is for all the features of a group.
func Filler(leaf schema.Leaf, text string, isForGroup bool) (*batch.Column, error) {
	f := schema.Feature{Name: "pad", DType: leaf.DType}
	if own := leaf.Feature; own.Type == schema.ClassLabel {
		f = schema.Feature{Name: f.Name, Type: own.Type, Names: own.Names}
		if _, err := strconv.Atoi(text); err == nil || text == "true" {
			f.Names, f.NumClasses = nil, max(len(own.Names), own.NumClasses)
		}
	} else if own.Type == schema.JSON {
		f = schema.Feature{Name: f.Name, Type: own.Type}
	}
	program, err := record.CompilePart(&schema.Spec{Features: []schema.Feature{f}}, nil)
	if err != nil {
		return nil, err
	}
	converter := program.NewConverter()
	add := func(text string) error { return converter.AddJSON([]byte(`{"pad":` + text + "}")) }
	if side, err := strconv.ParseFloat(text, 64); err == nil && leaf.Feature.Type == schema.BBox && (side < 0 || side > 1) {
		if !isForGroup {
			return nil, fmt.Errorf("feature %s: pad does not fit: a box's sides are from 0 to 1", display.Quote(leaf.Key))
		}
	} else if text != "true" || leaf.DType == schema.Bool && !isForGroup {
		if err = add(text); err != nil && !isForGroup {
			return nil, fmt.Errorf("feature %s: pad does not fit: %s", display.Quote(leaf.Key), err.(*record.Error).Cause) //nolint:errorlint // It is never wrapped.
		}
	}
	for _, zero := range []string{map[schema.Type]string{schema.ClassLabel: "-1", schema.JSON: "null"}[f.Type], "0", `""`} {
		if converter.Batch.Len == 0 {
			_ = add(zero) // one of them fits
		}
	}
	return &converter.Batch.Columns[0], nil
}

// Pad adds a record to a column of a fixed shape: another's values from start up to end, and then the filler.
func Pad(column, from *batch.Column, start, end int, filler *batch.Column) {
	column.AppendValues(from, start, end)
	column.AppendRepeated(filler, valuesIn(column.Leaf.Shape)-(end-start))
	column.CloseFixed()
}

// AppendMask adds a record of so many ones, and then zeros.
func AppendMask(column *batch.Column, ones int) {
	for i := range column.Leaf.Shape[0] {
		column.Ints = append(column.Ints, int64(min(max(ones-i, 0), 1)))
	}
	column.CloseFixed()
}

// A fitter is one goroutine's means to cut and pad the columns of a bound.
type fitter struct {
	*bound
	fitted *batch.Batch
}

func (b *bound) newFitter() *fitter {
	var leaves []schema.Leaf
	for _, m := range b.members {
		leaves = append(leaves, m.kept)
	}
	if b.mask != nil {
		leaves = append(leaves, *b.mask)
	}
	return &fitter{b, batch.New(leaves)}
}

// appendTo adds the bound's columns to a batch.
func (f *fitter) appendTo(out *batch.Batch, columns []*batch.Column) {
	f.fitted.Truncate(0)
	first := columns[f.members[0].leaf]
	for record := range out.Len {
		length := first.Length(record)
		start, end := 0, min(length, f.Length.Max)
		if f.Length.Truncate == "start" {
			start, end = length-end, length
		}
		if length > f.Length.Max {
			out.Changes = append(out.Changes, batch.Change{Record: record, Column: len(out.Columns), Kind: batch.Truncated, Values: length - f.Length.Max})
		}
		for i, m := range f.members {
			column, from := &f.fitted.Columns[i], columns[m.leaf]
			switch {
			case from.Absent[record]:
				column.Close(true)
			case m.filler != nil:
				offset := from.Start(record)
				size := (from.Ends[record] - offset) / max(length, 1)
				Pad(column, from, offset+start*size, offset+end*size, m.filler)
			default:
				column.AppendSlice(from, record, start, end)
				column.Close(false)
			}
		}
		if f.mask != nil && first.Absent[record] {
			f.fitted.Columns[len(f.members)].Close(true)
		} else if f.mask != nil {
			AppendMask(&f.fitted.Columns[len(f.members)], end-start)
		}
	}
	out.Columns = append(out.Columns, f.fitted.Columns...)
}

// paddedValues returns how many values the largest member has in a record.
func (b *bound) paddedValues() int {
	most := b.Length.Max
	for _, m := range b.members {
		most = max(most, valuesIn(m.kept.Shape))
	}
	return most
}

func valuesIn(shape []int) int {
	count := 1
	for _, dim := range shape {
		count *= dim
	}
	return count
}

// PaddedRows bounds a batch's records, so that padding keeps it within a core's cache.
func (p *Program) PaddedRows(most int) int {
	for _, b := range p.bounds {
		if b.mask != nil {
			most = min(most, record.MostHeld/8/b.paddedValues())
		}
	}
	for _, t := range p.tokenizings {
		if t.length.Pad != "" {
			most = min(most, record.MostHeld/8/t.length.Max)
		}
	}
	return max(most, 1)
}

// BatchRows is PaddedRows, and also allows for the steps that can make a record far larger than its input.
func (p *Program) BatchRows(most int) int {
	if p.computesFiles() || slices.ContainsFunc(p.lookups, func(l *lookup) bool { return l.Many }) {
		most = min(most, 4)
	}
	return p.PaddedRows(most)
}
