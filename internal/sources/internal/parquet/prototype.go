package parquet

import (
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/logical"
	"github.com/recordmill/recordmill/internal/values"
)

// Prototype resets tape and writes a made-up record with every field of the file's schema, and
// one element in each list. Only a column of Parquet's null type, which has no other value, is null.
func Prototype(file feed.File, tape *values.Tape) error {
	f, err := readFooter(file, feed.Span{}, nil)
	if err != nil {
		return err
	}
	tape.Reset()
	f.schema.writePrototype(tape, f.schema.root)
	return nil
}

func (s *schema) writePrototype(tape *values.Tape, n *node) {
	switch n.shape {
	case objectShape:
		tape.BeginObject()
		for _, member := range n.children {
			tape.Key(member.name)
			s.writePrototype(tape, member)
		}
		tape.End()
	case listShape:
		tape.BeginList()
		s.writePrototype(tape, n.children[0])
		tape.End()
	default:
		s.leaves[n.first].writeZero(tape)
	}
}

func (t *valueType) writeZero(tape *values.Tape) {
	switch t.meaning {
	case asNull:
		tape.Null()
	case asBool:
		tape.Bool(false)
	case asInt:
		tape.Int(0, t.width)
	case asUint:
		tape.Uint(0, t.width)
	case asFloat:
		tape.Float(0, t.width)
	case asTime, asInt96:
		tape.Time(0, t.unit)
	case asIntDecimal, asDecimal:
		new(logical.Formatter).IntDecimal(tape, 0, t.scale)
	case asBytes:
		tape.Bytes(nil)
	case asString, asUUID:
		tape.String(nil)
	}
}
