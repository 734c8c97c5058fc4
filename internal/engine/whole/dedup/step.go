// Package dedup finds the records that repeat an earlier one, of this build or of an earlier append.
package dedup

import (
	"slices"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/schema"
)

// Step is its row in the table of steps.
var Step = stages.Step{
	Keys:  "dedup",
	IsIn:  func(spec *schema.Spec) bool { return spec.Dedup != nil },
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
