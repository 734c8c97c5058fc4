// Package steps does what a spec asks for with each record once it is read: it looks values up,
// drops records by rule, computes features, chooses splits, and cuts and pads sequences.
//
// A [Program] never changes once it is loaded, and goroutines share it. Each makes a [Runner], adds
// records to its Converter, and has them run a batch at a time. No step keeps anything from batch to batch.
//
// The spec's leaves are numbered in its order. Some are read from the input. The others are derived:
// each derived feature fills a small batch of its own, by the same rules as a value from the input.
package steps

import (
	"errors"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/expr"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Program is a compiled spec.
type Program struct {
	// Spec is the one that was compiled, which must not be changed.
	Spec *schema.Spec
	// Kept describes the columns that a Runner gives: the stored features of one record, before anything is learned.
	Kept []schema.Leaf
	// Weights deals hashes to splits, if the partition has weights.
	Weights Weights

	features []schema.Feature
	leaves   []schema.Leaf
	reading
	// trials has, for each keep rule, a reading of only what that needs.
	trials []reading
	// derived is in an order in which each comes after those that it needs, and owners has that of each leaf, or nil.
	derived, owners []*derivation
	keep, rules     []rule
	lookups         []*lookup
	tokenizings     []*tokenizing
	keys            []record.Key
	// partitionBy and the like hold operands: a leaf's number or, from len(leaves) on, a key's.
	partitionBy []int
	outputs     []output
	bounds      []*bound
}

// A reading takes some of the leaves from the input.
type reading struct {
	Reader *record.Program
	// read holds the number of the leaf in each of the reader's first columns.
	read []int
}

type rule struct {
	name string
	*expr.Program
}

// Compile checks a spec and compiles it. A wrong one gives an error of type [schema.Problems]. It reads no file: [Program.Load] does.
func Compile(spec *schema.Spec) (*Program, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	p := &Program{Spec: spec, features: asRead(spec.Features, false)}
	p.leaves = (&schema.Spec{Features: p.features}).Leaves()
	p.owners = make([]*derivation, len(p.leaves))
	p.findLookups()
	p.findPartition()
	c := &compiler{Program: p}
	c.derive()
	c.compileRules()
	c.layOut()
	p.reading = c.newReading(spec.Input, p.keys, func(int) bool { return true })
	for i := 0; i < len(p.keep) && c.problems == nil; i++ {
		needed := p.closure(p.keep[i].Reads)
		p.trials = append(p.trials, c.newReading(schema.Input{}, p.keys[:p.lookupKeys()], func(leaf int) bool { return needed[leaf] }))
	}
	return p, c.problems.Err()
}

// asRead returns the features with room for the gaps that fill will close. In a list or an optional group those are NaN.
func asRead(features []schema.Feature, isInside bool) []schema.Feature {
	features = withTexts(features)
	for i := range features {
		switch f := &features[i]; {
		case f.IsGroup():
			f.Features = asRead(f.Features, isInside || f.SequenceRank > 0 || f.Optional)
		case f.Fill == "" || f.Default != "":
		case len(f.Dims()) == 0 && !isInside:
			f.Optional = true
		case !f.Optional || schema.CountUnknown(f.Dims()) > 0:
			f.Default = "NaN"
		}
	}
	return features
}

// A compiler collects a spec's problems.
type compiler struct {
	*Program
	env      *expr.Env
	problems schema.Problems
}

func (c *compiler) note(err error) {
	if problems, ok := errors.AsType[schema.Problems](err); ok {
		c.problems = append(c.problems, problems...)
	} else if err != nil {
		c.problems = append(c.problems, schema.Problem{Message: err.Error()})
	}
}

// expressions makes the environment only for a spec that needs one, since that takes some milliseconds.
func (c *compiler) expressions() *expr.Env {
	if c.env == nil {
		var err error
		if c.env, err = expr.NewEnv(c.features); err != nil {
			panic(err) // nothing in it depends on what a user wrote
		}
	}
	return c.env
}

func (c *compiler) compileRules() {
	compile := func(rules []schema.Rule, subject string) (compiled []rule) {
		for _, r := range rules {
			program, problems := c.expressions().Condition(r.Expression, subject+display.Quote(r.Name))
			compiled, c.problems = append(compiled, rule{r.Name, program}), append(c.problems, problems...)
		}
		return compiled
	}
	c.keep = compile(c.Spec.Keep, "the rule ")
	if partition := c.Spec.Input.Partition; partition != nil {
		c.rules = compile(partition.Rules, "the rule for the split ")
	}
}

func (c *compiler) newReading(input schema.Input, keys []record.Key, isWanted func(leaf int) bool) (r reading) {
	next := 0
	var prune func([]schema.Feature) []schema.Feature
	prune = func(features []schema.Feature) (kept []schema.Feature) {
		for _, f := range features {
			if f.IsGroup() {
				f.Features = prune(f.Features)
				if f.Features != nil {
					kept = append(kept, f)
				}
				continue
			}
			if c.owners[next] == nil && isWanted(next) {
				kept, r.read = append(kept, f), append(r.read, next)
			}
			next++
		}
		return kept
	}
	var err error
	r.Reader, err = record.CompilePart(&schema.Spec{Input: input, Output: c.Spec.Output, Features: prune(c.features)}, keys)
	c.note(err)
	return r
}

// leafNamed returns the number of the leaf with a key, or -1.
func (p *Program) leafNamed(key string) int {
	return slices.IndexFunc(p.leaves, func(l schema.Leaf) bool { return l.Key == key })
}

// operand returns the feature with the given key or input name, or else a key that reads that field.
func (p *Program) operand(name string, isOptional bool) int {
	if leaf := p.leafNamed(name); leaf >= 0 {
		return leaf
	}
	found := -1
	p.walk(func(at place) bool {
		if found < 0 && !at.IsGroup() && at.Value.Text == "" && strings.Join(at.inputPath, "/") == name {
			found = at.first
		}
		return true
	})
	if found < 0 {
		found, p.keys = len(p.leaves)+len(p.keys), append(p.keys, record.Key{Field: name, IsOptional: isOptional})
	}
	return found
}

// A place is a feature or a group, with the leaves from first up to last.
type place struct {
	*schema.Feature
	key         string
	inputPath   []string
	isOutermost bool
	first, last int
}

// walk visits the features in order, and those in a group if visiting it reports true.
func (p *Program) walk(visit func(place) (descend bool)) { walk(p.features, place{}, visit) }

func walk(features []schema.Feature, group place, visit func(place) bool) {
	first := group.first
	for i := range features {
		f := &features[i]
		at := place{Feature: f, key: f.Name, inputPath: slices.Concat(group.inputPath, f.InputPath()), isOutermost: group.Feature == nil, first: first}
		if !at.isOutermost {
			at.key = group.key + "/" + f.Name
		}
		at.last = first + len((&schema.Spec{Features: features[i : i+1]}).Leaves())
		if visit(at) {
			walk(f.Features, at, visit)
		}
		first = at.last
	}
}

// HasSteps reports whether anything is done to a record between reading and encoding.
func (p *Program) HasSteps() bool {
	spec := p.Spec
	return len(p.derived)+len(p.keep)+len(p.bounds) > 0 || len(p.outputs) != len(p.leaves) || spec.Pack != nil || spec.Group != nil ||
		spec.Input.Partition != nil && spec.Input.Partition.Weights == nil
}

// NamesFiles reports whether records name files to be read, so that little input is much work.
func (p *Program) NamesFiles() bool {
	return slices.ContainsFunc(p.leaves, func(l schema.Leaf) bool { return l.Feature.NamesFiles() })
}

// computesFiles reports whether a derived feature reads files, so that a batch could grow without bound.
func (p *Program) computesFiles() bool {
	return slices.ContainsFunc(p.derived, func(d *derivation) bool { return d.rules != nil && d.rules.NamesFiles() })
}

// TriesRulesFirst reports whether reading a whole record costs so much that [Runner.DroppedBy] should come before it.
func (p *Program) TriesRulesFirst() bool { return len(p.keep) > 0 && p.Reader.NamesFiles() }
