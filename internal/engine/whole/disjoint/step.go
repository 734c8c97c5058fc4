// Package disjoint finds the values that expect.disjoint forbids: those that are in two splits.
package disjoint

import (
	"slices"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/schema"
)

// Step is its row in the table of steps.
var Step = stages.Step{
	Keys:  "expect.disjoint",
	IsIn:  func(spec *schema.Spec) bool { return spec.Expect != nil && spec.Expect.Disjoint != nil },
	Reads: convert.Examples,
	Stages: func(b *stages.Build) stages.List {
		return slices.Concat(
			stages.One("SortValues", valueSorter{Build: b}),
			b.MergeKeys("Values"),
			stages.One("FindLeaks", leakFinder{b}),
		)
	},
}
