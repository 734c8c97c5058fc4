package schema

import (
	"slices"

	"github.com/recordmill/recordmill/internal/support/display"
)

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
	namesFile := func(leaf Leaf) bool { return leaf.Feature.NamesFiles() }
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
