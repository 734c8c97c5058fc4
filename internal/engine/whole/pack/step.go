// Package pack joins sequences into rows of one length.
package pack

import (
	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/schema"
)

// Step is its row in the table of steps.
var Step = stages.Step{
	Keys:  "pack",
	IsIn:  func(spec *schema.Spec) bool { return spec.Pack != nil },
	Reads: convert.PackRows,
	Stages: func(b *stages.Build) stages.List {
		return stages.One("Pack", packer{b})
	},
}
