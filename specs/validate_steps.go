package specs

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/display"
)

// maxPadded bounds what a few bytes of spec can make each record take.
const maxPadded = 1 << 24

// checkSteps checks the steps that one feature has.
func (c featureCheck) checkSteps(outerRank int) {
	if problem := notOneOf("fill", c.Fill, []string{"mean"}); c.Fill != "" && problem != "" {
		c.problem("fill", "%s; for a fixed value use default", problem)
	}
	if problem := notOneOf("scale", c.Scale, []string{"z_score", "min_max"}); c.Scale != "" && problem != "" {
		c.problem("scale", "%s", problem)
	}
	switch isComputed := c.Value.Text != ""; {
	case c.Type == Tokens && c.Tokenizer.Path == "":
		c.problem("type", "tokens need a tokenizer, such as tokenizer.json or hf://openai-community/gpt2")
	case c.Type == Tokens && (outerRank > 0 || c.SequenceRank > 0 || c.Shape != nil):
		c.problem("type", "tokens are one sequence from one text, so they take no shape or sequence_rank, and cannot stand in a sequence")
	case c.Tokenizer.Chat && c.Tokenizer.SpecialAsText:
		c.problem("special_in_text", "a chat is one text with its template's special tokens, so special_in_text cannot be text")
	case c.Tokenizer.Tools != "" && !c.Tokenizer.Chat:
		c.problem("tools", "tools needs chat: true")
	case isComputed && c.From != nil:
		c.problem("value", "give from or value, not both")
	case isComputed && c.Size != nil:
		c.problem("size", "size names input fields, so with value divide by them in the expression")
	case isComputed && outerRank > 0:
		c.problem("value", "inside a sequence of groups there is no value; give the whole sequence one, with map")
	case c.Length != Length{} && outerRank > 0:
		c.problem("max_length", "only a record's outermost sequence has a max_length")
	case c.Length.Max > 0 && len(c.Shape) > 0 && c.Shape[0] != Unknown:
		c.problem("max_length", "give max_length or the length in shape, not both")
	case c.Learns() && c.Unstored:
		c.problem("store", "nothing is learned for a feature that is not stored")
	case c.Fill != "" && c.Default != "" && len(c.Shape)+c.SequenceRank == 0:
		c.problem("fill", "give fill or default, not both")
	case c.IsGroup() && (c.Optional || isComputed) && computesAny(c.Features):
		c.problem("features", "a group that is optional or has a value cannot hold tokens, or a feature with a value")
	}
	if key, problem := c.Length.problem(appendLeaves(nil, []Feature{*c.Feature}, Leaf{})); problem != "" {
		c.problem(key, "%s", problem)
	}
}

func computesAny(features []Feature) bool {
	return slices.ContainsFunc(features, func(f Feature) bool { return f.Value.Text != "" || f.Type == Tokens || computesAny(f.Features) })
}

// problem words what is wrong with a Length for a sequence of the given leaves.
func (l Length) problem(leaves []Leaf) (key, problem string) {
	isRagged := func(leaf Leaf) bool { return len(leaf.Shape) > 0 && CountUnknown(leaf.Shape[1:]) > 0 }
	switch {
	case l.Max <= 0 && l != Length{}:
		return "pad", "pad and truncate need a max_length"
	case l.Truncate != "" && notOneOf("", l.Truncate, []string{"end", "start", "error"}) != "":
		return "truncate", notOneOf("truncate", l.Truncate, []string{"end", "start", "error"})
	case l.Pad == "":
	case l.Max > maxPadded:
		return "max_length", "with pad, max_length is at most " + display.Number(maxPadded)
	case l.Pad[0] == '[' || l.Pad[0] == '{' || l.Pad == "null":
		return "pad", "pad is one value, such as 0"
	case slices.ContainsFunc(leaves, isRagged):
		return "pad", "pad makes the shape fixed, so every dimension inside the sequence needs a length"
	case slices.ContainsFunc(leaves, func(leaf Leaf) bool { return leaf.Feature.Type == Image }):
		return "pad", "no value can stand for an image, so a sequence of them cannot be padded"
	}
	return "", ""
}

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

func (s *Spec) checkLookups(problems *Problems) {
	for i := range s.Input.Lookups {
		l := &s.Input.Lookups[i]
		at, isRead := s.at.of(lookupKey(l.Name)), false
		s.checkInput(problems, &l.Input, lookupKey(l.Name))
		if slices.ContainsFunc(s.Leaves(), func(leaf Leaf) bool { return leaf.Key == l.By && len(leaf.Shape) > 0 }) {
			problems.add(at, "the lookup %s must go by one value, not a list", display.Quote(l.Name))
		}
		if len(l.Input.Splits) != 1 || l.By == "" || slices.Contains(l.Input.Splits[0].Paths, "-") || l.Input.ReadsTopics() {
			problems.add(at, "the lookup %s needs by, and paths that are files", display.Quote(l.Name))
		}
		for j := range s.Features {
			if f := &s.Features[j]; s.Input.LookupOf(f) == l {
				isRead = true
				featureCheck{f, f.Name, problems}.checkLookedUp(l)
			}
		}
		if !isRead {
			problems.add(at, "no feature reads the lookup %s; give one from: [%s, COLUMN]", display.Quote(l.Name), display.Excerpt(l.Name))
		}
	}
}

func (c featureCheck) checkLookedUp(l *Lookup) {
	namesFile := func(leaf Leaf) bool { return leaf.Feature.Type == Image || leaf.Feature.Type == File }
	switch {
	case len(c.InputPath()) == 1 && !c.IsGroup():
		c.problem("from", "it would be the lookup's whole row; name a column, as in from: [%s, COLUMN], or make it a group", display.Excerpt(l.Name))
	case l.Many && (c.SequenceRank == 0 || len(c.Shape) > 0 && c.Shape[0] != Unknown):
		c.problem("from", "the lookup has many: true, so this is a sequence of any length; set sequence_rank")
	case !l.Many && len(c.InputPath()) == 1 && c.SequenceRank > 0:
		c.problem("sequence_rank", "the lookup gives one row; for a list of rows set its many: true")
	case slices.ContainsFunc(appendLeaves(nil, []Feature{*c.Feature}, Leaf{}), namesFile):
		c.problem("type", "a table is held in memory, so look up the path as a string with store: false, and give that as this feature's value")
	case l.Many && slices.ContainsFunc(appendLeaves(nil, []Feature{*c.Feature}, Leaf{}), hasUnknownInside):
		c.problem("shape", "its length may differ between rows, so make that dimension a sequence with sequence_rank")
	case computesAny(c.Features):
		c.problem("features", "a group from a lookup cannot hold a feature with a value")
	}
}

func hasUnknownInside(leaf Leaf) bool {
	return leaf.Feature.Encoding == "" && CountUnknown(leaf.Shape[leaf.SequenceRank:]) > 0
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
	if g.OrderBy != "" {
		if leaf, ok := s.scalarNamed(problems, "group.order_by", g.OrderBy); ok && (leaf.Optional && leaf.Feature.Default == "" || leaf.Feature.Fill != "") {
			problem("group.order_by", "group.order_by: every row needs a value of %s, so it cannot be optional", display.Quote(g.OrderBy))
		}
	}
	if g.Window.Size < 0 || g.Window.Stride < 0 || g.Window.Size > 0 && g.Length != (Length{}) {
		problem("group.window", "windows all have their size, so they take no max_length or pad")
	}
	var members []Leaf
	for _, leaf := range (&Spec{Features: storedFeatures(s.Features)}).Leaves() {
		c := featureCheck{leaf.Feature, leaf.Key, problems}
		switch {
		case slices.Contains(g.By, leaf.Path[0]):
			continue
		case leaf.Optional:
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
