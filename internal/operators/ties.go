package operators

import (
	"slices"

	"github.com/recordmill/recordmill/internal/operators/mix"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
)

// Tie returns the title of the first step by which a record's fate depends on other records, or "".
// Learning is none, since a dataset that grows keeps what it has learned.
func (p *Program) Tie() string {
	for _, link := range p.Links {
		if ties(link.Phase) {
			return p.Steps[link.Step].Title
		}
	}
	return ""
}

func ties(phase *operator.Phase) bool { return phase.Exchange != nil || phase.Verdicts != "" }

// GrowsExactly reports whether an append of files that come after all others gives the records of a fresh build.
func (p *Program) GrowsExactly(hasDeletions bool) bool {
	for _, plan := range p.plans() {
		for _, phase := range plan.Phases {
			if ties(&phase) && (plan.GrowsExactly == nil || !plan.GrowsExactly(hasDeletions)) {
				return false
			}
			// A record of which some pieces are bad would lose to a later copy.
			if phase.FansOut && p.Env.SkipsBad && p.Tie() != "" {
				return false
			}
		}
	}
	return true
}

// IsTraced reports whether the dataset is to say which input each record came from.
func (p *Program) IsTraced() bool { return p.Env.Appendable && p.Tie() == "" }

// UsesSeed reports whether output.seed decides which records a spec's steps give.
func UsesSeed(spec *schema.Spec) bool {
	return slices.ContainsFunc(spec.Steps, func(step schema.Step) bool { return step.Kind == mix.Kind.Name })
}
