// Package parquet writes a dataset's records as Parquet, and reads back the files that it has written.
//
// Each feature is a column of its own dtype. A group is a struct, and each dimension is a LIST. An image is a struct
// of bytes and path. Everything is nullable, since Hugging Face's datasets passes over the metadata of any other column.
package parquet

import (
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/recordmill/recordmill/internal/schema"
)

// A layout maps a spec's leaves to the columns of a file.
type layout struct {
	schema *parquet.Schema
	leaves []leaf
}

// A leaf is one of the spec's, with its place in the file.
type leaf struct {
	schema.Leaf
	// path is that of its column, and pathOfName that of the column after it, if it is an image.
	path, pathOfName []string
	// optionals has the optional groups around it, and the leaf itself if it is one, from the outermost on. None is inside a list.
	optionals []span
	// levels has the level of definition of an empty list at each depth, and last that of a value.
	levels []int
	// level is the one reached so far, while the layout is made.
	level int
}

// A span is a feature's leaves from first up to end, with the level of definition at which it is null.
type span struct{ first, end, level int }

func newLayout(spec *schema.Spec) *layout {
	l := new(layout)
	for _, own := range spec.Leaves() {
		l.leaves = append(l.leaves, leaf{Leaf: own})
	}
	l.schema = parquet.NewSchema("schema", l.group(spec.Features, 0, leaf{}))
	return l
}

// group describes features whose leaves begin at a number. Above has the path and the optionals so far.
func (l *layout) group(features []schema.Feature, first int, above leaf) parquet.Node {
	var g group
	for i := range features {
		f := &features[i]
		own := span{first, first + len(schema.LeavesOf(*f)), above.level}
		g.add(f.Name, l.feature(f, own, above))
		first = own.end
	}
	return g
}

func (l *layout) feature(f *schema.Feature, own span, at leaf) (node parquet.Node) {
	at.path = append(slices.Clone(at.path), f.Name)
	at.level++
	for range f.Dims() {
		at.path, at.levels = append(at.path, "list", "element"), append(slices.Clone(at.levels), at.level)
		at.level += 2
	}
	if f.Optional {
		at.optionals = append(slices.Clone(at.optionals), own)
	}
	if f.IsGroup() {
		node = l.group(f.Features, own.first, at)
	} else {
		node = l.leaves[own.first].place(at)
	}
	for range f.Dims() {
		node = parquet.List(parquet.Optional(node))
	}
	return parquet.Optional(node)
}

func (l *leaf) place(at leaf) parquet.Node {
	l.path, l.optionals = at.path, at.optionals
	l.levels = append(slices.Clone(at.levels), at.level)
	value := parquet.Encoded(nodeOf(l.DType), &parquet.Plain)
	if !isImage(l.Feature) {
		return value
	}
	l.path, l.pathOfName = append(slices.Clone(at.path), "bytes"), append(slices.Clone(at.path), "path")
	l.levels[len(at.levels)]++
	var image group
	image.add("bytes", parquet.Optional(value))
	image.add("path", parquet.Optional(parquet.Encoded(parquet.String(), &parquet.Plain)))
	return image
}

func isImage(f *schema.Feature) bool { return f.Type == schema.Image || f.Type == schema.Mask }

func nodeOf(dtype schema.DType) parquet.Node {
	switch dtype {
	case schema.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case schema.String:
		return parquet.String()
	case schema.Bytes:
		return parquet.Leaf(parquet.ByteArrayType)
	case schema.Float16:
		return parquet.Leaf(halfType{parquet.FixedLenByteArrayType(2)})
	case schema.BFloat16, schema.Float32: // Parquet has no bfloat16
		return parquet.Leaf(parquet.FloatType)
	case schema.Float64:
		return parquet.Leaf(parquet.DoubleType)
	}
	if dtype.IsUnsigned() {
		return parquet.Uint(dtype.Bits())
	}
	return parquet.Int(dtype.Bits())
}

type halfType struct{ parquet.Type }

func (halfType) LogicalType() *format.LogicalType {
	return &format.LogicalType{Value: new(format.Float16Type)}
}

// A group keeps its fields in the order of the spec, where the library's sorts them by name.
type group struct {
	parquet.Group
	fields []parquet.Field
}

func (g *group) add(name string, node parquet.Node) { g.fields = append(g.fields, field{node, name}) }

func (g group) Fields() []parquet.Field { return g.fields }

// GoType is asked for by the library, though no Go value is ever written.
func (group) GoType() reflect.Type { return reflect.TypeFor[struct{}]() }

type field struct {
	parquet.Node
	name string
}

func (f field) Name() string { return f.name }

func (field) Value(base reflect.Value) reflect.Value { return base }
