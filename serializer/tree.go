package serializer

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/specs"
)

// A node is a feature or a group. Depth counts the lists around a value, from the record down.
type node struct {
	// Each stamp is the last instance in which the node was read, had one of its
	// features read, was null, or was an empty cell.
	filled, touched, null, blank uint64

	leaf     *leaf
	parent   *node
	children []*node
	// start and end are the depths outside and inside the node's own lists.
	start, end int
	// dims has the stated length at each depth up to end.
	dims    []int
	key     string
	feature *specs.Feature
	fields  *scope  // of a group
	leaves  []*leaf // at or below the node
	// columnar is set while a sequence of groups that came as an object of lists awaits its check.
	columnar bool
	fallback fallback
	// seen is whether any record had the feature.
	seen bool
}

// A scope maps the keys of one kind of input object to what reads them.
type scope struct {
	bindings map[string]*binding
	// first is the binding that came first in the last object.
	first *binding
}

// find returns a key's binding. Records tend to keep their order of keys, so it
// tries the one that stood in this place last time, and notes there what it found.
func (sc *scope) find(key []byte, place **binding) *binding {
	b := *place
	if b == nil || b.key != string(key) {
		if b = sc.bindings[string(key)]; b != nil {
			*place = b
		}
	}
	return b
}

// A binding is all that reads one input field.
type binding struct {
	key   string
	nodes []*node
	// inner holds scopes for features that reach into the field with a path.
	inner []*scope
	// object is the last object that had the key, and last where in it the key last stood.
	object uint64
	last   int
	// next is the binding that followed it in that object.
	next *binding
}

func newScope() *scope { return &scope{bindings: map[string]*binding{}} }

func (sc *scope) at(key string) *binding {
	if sc.bindings[key] == nil {
		sc.bindings[key] = &binding{key: key}
	}
	return sc.bindings[key]
}

// add binds a node to an input path, both nested and with "/" between its keys.
func (sc *scope) add(path []string, n *node) {
	flat := strings.Join(path, "/")
	sc.at(flat).nodes = append(sc.at(flat).nodes, n)
	if n.fields != nil {
		for key, b := range n.fields.bindings {
			alias := sc.at(flat + "/" + key)
			alias.nodes, alias.inner = append(alias.nodes, b.nodes...), append(alias.inner, b.inner...)
		}
	}
	if len(path) > 1 {
		b := sc.at(path[0])
		if len(b.inner) == 0 {
			b.inner = []*scope{newScope()}
		}
		b.inner[0].add(path[1:], n)
	}
}

// newTree builds the nodes of a spec, with a leaf for each of spec.Leaves.
func newTree(spec *specs.Spec) *node {
	leaves := spec.Leaves()
	root := &node{feature: &specs.Feature{Features: spec.Features}}
	root.grow(&leaves)
	return root
}

func (n *node) grow(leaves *[]specs.Leaf) {
	if !n.feature.IsGroup() {
		n.leaf = newLeaf(n, (*leaves)[0])
		n.leaves, *leaves = []*leaf{n.leaf}, (*leaves)[1:]
		return
	}
	n.fields = newScope()
	for i := range n.feature.Features {
		child := n.addChild(&n.feature.Features[i], leaves)
		n.leaves = append(n.leaves, child.leaves...)
	}
}

func (n *node) addChild(f *specs.Feature, leaves *[]specs.Leaf) *node {
	child := &node{parent: n, feature: f, key: f.Name, start: n.end, dims: slices.Concat(n.dims, f.Dims())}
	if child.end = len(child.dims); n.parent != nil {
		child.key = n.key + "/" + f.Name
	}
	child.fallback = newFallback(child)
	child.grow(leaves)
	n.children = append(n.children, child)
	n.fields.add(f.InputPath(), child)
	return child
}

func compile(spec *specs.Spec) *Serializer {
	s := &Serializer{spec: spec, root: newTree(spec)}
	s.leaves, s.stored = slices.Clone(s.root.leaves), len(s.root.leaves)
	s.writer = newWriter(s.leaves, spec.Output.SequenceExample)
	for i, l := range s.root.leaves {
		if l.number = i; l.box != nil {
			s.afterRecord = append(s.afterRecord, l)
			for _, field := range l.feature.Size {
				l.box.size = append(l.box.size, s.addHelper(field, specs.Feature{DType: specs.Float64, Encoding: specs.RawBytes, Optional: true}))
			}
		}
	}
	if spec.Input.Partition != nil {
		for _, field := range spec.Input.Partition.By {
			s.partitionBy = append(s.partitionBy, s.partitionLeaf(field))
		}
	}
	return s
}

// addHelper reads a field of the record that is needed but not stored.
func (s *Serializer) addHelper(field string, f specs.Feature) *leaf {
	f.Name, f.From = field, strings.Split(field, "/")
	l := s.root.addChild(&f, &[]specs.Leaf{{Feature: &f, Key: field, DType: f.DType}}).leaf
	s.leaves = append(s.leaves, l)
	return l
}

// each visits a node and all below it.
func (n *node) each(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.each(visit)
	}
}

// inputName returns the node's input path from the record down, joined by "/".
func (n *node) inputName() string {
	name := strings.Join(n.feature.InputPath(), "/")
	if n.parent.parent != nil {
		return n.parent.inputName() + "/" + name
	}
	return name
}
