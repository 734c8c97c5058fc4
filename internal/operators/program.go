package operators

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/operators/deleted"
	"github.com/recordmill/recordmill/internal/operators/disjoint"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/mix"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/samples"
	"github.com/recordmill/recordmill/internal/operators/storable"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/filenames"
)

// A Program is a compiled spec. It never changes once its files are loaded.
type Program struct {
	Env *operator.Env
	// Steps begins with the reading of the input.
	Steps []*Step
	// Links are the phases of all the steps, in order.
	Links []operator.Link
	// Stored describes the dataset's records, and Columns is how many the steps use in all.
	Stored  *operator.Schema
	Columns int

	readings map[string]*features.Reading
}

// RulesOf returns those by which a source is read. A spec without sources has those of "".
func (p *Program) RulesOf(source string) *features.Rules { return p.readings[source].Rules }

// Compile compiles the spec of a build. A wrong one gives an error of type [schema.Problems].
func Compile(env *operator.Env) (*Program, error) {
	c := layOut(env.Spec)
	if c.problems == nil {
		c.plan(env)
	}
	if err := c.problems.Err(); err != nil {
		return nil, err
	}
	if env.Splits == nil {
		env.Splits = new(operator.SplitNames)
	}
	p := &Program{Env: env, Steps: c.steps, readings: c.readings, Stored: c.last().Out.Stored(), Columns: c.last().Out.Columns()}
	p.Stored.LoseTrack()
	for _, name := range p.Stored.Splits {
		env.Splits.Add(name)
	}
	checks, deferred := p.floatChecks(), p.deferredChecks()
	for number, step := range p.Steps {
		var phases []operator.Phase
		for i, plan := range step.plans {
			for _, phase := range plan.Phases {
				p.Links = append(p.Links, operator.Link{Phase: &phase, Step: number, Source: step.sourceOf[i]})
			}
		}
		phases = append(phases, deferred[number]...)
		if checks[number] != nil {
			phases = append(phases, storable.Phase(step.Out, checks[number]))
		}
		if env.Appendable && number == p.lastToChangeRecords() {
			phases = append(phases, deleted.Phase(env.Spec, p.Stored))
		}
		if env.Appendable && number == p.lastToSample() {
			phases = append(phases, samples.Taking())
		}
		if number == len(p.Steps)-1 {
			phases = slices.Concat(phases, step.Out.NotingStored(env), step.Out.CountingSources())
		}
		for _, phase := range phases {
			p.Links = append(p.Links, operator.Link{Phase: &phase, Step: number})
		}
		p.Links = append(p.Links, operator.Link{Phase: p.endOf(number), Step: number, EndsStep: true})
	}
	return p, nil
}

// lastToChangeRecords returns the number of the last step but for one that only looks at them.
func (p *Program) lastToChangeRecords() int {
	last := len(p.Steps) - 1
	if p.Steps[last].Kind.Name == disjoint.Kind.Name {
		return last - 1
	}
	return last
}

// lastToSample returns the number of the last step before records are put together, or are chosen by chance.
func (p *Program) lastToSample() int {
	next := slices.IndexFunc(p.Steps, func(s *Step) bool { return s.Kind.Gathers || s.Kind.Name == mix.Kind.Name })
	if next < 0 {
		return p.lastToChangeRecords()
	}
	return next - 1
}

// floatChecks returns, by step, the stored floats that are checked there. That is as early as can be, so that a message names a
// record's place and a bad record displaces no other, but after the rules that may drop the record.
func (p *Program) floatChecks() map[int][]operator.Column {
	checks := map[int][]operator.Column{}
	for _, f := range p.Stored.Fields {
		if !storable.Needs(f) {
			continue
		}
		at := slices.IndexFunc(p.Steps, func(s *Step) bool { return int(f.Column) < s.Out.Columns() })
		for next := at + 1; next < len(p.Steps) && !p.Steps[next].Kind.Gathers; next++ {
			if p.Steps[next].Kind.Filters {
				at = next
			}
		}
		checks[at] = append(checks[at], f.Column)
	}
	return checks
}

// deferredChecks returns the plans' checks, by the step after which they run: the last rule before the records are reshaped.
func (p *Program) deferredChecks() map[int][]operator.Phase {
	checks := map[int][]operator.Phase{}
	for number, step := range p.Steps {
		at := number
		for next := number + 1; next < len(p.Steps) && !p.Steps[next].reshapes(); next++ {
			if p.Steps[next].Kind.Filters {
				at = next
			}
		}
		for _, plan := range step.plans {
			for _, check := range plan.Checks {
				check.In = p.Steps[at].Out
				checks[at] = append(checks[at], check)
			}
		}
	}
	return checks
}

func (s *Step) reshapes() bool {
	return s.Kind.Gathers || slices.ContainsFunc(s.plans[0].Phases, func(phase operator.Phase) bool { return phase.FansOut })
}

// endOf returns the phase at which the records that leave a step are counted.
func (p *Program) endOf(number int) *operator.Phase {
	out, observe := p.Steps[number].Out, p.Env.Observe
	phase := &operator.Phase{IsCheap: true}
	for i := 0; i < len(out.Fields) && observe != nil; i++ {
		phase.Reads = append(phase.Reads, out.Fields[i].AllColumns()...)
	}
	phase.Start = func(c *operator.Context) (operator.Processor, error) {
		return operator.ProcessorFunc(func(r *operator.Records) error {
			if observe != nil && !c.IsRepeat() {
				observe(number, out, r, p.Env.Splits)
			}
			return c.Emit(r)
		}), nil
	}
	return phase
}

func (p *Program) plans() (all []operator.Plan) {
	for _, step := range p.Steps {
		all = append(all, step.plans...)
	}
	return all
}

// Learns reports whether any feature needs figures from the whole dataset.
func (p *Program) Learns() bool { return p.Stored.Learned != nil }

// Tokenizers returns the path of each that a step uses.
func (p *Program) Tokenizers() (paths []string) {
	for _, step := range p.Steps {
		for _, f := range step.Out.Fields {
			if f.Node.Tokens != nil {
				paths = append(paths, f.Node.Tokens.Path)
			}
		}
	}
	return paths
}

// Vocabulary returns the size of the largest among the tokenizers, which must have been loaded, or 0.
func (p *Program) Vocabulary() (largest int) {
	for _, plan := range p.plans() {
		if plan.Vocabulary != nil {
			largest = max(largest, plan.Vocabulary())
		}
	}
	return largest
}

// StoredSpec returns the spec of the dataset's records, before any label has been learned.
func (p *Program) StoredSpec() *schema.Spec { return p.Env.Spec.Storing(p.Stored.Features()) }

// LearnedSpec is StoredSpec with the classes that were learned.
func (p *Program) LearnedSpec(ctx context.Context, notes operator.Notes) (*schema.Spec, error) {
	features, err := p.Stored.FeaturesWithNames(ctx, notes)
	return p.Env.Spec.Storing(features), err
}

// Files are what the steps need to load in any process. They can travel as JSON.
type Files []any

// FindFiles looks for the files that the steps name, and adds a hash of each one's content under the name of a setting.
func (p *Program) FindFiles(ctx context.Context, hashes map[string]string) (Files, error) {
	if err := p.checkPermission(); err != nil {
		return nil, err
	}
	files := make(Files, len(p.plans()))
	for i, plan := range p.plans() {
		if plan.FindFiles == nil {
			continue
		}
		var err error
		if files[i], err = plan.FindFiles(ctx, hashes); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Load reads what FindFiles has found.
func (p *Program) Load(ctx context.Context, files Files, warn func(string)) error {
	for i, plan := range p.plans() {
		if plan.Load == nil {
			continue
		}
		if err := plan.Load(ctx, files[i], warn); err != nil {
			return err
		}
	}
	return nil
}

// WantsLargeBatches reports whether any step does.
func (p *Program) WantsLargeBatches() bool {
	return slices.ContainsFunc(p.plans(), func(plan operator.Plan) bool { return plan.WantsLargeBatches })
}

// Close ends the processes that the steps have started.
func (p *Program) Close() {
	for _, plan := range p.plans() {
		if plan.Close != nil {
			plan.Close()
		}
	}
}

// Prepare lets each step refuse the build, or leave notes for it.
func (p *Program) Prepare(preparation *operator.Preparation) error {
	for _, plan := range p.plans() {
		if plan.Prepare == nil {
			continue
		}
		if err := plan.Prepare(preparation); err != nil {
			return err
		}
	}
	return deleted.Prepare(preparation)
}

// Report fills in the accounts of the steps from what they have counted, by number, and lets each say what that means.
// First is how many records went into the first.
func (p *Program) Report(tally *operator.Tally, first int64, report operator.Report) error {
	var failure error
	for _, source := range p.Env.Spec.Input.Sources {
		tally.Source(source.Name).Epochs = 1
	}
	report.All.Sources = accounts.SumSources(tally.Sources)
	for number, step := range p.Steps {
		report.Own = *tally.Step(number)
		report.Own.Step, report.Own.In = step.Kind.Name, first
		first = report.Own.Out
		if step.IsListed {
			report.All.Steps = append(report.All.Steps, report.Own)
		}
		for _, plan := range step.plans {
			if plan.Report != nil {
				failure = cmp.Or(failure, plan.Report(&report))
			}
		}
	}
	return failure
}

// DatasetFiles returns those that the steps add to the dataset, by name.
func (p *Program) DatasetFiles(ctx context.Context, notes operator.Notes) (map[string][]byte, error) {
	all := map[string][]byte{}
	for _, f := range p.Stored.Fields {
		if f.Node.Tokens != nil {
			all[filenames.Tokenizer(f.Key)] = f.Node.Tokens.File
		}
	}
	for _, plan := range p.plans() {
		if plan.Files == nil {
			continue
		}
		files, err := plan.Files(ctx, notes)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, files)
	}
	return all, nil
}
