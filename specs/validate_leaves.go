package specs

import "github.com/recordmill/recordmill/internal/display"

// checkLeaves finds what only shows once groups are flattened.
func (s *Spec) checkLeaves(problems *Problems) {
	owners := map[string]string{}
	for _, leaf := range s.Leaves() {
		c := featureCheck{leaf.Feature, leaf.Key, problems}
		if s.Output.SequenceExample && leaf.SequenceRank > 2 {
			c.problem("sequence_rank", "a SequenceExample holds sequence ranks up to 2, and this is %d", leaf.SequenceRank)
		}
		for _, name := range leaf.claims(s.Output.SequenceExample) {
			if owner, taken := owners[name]; taken {
				c.problem("", "it would share %s with feature %s", display.Excerpt(name), display.Quote(owner))
				break
			}
			owners[name] = leaf.Key
		}
	}
}

// claims words the keys and files that no other leaf may have.
func (l Leaf) claims(sequenceExample bool) []string {
	claims := []string{"the key " + l.Key}
	for _, keys := range l.Keys(sequenceExample) {
		for _, key := range append(keys.RowLengths, keys.Values) {
			if key != l.Key {
				claims = append(claims, "the key "+key)
			}
		}
	}
	if l.Feature.Names != nil {
		claims = append(claims, "the file "+l.LabelsFile())
	}
	return claims
}
