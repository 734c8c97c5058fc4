package stages

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A Summary counts a build's input. Its fields are those of transforms.Result.
type Summary struct {
	Records, Rejected, BlankRows int64
	shards.Accounts
	Causes             rejects.Counts
	Examples, Warnings []string
	Breaches           []shards.Breach
	Change             *shards.Change

	Ranges, ReusedRanges, ReusedTasks int
}

// How many bad records a build words, and a check.
const (
	examplesOfBuild = 5
	examplesOfCheck = 20
)

// judge sums up the passes so far, and says whether the input is good enough to go on. Failure is the first fault in the input, if any.
func (b *Build) judge(r *round, pass *passes.Pass, failure string) error {
	state, s := r.state, &r.state.Summary
	if len(state.Records) > operator.MostSplits {
		failure = cmp.Or(failure, passes.ErrManySplits.Message)
	}
	stepsErr := b.summarize(r, pass)
	if err := b.findExamples(r); err != nil {
		return err
	}
	switch good := max(s.Read-s.Rejected, 0); {
	case !b.Allowance.Allows(s.Rejected, good) && (failure == "" || b.Allowance.Most() >= 0):
		return b.Allowance.Exceeded(s.Examples, s.Rejected, good)
	case failure != "":
		return &sources.DataError{Message: failure}
	case stepsErr != nil || s.Records > 0:
		return stepsErr
	}
	// A watch waits for input, but not for input to improve.
	isEmptied := r.plan.Change.Removed > 0 && r.plan.Change.Removed == r.plan.Before
	if isEmptied || !r.plan.Extends && !r.plan.MayBeEmpty && (!b.MayWait || s.Rejected > 0) {
		return &sources.DataError{Message: b.whyEmpty(state, true)}
	}
	if pass.IsLast() && s.Read > s.Rejected+s.Duplicates+s.Deleted {
		s.Warnings = append(s.Warnings, b.whyEmpty(state, false))
	}
	return nil
}

func (b *Build) summarize(r *round, pass *passes.Pass) error {
	state, s := r.state, &r.state.Summary
	findings, reading := &state.Tally.Findings, &state.Reading
	s.Records, s.Rejected = state.Total(), s.Causes.Total()
	s.BlankRows, s.Warnings = reading.BlankRows, reading.GuessWarnings()
	s.Accounts = shards.Accounts{Read: reading.Read, Tokens: findings.Tokens, Truncated: findings.Truncated, Tombstones: reading.Tombstones}
	s.UnknownTokens, s.Deleted = findings.UnknownTokens, findings.Deleted
	if s.Records > 0 {
		s.Warnings = append(s.Warnings, findings.Warnings()...)
	}
	for i := 0; i < len(b.Program.Stored.Splits) && pass.IsLast(); i++ {
		state.Records[b.Program.Stored.Splits[i]] += 0
	}
	// A step's report may name its files, and this worker need not have run a task.
	if err := b.Load(r.Ctx); err != nil {
		return err
	}
	state.Facts = map[string]string{}
	maps.Copy(state.Facts, r.plan.Base.Facts)
	report := operator.Report{All: &s.Accounts, Findings: findings, Facts: state.Facts}
	report.Warn = func(message string) { s.Warnings = append(s.Warnings, message) }
	return b.Program.Report(&state.Tally, reading.Read-reading.Unfit, report)
}

func (b *Build) findExamples(r *round) (err error) {
	s, few, most := &r.state.Summary, int64(examplesOfBuild), int64(-1)
	if b.IsCheck {
		few = examplesOfCheck
	}
	if b.Allowance.IsSpent(s.Rejected) {
		most = b.Allowance.Most()
	}
	s.Examples, err = rejects.Examples(r.Ctx, r.state.Bad, few, most)
	return err
}

// whyNone words why a step of some kind has given no record.
func (b *Build) whyNone(kind string) string {
	for _, step := range b.Program.Steps {
		if step.Kind.Name == kind && step.Kind.WhyNone != "" {
			return step.Kind.WhyNone
		}
	}
	return "made none that is good"
}

// whyEmpty words what became of the records, of which none is left.
func (b *Build) whyEmpty(state *State, isFailure bool) string {
	s := &state.Summary
	var drops []string
	for number := range b.Program.Steps {
		dropped := state.Tally.Step(number).Dropped
		for _, rule := range slices.Sorted(maps.Keys(dropped)) {
			drops = append(drops, fmt.Sprintf("the rule %s dropped %s", display.Quote(rule), display.Number(dropped[rule])))
		}
	}
	if s.Deleted > 0 {
		drops = append(drops, "the dataset's rules of deletion cover "+display.Number(s.Deleted))
	}
	emptied := slices.IndexFunc(s.Steps, func(step shards.StepAccount) bool { return step.In > 0 && step.Out == 0 && len(step.Dropped) == 0 })
	switch {
	case s.Read == 0:
		return "the input holds no records"
	case drops == nil && s.Rejected >= s.Read:
		return s.Examples[0] + "\nevery record is bad, so there is nothing to write"
	case emptied >= 0 && s.Deleted == 0:
		step := s.Steps[emptied]
		why := fmt.Sprintf("no record is left: %s was given %s, and %s", step.Step, display.Number(step.In), b.whyNone(step.Step))
		return strings.Join(append(slices.Clip(s.Examples), why+"; recordmill preview shows each step"), "\n")
	case drops == nil:
		return strings.Join(append(slices.Clip(s.Examples), "no record is left"), "\n")
	case isFailure:
		return "no record is kept: of " + display.Number(s.Read) + ", " + strings.Join(drops, ", and ") + "; recordmill preview shows why"
	}
	return "no record is kept: of " + display.Number(s.Read) + ", " + strings.Join(drops, ", and ")
}
