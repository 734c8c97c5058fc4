// Package disjoint finds the values that expect.disjoint forbids: those that are in two splits.
package disjoint

import (
	"slices"

	"github.com/recordmill/recordmill/internal/build/convert"
	"github.com/recordmill/recordmill/internal/build/stages"
	"github.com/recordmill/recordmill/specs"
)

// Step is its row in the table of steps.
var Step = stages.Step{
	Keys:  "expect.disjoint",
	IsIn:  func(spec *specs.Spec) bool { return spec.Expect != nil && spec.Expect.Disjoint != nil },
	Reads: convert.Examples,
	Stages: func(b *stages.Build) stages.List {
		return slices.Concat(
			stages.One("SortValues", valueSorter{Build: b}),
			b.MergeKeys("Values"),
			stages.One("FindLeaks", leakFinder{b}),
		)
	},
}
