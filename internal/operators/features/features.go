// Package features makes the features of records: from the input as it is read, or from the features of an earlier step.
//
// Some features are read. The others are derived: each has a phase that fills its columns from those that it needs,
// by the same rules as a value from the input. Sequences are then cut and padded. What must be learned is left to package learn.
package features

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/operators/follow"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/tokens"
	"github.com/recordmill/recordmill/internal/operators/video"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/container"
)

const kindName = "features"

// Kind takes a []schema.Feature.
var Kind = operator.Kind{Name: kindName, Decode: decode, New: newStep}

func decode(d *schema.Decoder, node *yaml.Node, _ schema.Positions) any { return d.Features(node) }

// A step adds or replaces features.
type step struct {
	site *operator.Site
	// readsFields says that its features come from new fields, and not from the features of earlier steps.
	readsFields bool
	// features holds those of earlier steps, of which there are so many, and then the step's own as they are first made.
	features []schema.Feature
	earlier  int
	// leaves has theirs, and columns one for each leaf. The step's own begin at firstLeaf.
	leaves    []schema.Leaf
	columns   []operator.Column
	firstLeaf int

	// asMade describes the records once all is derived, and out once sequences are cut.
	asMade, out *operator.Schema
	bounds      []*bound
	// tokens is by the leaf of a feature's ids.
	tokens map[int]*tokens.Feature
	// videos is by the leaf of a feature's frames.
	videos    map[int]*video.Feature
	followers []*follow.Follower
	// keys names the stored feature that each of the step's columns belongs to.
	keys map[operator.Column]string
}

func newStep(site *operator.Site) operator.Operator {
	asked, ok := operator.SettingsAt[[]schema.Feature](site)
	if !ok {
		return nil
	}
	if len(asked) == 0 {
		site.Problem("", "it needs at least one feature")
	}
	if schema.SoundFeatures(asked, site.Problems); site.HasProblems() {
		return nil
	}
	return layOut(site, asked, false)
}

// layOut works out the step's columns and its schema.
func layOut(site *operator.Site, asked []schema.Feature, readsFields bool) *step {
	seen := site.In.Seen()
	s := &step{site: site, readsFields: readsFields, features: seen.Features(), earlier: len(seen.Nodes), firstLeaf: len(seen.Fields)}
	s.tokens, s.keys = map[int]*tokens.Feature{}, map[operator.Column]string{}
	s.videos = map[int]*video.Feature{}
	asked = s.withFollowers(s.withSharedNames(asked))
	if site.Spec.Output.Container == container.Parquet {
		asked = withExactFloats(asked)
	}
	computed := asked
	if !readsFields {
		computed = nil // there, from names features anyway
	}
	s.features = append(s.features, s.withFixedBoxes(asRead(asked, computed, false))...)
	s.leaves, s.columns = schema.LeavesOf(s.features...), operator.ColumnsOf(seen.Fields)
	s.out = site.In.Clone()
	for _, leaf := range s.leaves[s.firstLeaf:] {
		s.columns = append(s.columns, s.out.NewColumn(leaf))
	}
	maker := nodeMaker{step: s, next: s.firstLeaf}
	asMade, finished := maker.nodes(asked, s.features[s.earlier:], false, nil)
	s.checkMasks(finished)
	s.asMade = s.out.Clone()
	s.asMade.SetNodes(replaced(site.In.Nodes, asMade))
	s.out.SetNodes(replaced(site.In.Nodes, finished))
	s.findTools()
	s.findTimes()
	return s
}

func (s *step) Output() *operator.Schema { return s.out }

func (s *step) Plan(later *operator.Later) operator.Plan {
	d := s.newDerivations(nil)
	plan := s.plan(later, d, d.phases(d.all))
	plan.FindFiles, plan.Load = s.findTokenizers, s.loadTokenizers
	return plan
}

// plan adds what follows the phases that derive features.
func (s *step) plan(later *operator.Later, d *derivations, phases []operator.Phase) operator.Plan {
	phases = append(phases, d.checkOfResults(later)...)
	for _, f := range s.followers {
		phases = append(phases, f.Phase(s.asMade))
	}
	for _, b := range s.bounds {
		phases = append(phases, b.phase(s))
	}
	// A record that is lost on the way is shown as the step was given it.
	for i := 0; i < len(phases) && s.site.Number > 0; i++ {
		phases[i].In = s.site.In
	}
	return operator.Plan{Phases: append(phases, s.countOfChanges()), Checks: s.checksOfLoss(later), Report: s.checkRates, Vocabulary: s.vocabulary}
}

// leafNamed returns the number of the first leaf with a key, or -1.
func (s *step) leafNamed(key string) int {
	return slices.IndexFunc(s.leaves, func(l schema.Leaf) bool { return l.Key == key })
}
