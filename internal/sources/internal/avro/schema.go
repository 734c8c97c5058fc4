package avro

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A kind is a type as it is encoded.
type kind uint8

const (
	nullKind kind = iota
	boolKind
	intKind // int and long
	floatKind
	bytesKind // bytes and string
	fixedKind
	enumKind
	recordKind
	arrayKind
	mapKind
	unionKind
)

// A meaning is how bytes become a token.
type meaning uint8

const (
	asBytes meaning = iota
	asString
	asDecimal
	asBigDecimal
	asUUID
)

// A node is a type. The nodes of a recursive schema form cycles.
type node struct {
	kind    kind
	meaning meaning
	width   uint8
	// unit is set for an integer that is a time.
	unit values.Unit
	// isEmpty is true for a type whose values take no bytes.
	isEmpty     bool
	size, scale int
	symbols     []string
	fields      []field
	// element is the type of an array's items or a map's values.
	element  *node
	branches []*node
}

type field struct {
	name      string
	node      *node
	isIgnored bool
}

var primitives = map[string]node{
	"null":    {kind: nullKind, isEmpty: true},
	"boolean": {kind: boolKind},
	"int":     {kind: intKind, width: 32},
	"long":    {kind: intKind, width: 64},
	"float":   {kind: floatKind, width: 32, size: 4},
	"double":  {kind: floatKind, width: 64, size: 8},
	"bytes":   {kind: bytesKind},
	"string":  {kind: bytesKind, meaning: asString},
}

var timeUnits = map[string]values.Unit{
	"date":             values.Days,
	"timestamp-millis": values.Milliseconds,
	"timestamp-micros": values.Microseconds,
	"timestamp-nanos":  values.Nanoseconds,
}

// compileSchema returns the type of a file's records. One that is no object is the field "value" of one.
func compileSchema(text []byte, wants func(...string) bool) (*node, error) {
	schema, err := avro.Parse(string(text), avro.WithLaxNames(nil))
	if err != nil {
		// Older writers let through defaults of the wrong type, and reading needs none.
		// Avro's rule for a logical type that is not valid is to read the type beneath it.
		var retryErr error
		if schema, retryErr = avro.Parse(withoutFlaws(text), avro.WithLaxNames(nil)); retryErr != nil {
			return nil, fmt.Errorf("the schema is not valid: %s", display.Excerpt(err.Error()))
		}
	}
	c := compiler{named: map[string]*node{}}
	root := c.compile(schema.Root(), "")
	switch {
	case c.err != nil:
		return nil, c.err
	case !root.isObject():
		return &node{kind: recordKind, isEmpty: root.isEmpty, fields: []field{{name: "value", node: root}}}, nil
	case wants == nil:
		return root, nil
	}
	// The fields are marked in a copy, so that a recursive use of the type keeps them all.
	marked := *root
	marked.fields = slices.Clone(root.fields)
	for i, f := range marked.fields {
		marked.fields[i].isIgnored = !wants(f.name)
	}
	return &marked, nil
}

// isObject reports whether n is a record, or a union of records and perhaps null.
func (n *node) isObject() bool {
	isRecord := func(n *node) bool { return n.kind == recordKind }
	isOther := func(n *node) bool { return n.kind != recordKind && n.kind != nullKind }
	return isRecord(n) || slices.ContainsFunc(n.branches, isRecord) && !slices.ContainsFunc(n.branches, isOther)
}

// withoutFlaws returns "" for text that is not JSON.
func withoutFlaws(text []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) != nil {
		return ""
	}
	dropFlaws(tree)
	text, _ = json.Marshal(tree)
	return string(text)
}

func dropFlaws(tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		delete(tree, "default")
		if tree["logicalType"] == "decimal" && !isSoundDecimal(tree) {
			delete(tree, "logicalType")
		}
		for _, child := range tree {
			dropFlaws(child)
		}
	case []any:
		for _, child := range tree {
			dropFlaws(child)
		}
	}
}

func isSoundDecimal(schema map[string]any) bool {
	text, _ := json.Marshal(schema)
	_, err := avro.Parse(string(text), avro.WithLaxNames(nil))
	return err == nil
}

type compiler struct {
	named map[string]*node
	err   error
}

func (c *compiler) compile(s *avro.SchemaNode, namespace string) *node {
	n := new(node)
	primitive, isPrimitive := primitives[s.Type]
	switch {
	case isPrimitive:
		*n = primitive
	case s.Type == "array" && s.Items != nil:
		n.kind, n.element = arrayKind, c.compile(s.Items, namespace)
	case s.Type == "map" && s.Values != nil:
		n.kind, n.element = mapKind, c.compile(s.Values, namespace)
	case s.Type == "union" && s.Branches != nil:
		n.kind = unionKind
		for i := range s.Branches {
			n.branches = append(n.branches, c.compile(&s.Branches[i], namespace))
		}
	case s.Type == "fixed" && s.Name != "":
		n.kind, n.size, n.isEmpty = fixedKind, s.Size, s.Size == 0
		c.define(s, n)
	case s.Type == "enum" && s.Name != "":
		n.kind, n.symbols = enumKind, s.Symbols
		c.define(s, n)
	case (s.Type == "record" || s.Type == "error") && s.Name != "":
		c.compileRecord(s, n)
	default:
		return c.resolve(s.Type, namespace)
	}
	if s.OkLogicalType() {
		n.annotate(s)
	}
	return n
}

func (c *compiler) compileRecord(s *avro.SchemaNode, n *node) {
	n.kind = recordKind
	namespace, isEmpty := c.define(s, n), true
	for i := range s.Fields {
		f := field{name: s.Fields[i].Name, node: c.compile(&s.Fields[i].Type, namespace)}
		n.fields, isEmpty = append(n.fields, f), isEmpty && f.node.isEmpty
	}
	n.isEmpty = isEmpty
}

// define records a named type and returns its namespace.
func (c *compiler) define(s *avro.SchemaNode, n *node) string {
	namespace, name := s.Namespace, s.Name
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	}
	c.named[namespace+"."+name] = n
	return namespace
}

func (c *compiler) resolve(name, namespace string) *node {
	candidates := []string{namespace + "." + name, "." + name}
	if strings.Contains(name, ".") {
		candidates = []string{name}
	}
	for _, fullName := range candidates {
		if n, ok := c.named[fullName]; ok {
			return n
		}
	}
	c.err = fmt.Errorf("the schema uses the type %s before defining it", display.Quote(name))
	return new(node)
}

func (n *node) annotate(s *avro.SchemaNode) {
	switch {
	case s.LogicalType == "decimal":
		n.meaning, n.scale = asDecimal, s.Scale
	case s.LogicalType == "big-decimal":
		n.meaning = asBigDecimal
	case s.LogicalType == "uuid" && n.size == 16:
		n.meaning = asUUID
	default:
		n.unit = timeUnits[strings.TrimPrefix(s.LogicalType, "local-")]
	}
}
