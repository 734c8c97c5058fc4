package features

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// replaced puts each new node in the place of the one with its name, or else at the end. An old one's masks go with it.
func replaced(old, added []operator.Node) []operator.Node {
	if len(old) == 0 {
		return added
	}
	nodes := slices.DeleteFunc(slices.Clone(old), func(n operator.Node) bool {
		return n.MaskOf != "" && operator.Named(added, n.MaskOf) >= 0 && operator.Named(added, n.Name) < 0
	})
	for _, n := range added {
		i := operator.Named(nodes, n.Name)
		if i < 0 {
			nodes = append(nodes, n)
			continue
		}
		if n.MaskOf == "" && n.SequenceRank > 0 && operator.Named(added, nodes[i].MaskOf) >= 0 {
			n.MaskOf = nodes[i].MaskOf
		}
		nodes[i] = n
	}
	return nodes
}

// checkMasks refuses new features whose masks would overwrite another feature, or which would lose one that has data of its own.
func (s *step) checkMasks(added []operator.Node) {
	for _, old := range s.site.In.Nodes {
		own, owner := operator.Named(added, old.Name), operator.Named(added, old.MaskOf)
		switch {
		case own >= 0 && added[own].MaskOf != "" && old.MaskOf == "":
			s.site.Problem("", "the mask of %s would overwrite the feature %s; drop that first, or choose another name",
				display.Quote(added[own].MaskOf), display.Quote(old.Name))
		case own < 0 && owner >= 0 && added[owner].Tokens == nil && old.Name != old.MaskOf+schema.MaskSuffix:
			s.site.Problem("", "%s describes the elements of %s, which is replaced; replace it in the same way in this step, or drop it first",
				display.Quote(old.Name), display.Quote(old.MaskOf))
		}
	}
}

// checkFilling refuses a feature that would take the filling of some earlier leaves for data.
func (s *step) checkFilling(at place, sources []int) {
	f := at.feature
	isLearning := func(l schema.Leaf) bool { return l.Feature.Learns() && l.Feature.NamesFrom == "" }
	if f.Length.Pad == "" && !slices.ContainsFunc(schema.LeavesOf(*f), isLearning) {
		return
	}
	for _, source := range sources {
		for depth := 1; depth <= len(s.leaves[source].Path) && source < s.firstLeaf; depth++ {
			name := strings.Join(s.leaves[source].Path[:depth], "/")
			if slices.ContainsFunc(s.site.In.MasksOf(name), func(mask operator.Field) bool { return mask.Node.MarksFilling }) {
				s.site.Problems.Add(f.Position(""), "%s: feature %s: %s has been padded, and its filling would be taken for data; pad last, in this step",
					s.site.Title(), display.Quote(at.key), display.Quote(name))
				return
			}
		}
	}
}
