package serializer

import (
	"context"
	"strings"

	"github.com/recordmill/recordmill/internal/conversion"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

func init() {
	conversion.NewConverter = func(spec *specs.Spec) (conversion.Converter, error) {
		c, err := newConverter(spec)
		if err != nil {
			return nil, err
		}
		return c, nil
	}
	conversion.NewRestorer = func(spec *specs.Spec) (conversion.Restorer, error) {
		d, err := NewDeserializer(spec)
		return d.spell, err
	}
}

// A converter implements conversion.Converter, which has the comments for its methods.
type converter struct {
	*Serializer
	examples *Deserializer
	columns  columns
	tapes    flatTapes
	counts   counts
}

func newConverter(spec *specs.Spec) (*converter, error) {
	s, err := New(spec)
	if err != nil {
		return nil, err
	}
	return &converter{Serializer: s}, nil
}

// fileContext is what the file that a record comes from adds to it.
type fileContext struct {
	ctx   context.Context
	dir   string
	limit int64
	// cells describes the file's cells, if it has any.
	cells      *values.Table
	pathFields []pathField
	tape       values.Tape
	// skipPaths is set while defaults are checked, when there is no folder to read from.
	skipPaths bool
	// failure is an error of storage met while reading a file that a record names.
	failure error
}

type pathField struct {
	binding *binding
	value   []byte
}

var plainCells = &values.Table{Point: '.'}

func (f *fileContext) table() *values.Table {
	if f.cells == nil {
		return plainCells
	}
	return f.cells
}

func (c *converter) SetFile(ctx context.Context, dir string, fields map[string]string, limit int64) {
	f := &c.file
	c.tapes.isNested = false
	f.ctx, f.dir, f.limit, f.cells, f.failure, f.pathFields = ctx, dir, limit, nil, nil, f.pathFields[:0]
	for name, value := range fields {
		if b := c.root.fields.bindings[name]; b != nil {
			f.pathFields = append(f.pathFields, pathField{b, []byte(value)})
		}
	}
}

func (c *converter) Failure() error { return c.file.failure }

// readPathFields fills what the record itself did not give.
func (s *Serializer) readPathFields() *Error {
	for _, field := range s.file.pathFields {
		for _, n := range field.binding.nodes {
			if n.filled == s.instance || n.touched == s.instance {
				continue
			}
			if fault := s.member(s.cellTape(field.value), n, 0); fault != nil {
				return fault
			}
		}
	}
	return nil
}

func (c *converter) AppendTape(dst []byte, record *values.Tape) ([]byte, error) {
	if flat, members := c.flatTape(record); flat != nil {
		if out, ok := flat.appendTokens(dst, members); ok {
			c.lastFlat = flat
			return out, nil
		}
	}
	return c.appendTape(dst, record)
}

func (c *converter) AppendExample(dst, example []byte) ([]byte, error) {
	if c.examples == nil {
		c.examples = newInputDeserializer(c.Serializer)
	}
	tape, err := c.examples.spell(example)
	if err != nil {
		return dst, err
	}
	return c.appendTape(dst, tape)
}

func (c *converter) Wants(path ...string) bool {
	return c.spec.Input.RefuseUnknownFields || c.root.fields.wants(path)
}

func (sc *scope) wants(path []string) bool {
	if len(path) == 0 {
		return true
	}
	b := sc.bindings[path[0]]
	if b == nil {
		return false
	}
	for _, n := range b.nodes {
		if n.leaf != nil || n.fields.wants(path[1:]) {
			return true
		}
	}
	for _, inner := range b.inner {
		if inner.wants(path[1:]) {
			return true
		}
	}
	return false
}

func (c *converter) OnlyField() string {
	if len(c.spec.Features) != 1 {
		return ""
	}
	return strings.Join(c.spec.Features[0].InputPath(), "/")
}
