package avro

import (
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/logical"
	"github.com/recordmill/recordmill/internal/values"
)

// maxPrototypeValues stops a schema whose named types double its size at every level.
const maxPrototypeValues = 1 << 18

// Prototype resets tape and writes a made-up record with every field of the file's schema, and
// one element in each list. A union takes its first branch that is not null. A record that would
// contain itself has a null there instead.
func Prototype(file feed.File, tape *values.Tape) error {
	r, err := openFile(file, feed.Options{})
	if err != nil {
		return err
	}
	if err := r.Close(); err != nil {
		return err
	}
	tape.Reset()
	p := prototype{tape: tape}
	p.write(r.root)
	if p.count > maxPrototypeValues {
		return fmt.Errorf("the schema expands to more than %d fields", maxPrototypeValues)
	}
	return nil
}

type prototype struct {
	tape *values.Tape
	// open is the records being written, from the outermost.
	open  []*node
	count int
}

func (p *prototype) write(n *node) {
	p.count++
	if p.count > maxPrototypeValues || slices.Contains(p.open, n) || len(p.open) > maxDepth {
		p.tape.Null()
		return
	}
	switch n.kind {
	case unionKind:
		i := slices.IndexFunc(n.branches, func(b *node) bool { return b.kind != nullKind && !slices.Contains(p.open, b) })
		if i < 0 {
			p.tape.Null()
		} else {
			p.write(n.branches[i])
		}
	case recordKind:
		p.open = append(p.open, n)
		p.writeObject(n.fields...)
		p.open = p.open[:len(p.open)-1]
	case arrayKind:
		p.tape.BeginList()
		p.write(n.element)
		p.tape.End()
	case mapKind:
		key := primitives["string"]
		p.tape.BeginList()
		p.writeObject(field{name: "key", node: &key}, field{name: "value", node: n.element})
		p.tape.End()
	default:
		writeZero(p.tape, n)
	}
}

func (p *prototype) writeObject(fields ...field) {
	p.tape.BeginObject()
	for _, f := range fields {
		p.tape.Key(f.name)
		p.write(f.node)
	}
	p.tape.End()
}

func writeZero(tape *values.Tape, n *node) {
	switch {
	case n.kind == nullKind:
		tape.Null()
	case n.kind == boolKind:
		tape.Bool(false)
	case n.unit != 0:
		tape.Time(0, n.unit)
	case n.kind == intKind:
		tape.Int(0, n.width)
	case n.kind == floatKind:
		tape.Float(0, n.width)
	case n.meaning == asDecimal:
		new(logical.Formatter).IntDecimal(tape, 0, n.scale)
	case n.meaning == asBigDecimal:
		// Each value has its own scale, so any may have a fraction.
		new(logical.Formatter).IntDecimal(tape, 0, 1)
	case n.kind == enumKind, n.meaning == asString, n.meaning == asUUID:
		tape.String(nil)
	default:
		tape.Bytes(nil)
	}
}
