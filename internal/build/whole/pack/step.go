// Package pack joins sequences into rows of one length.
package pack

import (
	"github.com/recordmill/recordmill/internal/build/convert"
	"github.com/recordmill/recordmill/internal/build/stages"
	"github.com/recordmill/recordmill/specs"
)

// Step is its row in the table of steps.
var Step = stages.Step{
	Keys:  "pack",
	IsIn:  func(spec *specs.Spec) bool { return spec.Pack != nil },
	Reads: convert.PackRows,
	Stages: func(b *stages.Build) stages.List {
		return stages.One("Pack", packer{b})
	},
}
