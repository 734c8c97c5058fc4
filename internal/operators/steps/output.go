package steps

import (
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// An output is one of the Kept columns: a leaf, or else the mask of a bound.
type output struct {
	leaf int
	// bound is the number of the one that the leaf is under, or -1.
	bound int
}

const noLeaf = -1

// RecordSpec returns the spec's stored features before records are grouped or packed.
func RecordSpec(spec *schema.Spec) *schema.Spec {
	own := *spec
	own.Group, own.Pack = nil, nil
	return own.Stored()
}

// layOut finds the outputs. It follows the order of schema.Spec.Stored.
func (c *compiler) layOut() {
	stored := RecordSpec(c.Spec).Leaves()
	var visit func(at place, bound int) bool
	visit = func(at place, number int) bool {
		before := len(c.outputs)
		switch {
		case at.Unstored:
			return false
		case at.Length.Max > 0 && number < 0:
			c.bounds = append(c.bounds, &bound{place: at})
			visit(at, len(c.bounds)-1)
			c.closeBound(stored[before:], c.outputs[before:])
		case at.IsGroup():
			walk(at.Features, at, func(inner place) bool { return visit(inner, number) })
		default:
			c.outputs, c.Kept = append(c.outputs, output{at.first, number}), append(c.Kept, c.leaves[at.first])
		}
		return false
	}
	c.walk(func(at place) bool { return visit(at, -1) })
}

// closeBound takes the outputs under the last bound, and the stored leaves from their first on.
func (c *compiler) closeBound(stored []schema.Leaf, outputs []output) {
	b, kept := c.bounds[len(c.bounds)-1], c.Kept[len(c.Kept)-len(outputs):]
	for i, out := range outputs {
		var filler *batch.Column
		// What is still to be learned must not see the padding, so a Finisher adds that.
		if b.Length.Pad != "" && !kept[i].Feature.Learns() {
			var err error
			if filler, err = Filler(kept[i], b.Length.Pad, b.IsGroup()); err != nil {
				c.problems = append(c.problems, schema.Problem{Position: b.Position("pad"), Message: err.Error()})
			}
			kept[i] = stored[i]
		}
		b.members = append(b.members, member{out.leaf, kept[i], filler})
	}
	if b.Length.Pad != "" && len(outputs) > 0 {
		b.mask = &stored[len(outputs)]
		c.outputs, c.Kept = append(c.outputs, output{noLeaf, len(c.bounds) - 1}), append(c.Kept, *b.mask)
	}
}

// assemble gathers the outputs' columns in one batch, which borrows their values.
func (r *Runner) assemble() *batch.Batch {
	out := &r.out
	out.Columns, out.Changes, out.Len = out.Columns[:0], out.Changes[:0], len(r.Survivors)
	for i, o := range r.outputs {
		if o.bound >= 0 && (i == 0 || r.outputs[i-1].bound != o.bound) {
			r.fitters[o.bound].appendTo(out, r.columns)
		} else if o.bound < 0 {
			out.Columns = append(out.Columns, *r.columns[o.leaf])
		}
	}
	r.addChanges(r.Converter.Batch, func(column int) int {
		if column >= len(r.read) {
			return noLeaf
		}
		return r.read[column]
	})
	for i, made := range r.made {
		r.addChanges(made, func(column int) int { return r.derived[i].first + column })
	}
	return out
}

func (r *Runner) addChanges(from *batch.Batch, leafOf func(column int) int) {
	for _, change := range from.Changes {
		leaf := leafOf(change.Column)
		change.Column = slices.IndexFunc(r.outputs, func(o output) bool { return o.leaf == leaf })
		if change.Column >= 0 && leaf != noLeaf {
			r.out.Changes = append(r.out.Changes, change)
		}
	}
}

// maxOrderSize bounds a string that a group's rows are sorted by.
const maxOrderSize = 1024

// checkLengths rejects the records that a bound or a later stage could not take.
func (r *Runner) checkLengths() {
	for _, b := range r.bounds {
		for row := 0; row < len(r.Survivors) && b.Length.Truncate == "error"; row++ {
			if length := r.columns[b.first].Length(row); length > b.Length.Max {
				r.reject(row, &record.Error{Feature: b.key, Kind: "shape", Cause: fmt.Sprintf("want at most %s, got %d", display.Count(b.Length.Max, "value"), length)})
			}
		}
	}
	if g := r.Spec.Group; g != nil && g.OrderBy != "" {
		texts := &r.columns[r.leafNamed(g.OrderBy)].Texts
		for row := range texts.Ends {
			if len(texts.At(row)) > maxOrderSize {
				r.reject(row, &record.Error{Feature: g.OrderBy, Kind: "size", Cause: fmt.Sprintf("group.order_by takes text of at most %d bytes", maxOrderSize)})
			}
		}
	}
	for row := 0; row < len(r.Survivors) && r.Spec.Pack != nil; row++ {
		r.checkPackable(row)
	}
}

func (r *Runner) checkPackable(row int) {
	first := 0
	for i, o := range r.outputs {
		length, fault := r.columns[o.leaf].Length(row), ""
		if o.bound >= 0 {
			length = min(length, r.bounds[o.bound].Length.Max)
		}
		switch pack := r.Spec.Pack; {
		case i > 0 && length != first:
			fault = fmt.Sprintf("pack needs sequences of equal length, but this has %s and %s has %d", display.Count(length, "value"), display.Quote(r.Kept[0].Key), first)
		case pack.Whole && length > pack.Length:
			fault = fmt.Sprintf("%s do not fit a row of %d; set max_length, or method: concat", display.Count(length, "value"), pack.Length)
		}
		first = length
		if fault != "" {
			r.reject(row, &record.Error{Feature: r.Kept[i].Key, Kind: "shape", Cause: fault})
		}
	}
}
