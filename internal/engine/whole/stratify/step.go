// Package stratify deals the records to splits so that each class gets the partition's shares.
package stratify

import (
	"slices"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/schema"
)

// Step is its row in the table of steps.
var Step = stages.Step{
	Keys: "stratify",
	IsIn: func(spec *schema.Spec) bool {
		return spec.Input.Partition != nil && spec.Input.Partition.Stratify != ""
	},
	Reads: convert.RawRows,
	Stages: func(b *stages.Build) stages.List {
		return slices.Concat(
			stages.One("SortClasses", classSorter{Build: b}),
			b.MergeKeys("Classes"),
			stages.One("Stratify", stratifier{b}),
			b.MergeVerdicts("Shares"),
		)
	},
}
