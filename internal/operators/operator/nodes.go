package operator

import (
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
)

// IsGroup reports whether the node holds others.
func (n *Node) IsGroup() bool { return n.Members != nil }

// FeaturesOf returns the features of some nodes, with those of their members.
func FeaturesOf(nodes []Node) (features []schema.Feature) {
	features = slices.Grow(features, len(nodes))
	for _, n := range nodes {
		n.Features = FeaturesOf(n.Members)
		features = append(features, n.Feature)
	}
	return features
}

// Walk visits the nodes that are no groups, in order.
func Walk(nodes []Node, visit func(*Node)) {
	for i := range nodes {
		if nodes[i].IsGroup() {
			Walk(nodes[i].Members, visit)
		} else {
			visit(&nodes[i])
		}
	}
}

// Map returns a tree in which each node that is no group has been changed, or left out. A group that is left empty goes too.
func Map(nodes []Node, change func(Node) (_ Node, isKept bool)) []Node {
	mapped := make([]Node, 0, len(nodes))
	for _, n := range nodes {
		isKept := false
		if n.IsGroup() {
			n.Members = Map(n.Members, change)
			isKept = n.Members != nil
		} else {
			n, isKept = change(n)
		}
		if isKept {
			mapped = append(mapped, n)
		}
	}
	if len(mapped) == 0 {
		return nil
	}
	return mapped
}

// Only returns the tree of the nodes whose columns are wanted.
func Only(nodes []Node, isWanted func(Column) bool) []Node {
	return Map(nodes, func(n Node) (Node, bool) { return n, isWanted(n.Column) })
}

// Named returns the index of the node with a name, or -1.
func Named(nodes []Node, name string) int {
	return slices.IndexFunc(nodes, func(n Node) bool { return n.Name == name })
}

// A Set holds columns. The zero Set is empty.
type Set struct{ has []bool }

// NewSet returns one of the given columns.
func NewSet(columns ...Column) (s Set) {
	s.Add(columns...)
	return s
}

// Add adds columns.
func (s *Set) Add(columns ...Column) {
	for _, c := range columns {
		if int(c) >= len(s.has) {
			s.has = append(s.has, make([]bool, int(c)+1-len(s.has))...)
		}
		s.has[c] = c != NoColumn
	}
}

// Remove takes columns out.
func (s *Set) Remove(columns ...Column) {
	for _, c := range columns {
		if s.Has(c) {
			s.has[c] = false
		}
	}
}

// Has reports whether a column is in the set.
func (s Set) Has(c Column) bool { return int(c) < len(s.has) && s.has[c] }

// Clone returns a set that shares nothing with s.
func (s Set) Clone() Set { return Set{slices.Clone(s.has)} }

// List returns the columns in order.
func (s Set) List() (columns []Column) {
	for c, has := range s.has {
		if has {
			columns = append(columns, Column(c))
		}
	}
	return columns
}

// Among returns those of some columns that are in the set.
func (s Set) Among(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return !s.Has(c) })
}
