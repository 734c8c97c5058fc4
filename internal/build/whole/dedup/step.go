// Package dedup finds the records that repeat an earlier one, of this build or of an earlier append.
package dedup

import (
	"slices"

	"github.com/recordmill/recordmill/internal/build/convert"
	"github.com/recordmill/recordmill/internal/build/stages"
	"github.com/recordmill/recordmill/specs"
)

// Step is its row in the table of steps.
var Step = stages.Step{
	Keys:  "dedup",
	IsIn:  func(spec *specs.Spec) bool { return spec.Dedup != nil },
	Reads: convert.RawRows,
	Stages: func(b *stages.Build) stages.List {
		return slices.Concat(
			stages.One("SortKeys", keySorter{Build: b}),
			b.MergeKeys("Keys"),
			stages.One("FindDuplicates", duplicateFinder{b}),
			b.MergeVerdicts("Duplicates"),
		)
	},
}
