package schema

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
)

// checkSteps checks the steps of a spec whose features are sound.
func (s *Spec) checkSteps(problems *Problems) {
	for _, rule := range s.Keep {
		if strings.TrimSpace(rule.Name) == "" {
			problems.add(s.at.of(ruleKey(rule.Name)), "a rule needs a name")
		}
	}
	for _, leaf := range s.Leaves() {
		tools := leaf.Feature.Tokenizer.Tools
		if tools != "" && !slices.ContainsFunc(s.Leaves(), func(l Leaf) bool { return l.Key == tools && l.Feature.Type == JSON && len(l.Shape) == 0 }) {
			featureCheck{leaf.Feature, leaf.Key, problems}.problem("tools", "tools must name a feature of the type json")
		}
	}
	s.checkLookups(problems)
	s.checkPartition(problems)
	if s.Dedup != nil {
		for _, key := range s.Dedup.By {
			s.leafNamed(problems, "dedup.by", key)
		}
	}
	if s.Group != nil {
		s.checkGroup(problems)
	}
	if s.Pack != nil {
		s.checkPack(problems)
	}
	if len(*problems) > 0 {
		return
	}
	stored := s.Stored()
	stored.checkLeaves(problems)
	if len(stored.Features) == 0 {
		problems.add(s.at.of("features"), "at least one feature must be stored")
	}
	if s.Expect != nil {
		s.Expect.check(stored, problems)
	}
	var names []string
	for _, f := range stored.Features {
		names = append(names, f.Name)
	}
	for _, name := range s.Output.SupervisedKeys {
		if s.Output.SupervisedKeys != [2]string{} && !slices.Contains(names, name) {
			problems.add(s.at.of("output.supervised_keys"), "supervised_keys: no stored feature is named %s%s", display.Quote(name), display.Suggest(name, names))
		}
	}
}

// leafNamed returns the feature that a step's key names, if there is one.
func (s *Spec) leafNamed(problems *Problems, key, name string) (leaf Leaf, ok bool) {
	var keys []string
	for _, leaf := range s.Leaves() {
		keys = append(keys, leaf.Key)
		if leaf.Key == name {
			return leaf, true
		}
	}
	problems.add(s.at.of(key), "%s: there is no feature %s%s", key, display.Quote(name), display.Suggest(name, keys))
	return Leaf{}, false
}

func (s *Spec) scalarNamed(problems *Problems, key, name string) (leaf Leaf, ok bool) {
	if leaf, ok = s.leafNamed(problems, key, name); ok && len(leaf.Shape) > 0 {
		problems.add(s.at.of(key), "%s: the feature %s must be one value, not a list", key, display.Quote(name))
		return leaf, false
	}
	return leaf, ok
}

func (s *Spec) checkPartition(problems *Problems) {
	p := s.Input.Partition
	if p == nil {
		return
	}
	if p.From != "" {
		if leaf, ok := s.scalarNamed(problems, "input.partition.from", p.From); ok && leaf.DType != String && leaf.Feature.Names == nil {
			problems.add(s.at.of("input.partition.from"), "input.partition.from needs a string, or a label with names")
		}
	}
	if p.Stratify != "" {
		s.scalarNamed(problems, "input.partition.stratify", p.Stratify)
	}
	switch {
	case s.Group == nil:
	case p.Stratify != "":
		problems.add(s.at.of("input.partition.stratify"), "stratify deals single rows, which would tear groups apart, so it cannot go with group")
	case p.By != nil && !slices.Equal(p.By, s.Group.By):
		problems.add(s.at.of("input.partition.by"), "with group, a partition goes by group.by, so that no group is torn apart; leave this out")
	}
}

func (s *Spec) checkGroup(problems *Problems) {
	g := s.Group
	problem := func(key, format string, args ...any) { problems.add(s.at.of(key), format, args...) }
	if len(g.By) == 0 {
		problem("group", "group needs by: the features that a group's rows share")
	}
	for _, name := range g.By {
		if leaf, ok := s.scalarNamed(problems, "group.by", name); ok && len(leaf.Path) > 1 {
			problem("group.by", "group.by: the feature %s must not be inside a group", display.Quote(name))
		}
	}
	if slices.Contains(g.By, g.name()) {
		problem("group.into", "the rows and a feature of by would both be named %s; give group.into another name", display.Quote(g.name()))
	}
	if g.OrderBy != "" {
		if leaf, ok := s.scalarNamed(problems, "group.order_by", g.OrderBy); ok && (leaf.Optional && leaf.Feature.Default == "" || leaf.Feature.Fill != "") {
			problem("group.order_by", "group.order_by: every row needs a value of %s, so it cannot be optional", display.Quote(g.OrderBy))
		}
	}
	if g.Window.Size < 0 || g.Window.Stride < 0 || g.Window.Size > 0 && g.Length != (Length{}) {
		problem("group.window", "windows all have their size, so they take no max_length or pad")
	}
	var members []Leaf
	var masks []string // those of the last optional feature, which need no message of their own
	for _, leaf := range (&Spec{Features: storedFeatures(s.Features)}).Leaves() {
		c := featureCheck{leaf.Feature, leaf.Key, problems}
		switch {
		case slices.Contains(g.By, leaf.Path[0]):
			continue
		case slices.Contains(masks, leaf.Key):
		case leaf.Optional:
			masks = []string{leaf.Key + maskSuffix, leaf.Key + lossMaskSuffix}
			c.problem("optional", "group puts it inside a sequence, where a gap cannot be stored; give it a default")
		case hasUnknownInside(leaf):
			c.problem("shape", "its length may differ between a group's rows, so make that dimension a sequence with sequence_rank")
		}
		leaf.Shape = append([]int{Unknown}, leaf.Shape...)
		members = append(members, leaf)
	}
	if members == nil {
		problem("group", "group needs a stored feature beside those of by")
	}
	if key, text := g.Length.problem(members); text != "" {
		problem("group."+key, "group: %s", text)
	}
}

func (s *Spec) checkPack(problems *Problems) {
	if s.Pack.Length < 1 || s.Pack.Length > maxPadded {
		problems.add(s.at.of("pack"), "pack needs a length, of at most %s", display.Number(maxPadded))
	}
	if s.Group != nil {
		problems.add(s.at.of("pack"), "pack cannot go with group; build the groups first, and give that dataset as the input")
	}
	for _, leaf := range (&Spec{Features: storedFeatures(s.Features)}).Leaves() {
		if len(leaf.Path) > 1 || leaf.SequenceRank != 1 || !slices.Equal(leaf.Shape, []int{Unknown}) || leaf.Optional ||
			leaf.DType.IsBytes() && leaf.Feature.Learn == nil || leaf.Feature.Encoding != "" {
			featureCheck{leaf.Feature, leaf.Key, problems}.problem("", "pack needs every stored feature to be a sequence of numbers that is not optional, padded, encoded or in a group; store: false leaves one out")
		}
	}
}
