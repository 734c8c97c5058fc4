// Package record holds the rules by which an input's values become a spec's features: dtypes,
// shapes, ragged lists and missing values. It refuses any value that it would have to change.
//
// [Compile] turns a spec into a [Program], which never changes and which goroutines share.
// Each of them makes a [Converter] or a [Decoder] from it, for the buffers that it reuses.
package record

import (
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// A Program is a compiled spec.
type Program struct {
	spec *schema.Spec
	root *node
	// leaves holds the spec's, of which there are so many stored, and then those that only help.
	leaves []*leaf
	stored int
	// nodeCount and fieldCount size a walk's state.
	nodeCount, fieldCount int
	keys                  []Key
	boxes                 []*leaf
	// sizedImage is onlyImage, if the leaves in statedSize read its width and height.
	onlyImage, sizedImage *leaf
	statedSize            []*leaf
	// foldedFields maps the folded name of each input field to the names that have it.
	foldedFields    map[string][]string
	needsAllColumns bool
	// asInExamples, if set, has the same features in the form that the Examples which it reads have them in.
	asInExamples *Program
}

// A node is a feature or a group. Depth counts the lists around a value, from the record down.
type node struct {
	number   int
	leaf     *leaf
	parent   *node
	children []*node
	// start and end are the depths outside and inside the node's own lists.
	start, end int
	// first and last bound the leaves at or below the node.
	first, last int
	// dims has the stated length at each depth up to end.
	dims       []int
	key        string
	quotedName []byte
	feature    *schema.Feature
	fields     *scope // of a group
	fallback   fallback
}

// Compile checks a spec and compiles it. A wrong one gives an error of type [schema.Problems].
func Compile(spec *schema.Spec) (*Program, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	return CompilePart(spec, nil)
}

// CompilePart is Compile for features that are taken from a sound spec, of which there may be none.
// Each of the keys is an input field that is read as a partition key, into a column that KeyColumns gives.
func CompilePart(spec *schema.Spec, keys []Key) (*Program, error) {
	p := newProgram(spec)
	p.keys = keys
	for _, l := range p.leaves[:p.stored] {
		if l.class == boxSide {
			p.boxes = append(p.boxes, l)
			for _, field := range l.feature.Size {
				helper := p.addHelper(field, schema.Feature{DType: schema.Float64, Encoding: schema.RawBytes, Optional: true})
				l.imageSize, helper.isImageSize = append(l.imageSize, helper), true
			}
		}
	}
	p.findSizedImage()
	for _, key := range keys {
		l := p.addHelper(key.Field, schema.Feature{DType: schema.String, Optional: key.IsOptional})
		l.class = partitionKey
	}
	for _, name := range slices.Sorted(maps.Keys(p.root.fields.bindings)) {
		p.foldedFields[values.FoldName(name)] = append(p.foldedFields[values.FoldName(name)], name)
	}
	// This comes after the folding, by which a header's "a.b" already finds "a/b".
	p.root.each(func(n *node) {
		if n.fields != nil {
			n.fields.addDottedNames()
		}
	})
	return p, p.NewConverter().checkDefaults().Err()
}

// NeedingAllColumns returns a program for which a table must have a column for every feature, even an optional one.
func (p *Program) NeedingAllColumns() *Program {
	strict := *p
	strict.needsAllColumns = true
	return &strict
}

// recompile returns a program like p for other features and keys.
func (p *Program) recompile(spec *schema.Spec, keys []Key) (*Program, error) {
	other, err := CompilePart(spec, keys)
	other.needsAllColumns = p.needsAllColumns
	return other, err
}

// CompileForReading is Compile for a Program that makes only Decoders, to which defaults do not matter.
func CompileForReading(spec *schema.Spec) (*Program, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(spec.Leaves(), func(l schema.Leaf) bool { return l.Feature.Learn != nil && l.Feature.Names == nil }) {
		return nil, schema.Problems{{Message: "the spec's classes are learned by a build, so read its records with the spec.yaml of their dataset"}}
	}
	return newProgram(spec.Storing(schema.AsStored(spec.Features))), nil
}

func newProgram(spec *schema.Spec) *Program {
	leaves := spec.Leaves()
	p := &Program{spec: spec, stored: len(leaves), nodeCount: 1, foldedFields: map[string][]string{}}
	p.root = &node{feature: &schema.Feature{Features: append([]schema.Feature{}, spec.Features...)}}
	p.grow(p.root, &leaves)
	return p
}

// grow builds all that is below n, which takes the first of the leaves.
func (p *Program) grow(n *node, leaves *[]schema.Leaf) {
	n.first = len(p.leaves)
	if n.feature.IsGroup() {
		n.fields = newScope(&p.fieldCount)
	} else {
		n.leaf = newLeaf(n, (*leaves)[0])
		p.leaves, *leaves = append(p.leaves, n.leaf), (*leaves)[1:]
	}
	for i := range n.feature.Features {
		p.addChild(n, &n.feature.Features[i], leaves)
	}
	n.last = len(p.leaves)
}

func (p *Program) addChild(n *node, f *schema.Feature, leaves *[]schema.Leaf) *node {
	dims := slices.Concat(n.dims, f.Dims())
	child := &node{number: p.nodeCount, parent: n, feature: f, key: f.Name, start: n.end, end: len(dims), dims: dims}
	if n.parent != nil {
		child.key = n.key + "/" + f.Name
	}
	p.nodeCount++
	child.fallback, child.quotedName = newFallback(child), values.AppendPrintedString(nil, []byte(f.Name))
	p.grow(child, leaves)
	n.children = append(n.children, child)
	n.fields.add(f.InputPath(), child)
	return child
}

// addHelper reads a field of the record that is needed but not stored.
func (p *Program) addHelper(field string, f schema.Feature) *leaf {
	f.Name, f.From = field, strings.Split(field, "/")
	return p.addChild(p.root, &f, &[]schema.Leaf{{Feature: &f, Key: field, DType: f.DType}}).leaf
}

func (p *Program) newBatch() *batch.Batch {
	leaves := make([]schema.Leaf, len(p.leaves))
	for i, l := range p.leaves {
		leaves[i] = l.Leaf
	}
	return batch.New(leaves)
}

// Spec returns the spec that was compiled, which must not be changed.
func (p *Program) Spec() *schema.Spec { return p.spec }

// Wants reports whether any feature reads the input field at path, inside it, or a value that holds it.
func (p *Program) Wants(path ...string) bool {
	return p.spec.Input.RefuseUnknownFields || p.root.fields.wants(path)
}

// ReadsColumn reports whether a feature would read a table's column of this name.
func (p *Program) ReadsColumn(name string) bool { return p.foldedFields[values.FoldName(name)] != nil }

// Fields returns the outermost input fields that are read, in order.
func (p *Program) Fields() (fields []string) {
	for _, n := range p.root.children {
		if name := n.feature.InputPath()[0]; !slices.Contains(fields, name) {
			fields = append(fields, name)
		}
	}
	return fields
}

// ReadsImage reports whether an input field is read by images alone.
func (p *Program) ReadsImage(path []string) (isRead bool) {
	name := strings.Join(path, "/")
	for _, l := range p.leaves {
		if own := l.inputName(); own == name && l.feature.Type == schema.Image {
			isRead = true
		} else if own == name || strings.HasPrefix(name, own+"/") {
			return false
		}
	}
	return isRead
}

// OnlyField returns the input field of a spec that reads just one, or else "".
func (p *Program) OnlyField() string {
	if features := p.spec.Features; len(features) != 1 && (len(features) != 2 || !features[1].IsRemainder()) {
		return ""
	}
	return strings.Join(p.spec.Features[0].InputPath(), "/")
}

// NamesFiles reports whether records name files to be read, so that little input is much work.
func (p *Program) NamesFiles() bool {
	return slices.ContainsFunc(p.leaves, func(l *leaf) bool { return l.feature.NamesFiles() })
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
