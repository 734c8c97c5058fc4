// Package group makes a record from the rows that share a key, or from each window of them.
package group

import (
	"slices"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/schema"
)

// Step is its row in the table of steps.
var Step = stages.Step{
	Keys:  "group",
	IsIn:  func(spec *schema.Spec) bool { return spec.Group != nil },
	Reads: convert.GroupRows,
	Stages: func(b *stages.Build) stages.List {
		return slices.Concat(b.MergeRecords("Groups", true), stages.One("Group", grouper{b}))
	},
}
