package parquet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// maxDepth keeps levels within a byte.
const maxDepth = 200

// A schema is the wanted part of a file's schema, without the wrappers of lists.
type schema struct {
	root   *node
	leaves []*leaf
	// table names the root's fields.
	table values.Table
	// leafCount includes the leaves that are not wanted.
	leafCount int
}

type shape uint8

const (
	leafShape shape = iota
	objectShape
	listShape
)

// A node is a field, or the element of a list.
type node struct {
	name  string
	shape shape
	// An entry with a definition level from reached up to defined is a null
	// here. In a list, one with exactly defined means that it is empty.
	reached, defined byte
	// repetition is the level that starts each further element of a list.
	repetition byte
	// children are an object's members, or a list's element.
	children []*node
	// first and last bound the node's part of schema.leaves.
	first, last int
}

// A leaf is a column.
type leaf struct {
	valueType
	path                         string
	index                        int
	maxDefinition, maxRepetition byte
}

func (l *leaf) wrap(err error) error { return fmt.Errorf("column %s: %w", display.Quote(l.path), err) }

// An element is a SchemaElement with its children, which the file lists depth first.
type element struct {
	*format.SchemaElement
	children  []*element
	leafIndex int
}

func (e *element) isLeaf() bool     { return e.Type.Valid && len(e.children) == 0 }
func (e *element) isRepeated() bool { return e.RepetitionType.V == format.Repeated }

// wraps reports whether e is a group around one repeated field, with one of the annotations.
func (e *element) wraps(logicalType format.LogicalTypeValue, converted ...deprecated.ConvertedType) bool {
	return len(e.children) == 1 && e.children[0].isRepeated() &&
		(e.LogicalType.Value != nil && e.LogicalType.Value.FieldID() == logicalType.FieldID() ||
			e.ConvertedType.Valid && slices.Contains(converted, e.ConvertedType.V))
}

type schemaBuilder struct {
	schema
	unread []format.SchemaElement
	wants  func(...string) bool
	err    error
}

// A position is the logical path to an element, and the levels that its ancestors add up to.
type position struct {
	path                   []string
	definition, repetition byte
}

func newSchema(elements []format.SchemaElement, wants func(...string) bool) (*schema, error) {
	b := schemaBuilder{unread: elements, wants: wants}
	root, err := b.nest(0)
	if err != nil {
		return nil, err
	}
	if len(b.unread) > 0 || root.isLeaf() {
		return nil, damaged("the schema has fields outside its root")
	}
	b.root = b.object(root, position{}, nil)
	if b.root == nil {
		b.root = &node{shape: objectShape}
	}
	b.table = values.Table{IsTyped: true, Point: '.'}
	for _, field := range b.root.children {
		b.table.Columns = append(b.table.Columns, field.name)
	}
	for _, column := range root.children {
		if len(b.table.Unread) < mostUnread && !slices.Contains(b.table.Columns, column.Name) {
			b.table.Unread = append(b.table.Unread, column.Name)
		}
	}
	return &b.schema, b.err
}

// mostUnread bounds the names that are kept only for messages.
const mostUnread = 1000

func (b *schemaBuilder) nest(depth int) (*element, error) {
	switch {
	case len(b.unread) == 0:
		return nil, damaged("the schema ends too soon")
	case depth > maxDepth:
		return nil, fmt.Errorf("the schema is more than %d levels deep", maxDepth)
	}
	e := &element{SchemaElement: &b.unread[0], leafIndex: b.leafCount}
	b.unread = b.unread[1:]
	for range e.NumChildren.V {
		child, err := b.nest(depth + 1)
		if err != nil {
			return nil, err
		}
		e.children = append(e.children, child)
	}
	if e.isLeaf() && depth > 0 {
		b.leafCount++
	} else if depth == 0 {
		// Some writers give the root a type.
		e.Type.Valid = false
	}
	return e, nil
}

// field builds e with its repetition. Like the methods below, it returns nil if no leaf in e is wanted.
func (b *schemaBuilder) field(e *element, at position) *node {
	if e.isRepeated() {
		return list(at, func(at position) *node { return b.value(e, at) })
	}
	reached := at.definition
	if e.RepetitionType.V == format.Optional {
		at.definition++
	}
	n := b.value(e, at)
	if n != nil {
		n.reached = reached
	}
	return n
}

// value builds e as though it were required.
func (b *schemaBuilder) value(e *element, at position) *node {
	switch {
	case e.isLeaf():
		return b.leaf(e, at)
	case e.wraps(new(format.ListType), deprecated.List):
		return list(at, func(at position) *node { return b.listElement(e, at) })
	case e.wraps(new(format.MapType), deprecated.Map, deprecated.MapKeyValue):
		return list(at, func(at position) *node { return b.mapEntry(e.children[0], at) })
	}
	return b.object(e, at, nil)
}

// listElement follows the backward-compatibility rules of Parquet's LogicalTypes.md.
func (b *schemaBuilder) listElement(outer *element, at position) *node {
	e := outer.children[0]
	if len(e.children) != 1 || e.children[0].isRepeated() || e.Name == "array" || e.Name == outer.Name+"_tuple" {
		return b.value(e, at)
	}
	return b.field(e.children[0], at)
}

func (b *schemaBuilder) mapEntry(e *element, at position) *node {
	if len(e.children) == 0 || len(e.children) > 2 {
		return b.value(e, at)
	}
	return b.object(e, at, []string{"key", "value"})
}

func list(at position, element func(position) *node) *node {
	inside := position{at.path, at.definition + 1, at.repetition + 1}
	child := element(inside)
	if child == nil {
		return nil
	}
	return &node{
		shape: listShape, reached: at.definition, defined: at.definition, repetition: inside.repetition,
		children: []*node{child}, first: child.first, last: child.last,
	}
}

// object builds a group, whose members take names in place of their own if there are any.
func (b *schemaBuilder) object(e *element, at position, names []string) *node {
	n := &node{shape: objectShape, reached: at.definition, defined: at.definition, first: len(b.leaves)}
	for i, member := range e.children {
		name := member.Name
		if names != nil {
			name = names[i]
		}
		inside := position{append(slices.Clip(at.path), name), at.definition, at.repetition}
		if child := b.field(member, inside); child != nil {
			child.name = name
			n.children = append(n.children, child)
		}
	}
	n.last = len(b.leaves)
	if n.children == nil {
		return nil
	}
	return n
}

func (b *schemaBuilder) leaf(e *element, at position) *node {
	if b.wants != nil && !b.wants(at.path...) {
		return nil
	}
	l := &leaf{path: strings.Join(at.path, "."), index: e.leafIndex, maxDefinition: at.definition, maxRepetition: at.repetition}
	var err error
	if l.valueType, err = typeOf(e.SchemaElement); err != nil && b.err == nil {
		b.err = l.wrap(err)
	}
	b.leaves = append(b.leaves, l)
	return &node{reached: at.definition, defined: at.definition, first: len(b.leaves) - 1, last: len(b.leaves)}
}
