package stages

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A Summary counts a build's input. Its fields are those of transforms.Result.
type Summary struct {
	Records, Rejected, BlankRows int64
	shards.Accounts
	Causes               []convert.Cause
	Examples, Warnings   []string
	Ranges, ReusedRanges int
	Breaches             []shards.Breach
}

// Judge takes the tally of all ranges up to the first failure, if there was one, and says whether the input was good enough.
func (s *Summary) Judge(t *convert.Tally, rules []schema.Rule, failure string, allowance rejects.Allowance, mayBeEmpty bool) error {
	s.Records, s.Rejected, s.BlankRows, s.Causes, s.Warnings = t.Total(), t.Rejected, t.BlankRows, t.Causes, t.GuessWarnings()
	s.Read, s.Tokens, s.Truncated = s.Records+s.Rejected, t.Findings.Tokens, t.Findings.Truncated
	s.Tombstones = t.Tombstones
	var drops []string
	for i, rule := range rules {
		if s.Dropped == nil {
			s.Dropped = map[string]int64{}
		}
		count := convert.Grown(t.Dropped, i)[i]
		s.Dropped[rule.Name], s.Read = count, s.Read+count
		if count > 0 {
			drops = append(drops, fmt.Sprintf("the rule %s dropped %s", display.Quote(rule.Name), display.Number(count)))
		}
	}
	noneKept := "no record is kept: of " + display.Number(s.Read) + ", " + strings.Join(drops, ", and ")
	switch {
	case !allowance.Allows(s.Rejected, s.Read-s.Rejected) && (failure == "" || allowance.Most() >= 0):
		return allowance.Exceeded(s.Examples, s.Rejected, s.Read-s.Rejected)
	case failure != "":
		return &sources.DataError{Message: failure}
	case s.Records == 0 && drops != nil && mayBeEmpty:
		s.Warnings = append(s.Warnings, noneKept)
	case s.Records == 0 && drops != nil:
		return &sources.DataError{Message: noneKept + "; recordmill preview shows why"}
	case s.Records == 0 && !mayBeEmpty && s.Rejected > 0:
		return &sources.DataError{Message: s.Examples[0] + "\nevery record is bad, so there is nothing to write"}
	case s.Records == 0 && !mayBeEmpty:
		return &sources.DataError{Message: "the input holds no records"}
	case s.Records > 0:
		s.Warnings = append(s.Warnings, t.Findings.Warnings()...)
	}
	return nil
}

// mayBeEmpty reports whether it is no error for a build to have no records. A watch waits for input, but not for input to improve.
func (b *Build) mayBeEmpty(p plan.Plan, rejected int64) bool {
	return p.Extends || p.MayBeEmpty || b.MayWait && rejected == 0
}

// JudgeAgain follows a stage that may have found more bad records, or left none. Why words what it has done with the others.
func (b *Build) JudgeAgain(ctx context.Context, state *State, tally *convert.Tally, why string) error {
	s, hadRecords := &state.Summary, state.Summary.Records > 0
	tally.Add(convert.Tally{Rejected: s.Rejected, Causes: s.Causes})
	s.Records, s.Rejected, s.Causes, s.Warnings = tally.Total(), tally.Rejected, tally.Causes, append(s.Warnings, tally.Findings.Warnings()...)
	p, err := b.Plan(ctx)
	if err = cmp.Or(err, b.findExamples(ctx, state, s.Rejected)); err != nil {
		return err
	}
	if !b.Allowance.Allows(s.Rejected, s.Read-s.Rejected) {
		return b.Allowance.Exceeded(s.Examples, s.Rejected, max(s.Read-s.Rejected, 0))
	} else if s.Records == 0 && hadRecords && !b.mayBeEmpty(p, s.Rejected) {
		return &sources.DataError{Message: strings.Join(append(s.Examples, "no record is left: "+why), "\n")}
	}
	return nil
}

func (b *Build) findExamples(ctx context.Context, state *State, rejected int64) (err error) {
	most := int64(-1)
	if b.Allowance.IsSpent(rejected) {
		most = b.Allowance.Most()
	}
	state.Summary.Examples, err = rejects.Examples(ctx, state.Rejects, most)
	return err
}
