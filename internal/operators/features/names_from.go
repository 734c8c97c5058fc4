package features

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// earlierLabel stands before the key of an earlier step's label in NamesFrom, where it could be taken for one of this step.
const earlierLabel = "\x00"

// withSharedNames gives each label with names_from the keys of the label that it names.
// If that one is learned, NamesFrom stays, and leads straight to it.
func (s *step) withSharedNames(asked []schema.Feature) []schema.Feature {
	if !slices.ContainsFunc(schema.LeavesOf(asked...), func(l schema.Leaf) bool { return l.Feature.NamesFrom != "" }) {
		return asked
	}
	siblings := map[string]*schema.Feature{}
	for _, leaf := range schema.LeavesOf(asked...) {
		if leaf.Feature.Type == schema.ClassLabel {
			siblings[leaf.Key] = leaf.Feature
		}
	}
	return mapLeaves(asked, "", func(key string, f *schema.Feature) {
		if f.NamesFrom != "" {
			s.shareNames(key, f, siblings)
		}
	})
}

func (s *step) shareNames(key string, f *schema.Feature, siblings map[string]*schema.Feature) {
	name, visited := f.NamesFrom, []string{key}
	for siblings[name] != nil && !slices.Contains(visited, name) {
		other := siblings[name]
		if other.NamesFrom == "" {
			copyClasses(f, other, name)
			f.IDs = other.IDs
			return
		}
		name, visited = other.NamesFrom, append(visited, name)
	}
	earlier := s.site.In.FieldsNamed(name)
	if len(earlier) != 1 || earlier[0].Feature.Type != schema.ClassLabel {
		s.site.Problems.Add(f.Position("names_from"), "feature %s: names_from must name another label, of this step or an earlier one, and %s is none",
			display.Quote(key), display.Quote(name))
		return
	}
	copyClasses(f, earlier[0].Feature, earlierLabel+earlier[0].Key)
	f.Unknown, f.IDs = earlier[0].Node.UnknownClass, earlier[0].Feature.IDs
}

func copyClasses(to, from *schema.Feature, key string) {
	to.Names, to.NumClasses = from.Names, from.NumClasses
	to.Unknown, to.Learn = from.Unknown, from.Learn
	to.NamesFrom = ""
	if from.Learn != nil {
		to.NamesFrom = key
	}
}

// earlierClasses returns those that a label takes from an earlier step, or nil.
func (s *step) earlierClasses(namesFrom string) *operator.Classes {
	if key, ok := strings.CutPrefix(namesFrom, earlierLabel); ok {
		return s.site.In.FieldsNamed(key)[0].Node.Classes
	}
	return nil
}
