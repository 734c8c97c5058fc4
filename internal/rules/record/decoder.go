package record

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A Decoder restores records from their Examples. It is not safe for concurrent use.
type Decoder struct {
	*Program
	// IgnoresOthers accepts a record with keys that the spec does not have.
	IgnoresOthers bool

	cursors []cursor
	keys    storedKeys
	// input is set where the Examples are a build's input. Then keys go by the
	// features' input names, and it is for that build to judge the values.
	input *Converter
	// own holds the record that Decode has taken.
	own *Converter

	tape values.Tape
	json jsonOutput
}

// NewDecoder returns one goroutine's means to read the records that the program makes.
func (p *Program) NewDecoder() *Decoder { return p.newDecoder(nil) }

func (p *Program) newDecoder(input *Converter) *Decoder {
	d := &Decoder{Program: p, input: input, cursors: make([]cursor, len(p.leaves)), keys: storedKeys{slots: map[string]*slot{}}}
	for i, l := range p.leaves {
		stored := l.Leaf
		if input != nil {
			stored.Key = l.inputName()
		}
		d.cursors[i] = newCursor(l, stored, &d.keys, input != nil)
	}
	return d
}

// AppendJSON appends the record as one line of JSON, without a line end.
func (d *Decoder) AppendJSON(dst, example []byte) ([]byte, error) {
	d.json.reset(dst)
	if err := d.write(&d.json, example); err != nil {
		return dst, err
	}
	return d.json.text, nil
}

// ShowAsText makes the decoder restore each innermost list of a feature's integers as the text that the function gives.
// In place of its loss mask it then restores the stretches of that text which the mask covers.
func (d *Decoder) ShowAsText(key string, toText func(ids []int64) []byte) {
	i := slices.IndexFunc(d.cursors, func(c cursor) bool { return c.Key == key })
	if i < 0 {
		return
	}
	d.cursors[i].toText = toText
	if mask := slices.IndexFunc(d.cursors, func(c cursor) bool { return c.Key == key+schema.LossMaskSuffix }); mask >= 0 {
		d.cursors[mask].maskOf = &d.cursors[i]
	}
}

// Record returns the record as Go values.
func (d *Decoder) Record(example []byte) (map[string]any, error) {
	d.tape.Reset()
	if err := d.write(&d.tape, example); err != nil {
		return nil, err
	}
	return goValue(&d.tape).(map[string]any), nil
}

func (d *Decoder) write(out output, example []byte) error {
	fault := d.parse(example)
	if fault == nil {
		fault = d.restoreRecord(out)
	}
	if fault != nil {
		return fault
	}
	return nil
}

// Check is AppendJSON without the result, and also refuses keys that the spec does not have.
func (d *Decoder) Check(example []byte) error {
	if d.own == nil || d.own.Batch.Len >= 64 || d.own.Held > batch.MostHeld {
		d.Reset()
	}
	return d.Add(example)
}

// Decode is Check, and returns the record as a batch that is valid until the next call.
func (d *Decoder) Decode(example []byte) (*batch.Batch, error) {
	d.Reset()
	return d.own.Batch, d.Add(example)
}

// Batch returns the records that were added since Reset.
func (d *Decoder) Batch() *batch.Batch { return d.own.Batch }

// Reset empties the batch.
func (d *Decoder) Reset() {
	if d.own == nil {
		d.own = d.NewConverter()
	}
	d.own.Reset()
}

// Add is Check, and adds the record to the batch.
func (d *Decoder) Add(example []byte) error {
	fault := d.parse(example)
	if fault == nil && !d.fillRecord(d.own.columns) {
		// Restoring the record words its fault.
		d.json.reset(nil)
		fault = d.restoreRecord(&d.json)
		if fault == nil {
			fault = &Error{Kind: kindShape, Cause: "the lists of a group's features differ in length"}
		}
	}
	if fault == nil && len(d.keys.strays) > 0 && !d.IgnoresOthers {
		fault = &Error{Kind: kindField, Cause: "the spec has no feature for the key " + display.Quote(d.keys.lastStray())}
	}
	return d.own.finish(fault)
}

// load decodes the values and lengths of every leaf at or below n.
func (d *Decoder) load(n *node) *Error {
	for i := n.first; i < n.last; i++ {
		if fault := d.cursors[i].load(&d.keys); fault != nil {
			return fault
		}
	}
	return nil
}

func (d *Decoder) restoreRecord(out output) *Error {
	if fault := d.load(d.root); fault != nil {
		return fault
	}
	return d.object(out, d.root, 0)
}

// fillRecord is load and fill for the whole record.
func (d *Decoder) fillRecord(columns []column) bool {
	for _, n := range d.root.children {
		if c := &d.cursors[n.first]; n.leaf != nil && c.holdsScalar(&d.keys) && c.fillScalar(&columns[n.first]) {
			continue
		}
		if d.load(n) != nil || !d.fill(n, columns) {
			return false
		}
	}
	return true
}

// parse finds the record's keys.
func (d *Decoder) parse(example []byte) *Error {
	// An Example's features are a SequenceExample's context, byte for byte.
	if err := d.keys.parse(example, d.spec.Output.SequenceExample || d.input != nil); err != nil {
		return &Error{Kind: kindSyntax, Cause: err.Error()}
	}
	if d.input == nil || len(d.keys.strays) == 0 {
		return nil
	}
	for _, key := range d.keys.strays {
		d.input.noteUnused(key)
	}
	return d.input.unknownField(d.keys.lastStray(), d.root.fields)
}

func (d *Decoder) isPresent(n *node) bool {
	for i := n.first; i < n.last; i++ {
		if d.cursors[i].present {
			return true
		}
	}
	return false
}

// object writes a group's members. Depth is less than the group's end where they are to be lists.
func (d *Decoder) object(out output, group *node, depth int) *Error {
	out.BeginObject()
	for _, n := range group.children {
		if !d.isPresent(n) && (d.input != nil || n.feature.Optional) {
			continue
		}
		if json, isJSON := out.(*jsonOutput); isJSON {
			json.quotedKey(n.quotedName)
		} else if d.input == nil || n.feature.From == nil {
			out.Key(n.feature.Name)
		} else {
			out.Key(strings.Join(n.feature.From, "/"))
		}
		if fault := d.restore(out, n, depth); fault != nil {
			return fault
		}
	}
	out.End()
	return nil
}

func (d *Decoder) restore(out output, n *node, depth int) *Error {
	if n.leaf != nil {
		return d.cursors[n.first].restore(out, depth)
	}
	if depth == n.end || depth < n.start {
		return d.object(out, n, depth)
	}
	length, fault := d.groupLength(n, depth)
	if fault != nil {
		return fault
	}
	if length == schema.Unknown {
		return d.object(out, n, depth)
	}
	out.BeginList()
	for range length {
		if fault := d.restore(out, n, depth+1); fault != nil {
			return fault
		}
	}
	out.End()
	return nil
}

// groupLength returns the length of a group's next list, on which its leaves must
// agree, or Unknown if none of them shows it.
func (d *Decoder) groupLength(n *node, depth int) (int, *Error) {
	length, cursors := schema.Unknown, d.cursors[n.first:n.last]
	for i := range cursors {
		c := &cursors[i]
		if !c.present && d.input == nil {
			return 0, c.absent()
		}
		if !c.present || depth >= len(c.levels) {
			continue
		}
		own := c.nextLength(depth)
		if length != schema.Unknown && own != length {
			return 0, n.fault(kindShape, "its features have lists of %d and of %d values", length, own)
		}
		length = own
	}
	for i := range cursors {
		if c := &cursors[i]; c.present && depth >= len(c.levels) && length != schema.Unknown {
			if fault := c.learnLength(length); fault != nil {
				return 0, fault
			}
		}
	}
	return length, nil
}

// fill copies the loaded values at or below n to the open record of their columns, in bulk. It reports false
// for a record that does not fit, or that is input and needs more of the rules than a check of its values.
func (d *Decoder) fill(n *node, columns []column) bool {
	switch {
	case n.leaf != nil && d.cursors[n.first].present:
		return d.cursors[n.first].fill(&columns[n.first])
	case n.feature.Optional && !d.isPresent(n):
		for i := n.first; i < n.last; i++ {
			columns[i].absent = true
		}
		return d.input == nil || n.feature.Default == "" && len(d.input.file.pathFields) == 0
	case n.leaf != nil, n.start < n.end && !d.listsAgree(n):
		return false
	}
	for _, child := range n.children {
		if !d.fill(child, columns) {
			return false
		}
	}
	return true
}

// listsAgree is groupLength for all the lists of a sequence of groups at once.
func (d *Decoder) listsAgree(n *node) bool {
	cursors := d.cursors[n.first:n.last]
	for depth := n.start; depth < n.end; depth++ {
		var lengths []int64
		isShown := false
		for i := range cursors {
			c := &cursors[i]
			if !c.present || isShown && depth < len(c.levels) && !slices.Equal(c.levels[depth], lengths) {
				return false
			}
			if depth < len(c.levels) {
				lengths, isShown = c.levels[depth], true
			}
		}
		for i := range cursors {
			if c := &cursors[i]; isShown && depth >= len(c.levels) && (depth > 0 || c.learnLength(int(lengths[0])) != nil) {
				return false
			}
		}
	}
	return true
}
