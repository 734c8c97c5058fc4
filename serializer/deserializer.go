package serializer

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfexample"
)

// A Deserializer restores records from their Examples: shapes, ragged rows, bools,
// uint64 and lists of objects. It is not safe for concurrent use.
//
// Where two or more dimensions of a value were neither stated nor stored, its values come as one flat list.
type Deserializer struct {
	root            *node
	cursors         map[*leaf]*cursor
	keys            map[string]bool
	sequenceExample bool
	// input is set where the Examples are a build's input. Then keys go by the
	// features' input names, and it is for that build to judge the values.
	input *Serializer

	parser  tfexample.Parser
	tape    values.Tape
	printer values.Printer
}

// NewDeserializer compiles a spec for reading the records that it makes.
func NewDeserializer(spec *specs.Spec) (*Deserializer, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	d := &Deserializer{root: newTree(spec), sequenceExample: spec.Output.SequenceExample}
	d.addCursors(d.root.leaves)
	return d, nil
}

func newInputDeserializer(s *Serializer) *Deserializer {
	d := &Deserializer{root: s.root, input: s}
	d.addCursors(s.leaves)
	return d
}

func (d *Deserializer) addCursors(leaves []*leaf) {
	d.cursors, d.keys = map[*leaf]*cursor{}, map[string]bool{}
	for _, l := range leaves {
		stored := l.Leaf
		if d.input != nil {
			stored.Key = l.inputName()
		}
		c := &cursor{leaf: l, lenient: d.input != nil, keys: stored.Keys(false), listKeys: stored.Keys(true), plainKey: stored.Key}
		d.cursors[l], d.keys[stored.Key] = c, true
		for _, keys := range slices.Concat(c.keys, c.listKeys) {
			for _, key := range append(keys.RowLengths, keys.Values) {
				d.keys[key] = true
			}
		}
	}
}

// AppendJSON appends the record as one line of JSON, without a line end. Bytes
// that are not text are written as {"b64": "..."}, and class labels by name.
// An Example that does not fit the spec gives an [*Error].
func (d *Deserializer) AppendJSON(dst, example []byte) ([]byte, error) {
	tape, err := d.spell(example)
	if err != nil {
		return dst, err
	}
	return d.printer.Append(dst, tape), nil
}

// Record returns the record as Go values: map[string]any, []any, bool, int64,
// uint64 (for that dtype), float32, float64 (where encoded), string, []byte and json.RawMessage.
func (d *Deserializer) Record(example []byte) (map[string]any, error) {
	tape, err := d.spell(example)
	if err != nil {
		return nil, err
	}
	return goValue(tape).(map[string]any), nil
}

// Check is AppendJSON without the result, and also refuses keys that the spec does not have.
func (d *Deserializer) Check(example []byte) error {
	if _, err := d.spell(example); err != nil {
		return err
	}
	if key := d.strayKey(); key != nil {
		return &Error{Kind: kindField, Cause: "the spec has no feature for the key " + display.Quote(key)}
	}
	return nil
}

func (d *Deserializer) strayKey() (stray []byte) {
	for i := range d.parser.Len() + d.parser.NumLists() {
		var key []byte
		if i < d.parser.Len() {
			key, _ = d.parser.At(i)
		} else {
			key, _ = d.parser.ListAt(i - d.parser.Len())
		}
		if !d.keys[string(key)] {
			if stray = key; d.input != nil {
				d.input.noteUnused(key)
			}
		}
	}
	return stray
}

// spell returns the record as tokens, which are valid until the next call.
func (d *Deserializer) spell(example []byte) (*values.Tape, error) {
	parse := d.parser.Parse
	if d.sequenceExample || d.input != nil {
		// An Example's features are a SequenceExample's context, byte for byte.
		parse = d.parser.ParseSequence
	}
	if err := parse(example); err != nil {
		return nil, &Error{Kind: kindSyntax, Cause: err.Error()}
	}
	d.tape.Reset()
	fault := d.load(d.root)
	if fault == nil && d.input != nil {
		if key := d.strayKey(); key != nil {
			fault = d.input.unknownField(key, d.root.fields)
		}
	}
	if fault == nil {
		fault = d.object(d.root, 0)
	}
	if fault != nil {
		return nil, fault
	}
	return &d.tape, nil
}

// load decodes the values and lengths of every leaf at or below n.
func (d *Deserializer) load(n *node) *Error {
	if n.leaf != nil {
		return d.cursors[n.leaf].load(&d.parser)
	}
	for _, child := range n.children {
		if fault := d.load(child); fault != nil {
			return fault
		}
	}
	return nil
}

func (d *Deserializer) isPresent(n *node) bool {
	return slices.ContainsFunc(n.leaves, func(l *leaf) bool { return d.cursors[l].present })
}

// object writes a group's members. Depth is less than the group's end where they are to be lists.
func (d *Deserializer) object(group *node, depth int) *Error {
	d.tape.BeginObject()
	for _, n := range group.children {
		if !d.isPresent(n) && (d.input != nil || n.feature.Optional) {
			continue
		}
		if d.input == nil || n.feature.From == nil {
			d.tape.Key(n.feature.Name)
		} else {
			d.tape.Key(strings.Join(n.feature.From, "/"))
		}
		if fault := d.restore(n, depth); fault != nil {
			return fault
		}
	}
	d.tape.End()
	return nil
}

func (d *Deserializer) restore(n *node, depth int) *Error {
	if n.leaf != nil {
		return d.cursors[n.leaf].restore(&d.tape, depth)
	}
	if depth == n.end || depth < n.start {
		return d.object(n, depth)
	}
	length, fault := d.groupLength(n, depth)
	if fault != nil {
		return fault
	}
	if length == specs.Unknown {
		return d.object(n, depth)
	}
	d.tape.BeginList()
	for range length {
		if fault := d.restore(n, depth+1); fault != nil {
			return fault
		}
	}
	d.tape.End()
	return nil
}

// groupLength returns the length of a group's next list, on which its leaves must
// agree, or Unknown if none of them shows it.
func (d *Deserializer) groupLength(n *node, depth int) (int, *Error) {
	length := specs.Unknown
	for _, l := range n.leaves {
		c := d.cursors[l]
		if !c.present && d.input == nil {
			return 0, c.absent()
		}
		if !c.present || depth >= len(c.levels) {
			continue
		}
		own := c.nextLength(depth)
		if length != specs.Unknown && own != length {
			return 0, n.fault(kindShape, "its features have lists of %d and of %d values", length, own)
		}
		length = own
	}
	for _, l := range n.leaves {
		if c := d.cursors[l]; c.present && depth >= len(c.levels) && length != specs.Unknown {
			if fault := c.learnLength(length); fault != nil {
				return 0, fault
			}
		}
	}
	return length, nil
}
