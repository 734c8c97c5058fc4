// Package learn works out labels' classes and numbers' moments from the split train.
package learn

import (
	"slices"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/operators/steps"
)

// Step is its row in the table of steps.
var Step = stages.Step{
	Keys:  "learn, fill, scale",
	IsIn:  steps.Learns,
	Reads: convert.RawRows,
	Stages: func(b *stages.Build) stages.List {
		return slices.Concat(
			stages.One("Count", counter{b}),
			b.MergeKeys("Counts"),
			stages.One("Learn", learner{b}),
		)
	},
}
