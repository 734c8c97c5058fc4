package infer

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// avoidSharedKeys keeps a field a as text where it would be stored under a key that a field a/x has too.
// No renaming would do, since a build reads the field a/x into the x of a group a.
func (p *proposer) avoidSharedKeys(members []proposal, group *shape, at featurePlace) {
	// Only a name with a slash can share a key with another.
	owners := map[string]int{}
	for i, member := range slices.Backward(members) {
		if strings.Contains(member.Name, "/") {
			for _, key := range member.keys(0) {
				owners[key] = i
			}
		}
	}
	for i := range members {
		f := &members[i]
		if f.members == nil && f.SequenceRank < 2 {
			continue
		}
		j := -1
		for _, key := range f.keys(0) {
			if owner, isTaken := owners[key]; isTaken && strings.HasPrefix(members[owner].Name, f.Name+"/") {
				j = owner
			}
		}
		if j < 0 {
			continue
		}
		field, here := group.fields[f.Name], at.of(f.Name)
		*f = proposal{Feature: schema.Feature{Name: f.Name}}
		f.keepAsText(field)
		p.note(f, here, "kept as text, since it would share a key with the field %s", display.Quote(members[j].Name))
		p.fillGaps(f, here, field.values < group.objects || at.inGap, false)
	}
}

// keys returns the names that a feature takes up in an Example, inside groups of the given sequence rank.
func (f *proposal) keys(rank int) (keys []string) {
	rank += f.SequenceRank
	if f.members == nil {
		stored := schema.Leaf{Key: f.Name, SequenceRank: rank, Feature: &f.Feature}.Keys(false)[0]
		return append(stored.RowLengths, stored.Values, f.Name)
	}
	for _, member := range f.members {
		for _, key := range member.keys(rank) {
			keys = append(keys, f.Name+"/"+key)
		}
	}
	return keys
}
