package record

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfexample"
)

// A Decoder restores records from their Examples. It is not safe for concurrent use.
type Decoder struct {
	root            *node
	cursors         []*cursor
	keys            map[string]bool
	sequenceExample bool
	// input is set where the Examples are a build's input. Then keys go by the
	// features' input names, and it is for that build to judge the values.
	input *Converter

	parser  tfexample.Parser
	tape    values.Tape
	printer values.Printer
}

// NewDecoder returns one goroutine's means to read the records that the program makes.
func (p *Program) NewDecoder() *Decoder { return p.newDecoder(nil) }

func (p *Program) newDecoder(input *Converter) *Decoder {
	d := &Decoder{root: p.root, keys: map[string]bool{}, input: input, sequenceExample: p.spec.Output.SequenceExample}
	for _, l := range p.leaves {
		stored := l.Leaf
		if input != nil {
			stored.Key = l.inputName()
		}
		c := &cursor{leaf: l, lenient: input != nil, keys: stored.Keys(false), listKeys: stored.Keys(true), plainKey: stored.Key}
		d.cursors, d.keys[stored.Key] = append(d.cursors, c), true
		for _, keys := range slices.Concat(c.keys, c.listKeys) {
			for _, key := range append(keys.RowLengths, keys.Values) {
				d.keys[key] = true
			}
		}
	}
	return d
}

// AppendJSON appends the record as one line of JSON, without a line end.
func (d *Decoder) AppendJSON(dst, example []byte) ([]byte, error) {
	tape, err := d.Tokens(example)
	if err != nil {
		return dst, err
	}
	return d.printer.Append(dst, tape), nil
}

// Record returns the record as Go values.
func (d *Decoder) Record(example []byte) (map[string]any, error) {
	tape, err := d.Tokens(example)
	if err != nil {
		return nil, err
	}
	return goValue(tape).(map[string]any), nil
}

// Check is AppendJSON without the result, and also refuses keys that the spec does not have.
func (d *Decoder) Check(example []byte) error {
	if _, err := d.Tokens(example); err != nil {
		return err
	}
	if key := d.strayKey(); key != nil {
		return &Error{Kind: kindField, Cause: "the spec has no feature for the key " + display.Quote(key)}
	}
	return nil
}

func (d *Decoder) strayKey() (stray []byte) {
	for i := range d.parser.Len() + d.parser.NumLists() {
		var key []byte
		if i < d.parser.Len() {
			key, _ = d.parser.At(i)
		} else {
			key, _ = d.parser.ListAt(i - d.parser.Len())
		}
		if !d.keys[string(key)] {
			stray = key
			if d.input != nil {
				d.input.noteUnused(key)
			}
		}
	}
	return stray
}

// Tokens returns the record as tokens, which are valid until the next call.
func (d *Decoder) Tokens(example []byte) (*values.Tape, error) {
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
func (d *Decoder) load(n *node) *Error {
	if n.leaf != nil {
		return d.cursors[n.first].load(&d.parser)
	}
	for _, child := range n.children {
		if fault := d.load(child); fault != nil {
			return fault
		}
	}
	return nil
}

func (d *Decoder) isPresent(n *node) bool {
	return slices.ContainsFunc(d.cursors[n.first:n.last], func(c *cursor) bool { return c.present })
}

// object writes a group's members. Depth is less than the group's end where they are to be lists.
func (d *Decoder) object(group *node, depth int) *Error {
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

func (d *Decoder) restore(n *node, depth int) *Error {
	if n.leaf != nil {
		return d.cursors[n.first].restore(&d.tape, depth)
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
func (d *Decoder) groupLength(n *node, depth int) (int, *Error) {
	length := specs.Unknown
	for _, c := range d.cursors[n.first:n.last] {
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
	for _, c := range d.cursors[n.first:n.last] {
		if c.present && depth >= len(c.levels) && length != specs.Unknown {
			if fault := c.learnLength(length); fault != nil {
				return 0, fault
			}
		}
	}
	return length, nil
}
