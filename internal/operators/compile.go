// Package operators lists the kinds of step, and compiles a spec to its operators.
// Each kind has a package below this one. To add one, write that and give it a row in kinds.
package operators

import (
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/operators/dedup"
	"github.com/recordmill/recordmill/internal/operators/disjoint"
	"github.com/recordmill/recordmill/internal/operators/drop"
	"github.com/recordmill/recordmill/internal/operators/exclude"
	"github.com/recordmill/recordmill/internal/operators/explode"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/group"
	"github.com/recordmill/recordmill/internal/operators/keep"
	"github.com/recordmill/recordmill/internal/operators/learn"
	"github.com/recordmill/recordmill/internal/operators/mix"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/pack"
	"github.com/recordmill/recordmill/internal/operators/partition"
	"github.com/recordmill/recordmill/internal/operators/pystep"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// kinds are those that a spec's list of steps may have.
var kinds = []operator.Kind{
	features.Kind,
	pystep.Kind,
	drop.Kind,
	keep.Kind,
	partition.Kind,
	dedup.Kind,
	exclude.Kind,
	group.Kind,
	explode.Kind,
	mix.Kind,
	pack.Kind,
}

// Loader returns the one for specs with steps.
func Loader(vars map[string]string) schema.Loader {
	decoders := map[string]schema.StepDecoder{}
	for _, kind := range kinds {
		decoders[kind.Name] = kind.Decode
	}
	return schema.Loader{Vars: vars, Steps: decoders}
}

// A Step is an entry in the accounts, with the operators that count in it.
type Step struct {
	Kind operator.Kind
	// Title is what messages call it, and Number is its place in the spec's list, or 0.
	Title  string
	Number int
	// IsListed is false for the work that a user thinks of as reading or writing.
	IsListed bool
	// Out describes the records that it gives.
	Out *operator.Schema

	operators []operator.Operator
	plans     []operator.Plan
	// sourceOf names, by the index of an operator, the only source that it is for.
	sourceOf map[int]string
}

// A compiler makes a spec's operators, from the first to the last.
type compiler struct {
	spec     *schema.Spec
	problems schema.Problems
	// readings is by the name of a source.
	readings map[string]*features.Reading
	steps    []*Step
	// lateProblems each add those that the planning of a source's partition has found.
	lateProblems []func()
}

func (c *compiler) last() *Step { return c.steps[len(c.steps)-1] }

// layOut stops at the first step with a problem, since later ones would only repeat it.
func layOut(spec *schema.Spec) *compiler {
	c := &compiler{spec: spec}
	if checkOwnKeys(spec, &c.problems); c.problems != nil {
		return c
	}
	c.addReading()
	c.addShortSteps()
	for i, step := range spec.Steps {
		c.addListed(step, i+1)
	}
	if c.problems != nil {
		return c
	}
	stored := c.stored()
	if stored.CheckStored(&c.problems); spec.Expect != nil {
		spec.Expect.Check(stored, &c.problems)
	}
	if c.add(disjoint.Kind, schema.Step{Kind: disjoint.Kind.Name}, 0) {
		c.last().IsListed = false
	}
	return c
}

// checkOwnKeys adds the problems that a spec has before any step. If there are any, no step will be
// compiled, so it also adds those of the sound features' defaults.
func checkOwnKeys(spec *schema.Spec, problems *schema.Problems) {
	sound := spec.Check(problems)
	if *problems == nil || sound == nil {
		return
	}
	var more schema.Problems
	_, err := record.Compile(&schema.Spec{Name: "sound", Features: sound})
	errors.As(err, &more)
	*problems = append(*problems, more...)
}

func (c *compiler) stored() *schema.Spec { return c.spec.Storing(c.last().Out.Stored().Features()) }

func (c *compiler) addReading() {
	var splits []string
	for _, split := range c.spec.Input.AllSplits() {
		if !slices.Contains(splits, split.Name) {
			splits = append(splits, split.Name)
		}
	}
	site := &operator.Site{Spec: c.spec, Step: c.spec.ShortStep(keep.Kind.Name, c.spec.Keep), In: operator.NewSchema(splits), Problems: &c.problems}
	first := &Step{Kind: keep.Kind, Title: keep.Kind.Name, IsListed: len(c.spec.Keep) > 0, sourceOf: map[int]string{}}
	c.steps = []*Step{first}
	if c.spec.Input.Sources != nil {
		c.addSources(site)
		return
	}
	reading := features.NewReading(site)
	c.readings = map[string]*features.Reading{"": reading}
	first.add(reading, "")
}

// add adds an operator for the records of one source, or for all.
func (s *Step) add(op operator.Operator, source string) {
	if source != "" {
		s.sourceOf[len(s.operators)] = source
	}
	s.operators, s.Out = append(s.operators, op), op.Output()
}

// addSources gives the first step the work of each source: its reading, and any partition of its own.
func (c *compiler) addSources(site *operator.Site) {
	first, shared := c.last(), features.NewShared(site)
	first.add(shared, "")
	c.readings = map[string]*features.Reading{}
	for _, source := range shared.Sources {
		first.add(source, source.Name)
		first.IsListed = first.IsListed || len(source.Spec().Keep) > 0
		c.readings[source.Name] = source.Reading
	}
	for i, source := range shared.Sources {
		if divides := c.spec.Input.Sources[i].Input.Partition; divides != nil && c.problems == nil {
			c.addPartitionOf(source, divides)
		}
	}
}

func (c *compiler) addPartitionOf(source *features.Source, divides *schema.Partition) {
	first, spec := c.last(), source.Spec()
	in := first.Out.Clone()
	in.InputFields = source.InputFields()
	var problems schema.Problems
	op := partition.Kind.New(&operator.Site{Spec: spec, Step: spec.ShortStep(partition.Kind.Name, divides), In: in, Problems: &problems})
	c.problems.AddOfSource(source.Name, problems)
	first.add(op, source.Name)
	if !first.IsListed {
		first.Kind, first.Title = partition.Kind, partition.Kind.Name
		first.IsListed = true
	}
	// The other sources may leave records in train.
	if !slices.Contains(first.Out.Splits, schema.DefaultSplit) && len(c.spec.Input.Sources) > 1 {
		first.Out.Splits = append(slices.Clip(first.Out.Splits), schema.DefaultSplit)
	}
	c.lateProblems = append(c.lateProblems, func() { c.problems.AddOfSource(source.Name, problems) })
}

// addShortSteps adds those that have a key of their own outside the list.
func (c *compiler) addShortSteps() {
	spec, divides := c.spec, c.spec.Input.Partition
	add := func(kind operator.Kind, settings any) bool {
		return c.add(kind, spec.ShortStep(kind.Name, settings), 0)
	}
	// Shares by class hold only if they are of the records that dedup leaves.
	if divides != nil && divides.Stratify == "" {
		add(partition.Kind, divides)
	}
	add(dedup.Kind, spec.Dedup)
	if divides != nil && divides.Stratify != "" {
		add(partition.Kind, divides)
	}
	if isAfterStep := c.last().IsListed; add(learn.Kind, nil) {
		c.last().IsListed = isAfterStep
	}
	add(group.Kind, spec.Group)
	add(pack.Kind, spec.Pack)
}

func (c *compiler) addListed(step schema.Step, number int) {
	i := slices.IndexFunc(kinds, func(kind operator.Kind) bool { return kind.Name == step.Kind })
	if i < 0 {
		c.problems.Add(step.At.Of(""), "step %d: there is no kind of step named %s", number, display.Quote(step.Kind))
		return
	}
	if !c.add(kinds[i], step, number) || c.problems != nil {
		return
	}
	own := c.last()
	if learning := learn.Kind.New(c.site(step, number)); learning != nil {
		own.add(learning, "")
	}
}

func (c *compiler) site(step schema.Step, number int) *operator.Site {
	return &operator.Site{Spec: c.spec, Step: step, In: c.last().Out, Number: number, Problems: &c.problems}
}

// add reports whether the step has anything to do.
func (c *compiler) add(kind operator.Kind, step schema.Step, number int) bool {
	if c.problems != nil {
		return false
	}
	site := c.site(step, number)
	op := kind.New(site)
	if op == nil {
		return false
	}
	c.steps = append(c.steps, &Step{Kind: kind, Title: site.Title(), Number: number, IsListed: true, Out: op.Output(), operators: []operator.Operator{op}})
	return true
}

// plan asks the operators for their work, from the last to the first.
func (c *compiler) plan(env *operator.Env) {
	later := &operator.Later{Env: env, Stored: c.last().Out.Stored()}
	for _, step := range slices.Backward(c.steps) {
		step.plans = make([]operator.Plan, len(step.operators))
		for i, op := range slices.Backward(step.operators) {
			step.plans[i] = op.Plan(later)
			for _, phase := range step.plans[i].Phases {
				if !phase.IsPure {
					later.Read.Add(phase.Reads...)
				}
			}
			if keyed, ok := op.(operator.Keyed); ok {
				later.Key = keyed.Key()
			}
		}
	}
	for _, add := range c.lateProblems {
		add()
	}
}

// Stored returns the spec of the records as a dataset holds them. It goes as far as it can with a wrong spec.
func Stored(spec *schema.Spec) *schema.Spec {
	if c := layOut(spec); c.steps != nil && c.last().Out.Stored().Nodes != nil {
		return c.stored()
	}
	// A spec that is made in code to read records by may lack a name, say.
	named := schema.Spec{Name: "unnamed", Features: spec.Features, Group: spec.Group, Pack: spec.Pack, Steps: spec.Steps}
	if c := layOut(&named); c.steps != nil {
		return spec.Storing(c.stored().Features)
	}
	return spec.Storing(schema.AsStored(spec.Features))
}

// Check returns the [schema.Problems] of a spec, or nil.
func Check(spec *schema.Spec) error {
	_, err := Compile(&operator.Env{Spec: spec})
	return err
}

// Checked takes what a loader has given, and adds the problems that compiling finds.
func Checked(spec *schema.Spec, err error) (*schema.Spec, error) {
	problems, isWrong := errors.AsType[schema.Problems](err)
	switch {
	case err == nil:
		return spec, Check(spec)
	case !isWrong || spec == nil:
		return nil, err
	}
	checkOwnKeys(spec, &problems)
	return spec, problems.Err()
}
