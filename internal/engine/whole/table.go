// Package whole lists the steps over the whole dataset. Each has a package of its own beneath this one.
package whole

import (
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/engine/whole/dedup"
	"github.com/recordmill/recordmill/internal/engine/whole/disjoint"
	"github.com/recordmill/recordmill/internal/engine/whole/group"
	"github.com/recordmill/recordmill/internal/engine/whole/learn"
	"github.com/recordmill/recordmill/internal/engine/whole/pack"
	"github.com/recordmill/recordmill/internal/engine/whole/stratify"
	"github.com/recordmill/recordmill/internal/schema"
)

// all is in the order in which they run, which must also be that of the forms that they read.
var all = stages.Steps{
	dedup.Step,
	stratify.Step,
	learn.Step,
	group.Step,
	pack.Step,
	disjoint.Step,
}

// Steps returns those that a spec asks for.
func Steps(spec *schema.Spec) (used stages.Steps) {
	for _, step := range all {
		if step.IsIn(spec) {
			used = append(used, step)
		}
	}
	return used
}
