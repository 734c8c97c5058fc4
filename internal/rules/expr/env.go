// Package expr checks and runs a spec's CEL expressions on typed batches.
//
// cel-go parses and checks an expression, and its interpreter says what the expression means. What is common is also
// compiled to loops over columns. A loop decides only the plain cases, and leaves any other row to the interpreter.
//
// A missing value is an error of a special kind, since CEL's errors already spread as SQL's null does.
package expr

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"

	"github.com/recordmill/recordmill/internal/schema"
)

// An Env knows the features that expressions can name.
type Env struct {
	cel  *cel.Env
	root *field
	// byKey has every feature and group, and variables the outermost ones by their names inside a checked expression.
	byKey, variables map[string]*field
	// last has, for each key, the field that a value fills.
	last map[string]*field
}

// A field is a feature or a group. Depth counts the lists around a value, from the record down.
type field struct {
	name, key string
	parent    *field
	children  []*field
	// leaf is nil for a group, and first and last bound the leaves at or below the field.
	leaf        *schema.Leaf
	first, last int
	// start and end are the depths outside and inside the field's own lists.
	start, end int
	isOptional bool
	// typeName is a group's. Groups of one shape share it, so that lists of them can be joined.
	typeName string
}

const maxLength = 20_000

// NewEnv takes the features as they are read. The numbers of their leaves are those of an Input's columns.
func NewEnv(features []schema.Feature) (*Env, error) {
	e := &Env{root: new(field), byKey: map[string]*field{}, last: map[string]*field{}, variables: map[string]*field{}}
	e.grow(e.root, features, (&schema.Spec{Features: features}).Leaves())
	e.nameTypes(e.root, map[string]string{})
	options := append(functions(),
		cel.OptionalTypes(), ext.Strings(), ext.Math(), ext.Lists(ext.ListsMaxRangeSize(costLimit)), ext.Regex(), ext.Bindings(),
		cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()))
	for _, f := range e.root.children {
		e.variables[f.variable()] = f
		options = append(options, cel.Variable(f.variable(), f.celType()))
	}
	base, err := cel.NewEnv(options...)
	if err == nil {
		e.cel, err = base.Extend(cel.CustomTypeProvider(&groupTypes{base.CELTypeProvider(), e}))
	}
	return e, err
}

func (e *Env) grow(group *field, features []schema.Feature, leaves []schema.Leaf) {
	group.last = group.first
	for i := range features {
		f := &features[i]
		child := &field{
			name: f.Name, key: f.Name, parent: group, first: group.last, last: group.last + 1,
			start: group.end, end: group.end + len(f.Dims()), isOptional: f.Optional || group.isOptional,
		}
		if group != e.root {
			child.key = group.key + "/" + f.Name
		}
		if f.IsGroup() {
			e.grow(child, f.Features, leaves)
		} else {
			child.leaf = &leaves[child.first]
		}
		if f.IsRemainder() {
			group.last = child.last
			continue
		}
		// The text behind some tokens has their name, and comes after them.
		e.byKey[child.key], e.last[child.key] = cmp.Or(e.byKey[child.key], child), child
		group.children, group.last = append(group.children, child), child.last
	}
}

// variable is a name that none of CEL's own can clash with, as a feature called type would.
func (f *field) variable() string { return "@feature" + strconv.Itoa(f.first) }

func (f *field) child(name string) *field {
	if i := slices.IndexFunc(f.children, func(c *field) bool { return c.name == name }); i >= 0 {
		return f.children[i]
	}
	return nil
}

func (e *Env) keys() []string { return slices.Sorted(maps.Keys(e.byKey)) }

const groupPrefix = "group "

// nameTypes names the types of the groups inside one, each after the first group of its shape.
func (e *Env) nameTypes(outer *field, byShape map[string]string) {
	for _, group := range outer.children {
		if group.leaf != nil {
			continue
		}
		e.nameTypes(group, byShape)
		var members []string
		for _, member := range group.children {
			members = append(members, strconv.Quote(member.name)+strconv.Quote(member.celType().String()))
		}
		shape := strings.Join(slices.Sorted(slices.Values(members)), "")
		group.typeName = cmp.Or(byShape[shape], groupPrefix+group.key)
		if e.byKey[group.key] == group {
			byShape[shape] = group.typeName
		}
	}
}

func (f *field) celType() *types.Type {
	t := types.NewObjectType(f.typeName)
	if f.leaf != nil {
		t = valueType(f.leaf)
	}
	for range f.end - f.start {
		t = types.NewListType(t)
	}
	return t
}

func valueType(leaf *schema.Leaf) *types.Type {
	switch dtype := leaf.DType; {
	case leaf.Feature.Type == schema.Timestamp:
		return types.TimestampType
	case dtype == schema.String, leaf.Feature.Names != nil:
		return types.StringType
	case dtype == schema.Bytes:
		return types.BytesType
	case dtype == schema.Bool:
		return types.BoolType
	case dtype == schema.Uint64:
		return types.UintType
	case dtype.IsFloat():
		return types.DoubleType
	}
	return types.IntType
}

// groupTypes tells the checker of the groups' fields. When an expression runs, a group is a map.
type groupTypes struct {
	types.Provider
	env *Env
}

func (e *Env) groupOf(typeName string) *field {
	if key, ok := strings.CutPrefix(typeName, groupPrefix); ok {
		return e.byKey[key]
	}
	return nil
}

func (g *groupTypes) FindStructType(name string) (*types.Type, bool) {
	if g.env.groupOf(name) == nil {
		return g.Provider.FindStructType(name)
	}
	return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
}

func (g *groupTypes) FindStructFieldType(name, member string) (*types.FieldType, bool) {
	group := g.env.groupOf(name)
	if group == nil {
		return g.Provider.FindStructFieldType(name, member)
	}
	if f := group.child(member); f != nil {
		return &types.FieldType{Type: f.celType()}, true
	}
	return nil, false
}
