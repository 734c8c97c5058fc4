package record

import (
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// walk is the state of reading one record.
//
// An instance is the record, or one element of a sequence of groups. Each feature
// is read at most once in an instance, and what was not read is settled at its end.
type walk struct {
	token values.Token
	// nodes is by a node's number, and fields by a binding's or a scope's.
	nodes  []nodeState
	fields []fieldState
	// clock numbers instances and objects, so that nothing needs clearing between them.
	clock, instance uint64
	top             *node // the group that the instance is of
	lastKeyWins     bool
	columnar        []*node
	// openObjects is how many were open when a record failed, and hasUnused says that it had a field that nothing reads.
	openObjects int
	hasUnused   bool
	// unused holds some names of fields that no feature reads, for suggestions.
	unused map[string]string
	// recordUnused holds those of a record that is being read again.
	recordUnused []string
	suggestion   suggestion
}

const maxUnused = 200

type nodeState struct {
	// Each stamp is the last instance in which the node was read, had one of its
	// features read, was null, or was an empty cell.
	filled, touched, null, blank uint64
	// columnar is set while a sequence of groups that came as an object of lists awaits its check.
	columnar bool
}

type fieldState struct {
	// object is the last object that had the key, and last where in it the key last stood.
	object uint64
	last   int
	// next is the binding that followed the key in that object or, for a scope, that came first.
	next *binding
}

// find returns a key's binding. Records tend to keep their order of keys, so it
// tries the one that followed the previous key last time, and notes there what it found.
func (previous *fieldState) find(key []byte, fields *scope) *binding {
	if previous.next != nil && previous.next.key == string(key) {
		return previous.next
	}
	b := fields.bindings[string(key)]
	if b != nil {
		previous.next = b
	}
	return b
}

func (c *Converter) beginRecord() {
	for _, n := range c.columnar {
		c.nodes[n.number].columnar = false
	}
	c.clock++
	c.instance, c.top, c.columnar, c.openObjects, c.hasUnused = c.clock, c.root, c.columnar[:0], 0, false
	c.nodes[c.root.number].touched, c.recordUnused = c.instance, c.recordUnused[:0]
}

func (c *Converter) readRecord(r values.Reader) *Error {
	c.beginRecord()
	mark := r.Mark()
	r.Next(&c.token)
	if c.token.Kind != values.Object {
		return c.root.wrongType("an object for the record", c.token.Kind).quoting(r, mark)
	}
	if fault := c.object(r, c.root.fields, 0); fault != nil {
		return fault
	}
	return c.endRecord()
}

func (c *Converter) endRecord() *Error {
	fault := c.readPathFields()
	if fault == nil {
		fault = c.settle(c.root, 0)
	}
	for i := 0; fault == nil && i < len(c.columnar); i++ {
		fault = c.checkEqualLists(c.columnar[i])
	}
	for i := 0; fault == nil && i < len(c.boxes); i++ {
		fault = c.storeBoxes(&c.columns[c.boxes[i].first])
	}
	if fault == nil && c.onlyImage != nil {
		c.followImage()
	}
	return fault
}

// object reads the members of an object just opened.
func (c *Converter) object(r values.Reader, fields *scope, depth int) *Error {
	if c.lastKeyWins {
		mark := r.Mark()
		c.findLastKeys(r, fields)
		r.Rewind(mark)
	}
	c.clock++
	c.openObjects++
	object, previous := c.clock, &c.fields[fields.number]
	for i := 0; ; i++ {
		key, more := r.Member(i)
		if !more {
			c.openObjects--
			return nil
		}
		switch b := previous.find(key, fields); {
		case b == nil:
			if fault := c.unknownField(key, fields); fault != nil {
				return fault
			}
			r.Skip()
		case c.lastKeyWins && c.fields[b.number].last != i:
			r.Skip()
		case c.fields[b.number].object == object:
			return &Error{Kind: kindField, Cause: "the key " + display.Quote(key) + " is given twice"}
		default:
			previous = &c.fields[b.number]
			previous.object = object
			if fault := c.field(r, b, depth); fault != nil {
				return fault
			}
		}
	}
}

// findLastKeys passes over the members of an object just opened, and notes where each key last stands.
func (c *Converter) findLastKeys(r values.Reader, fields *scope) (isAnyRepeated bool) {
	c.clock++
	previous := &c.fields[fields.number]
	for i := 0; ; i++ {
		key, more := r.Member(i)
		if !more {
			return isAnyRepeated
		}
		if b := previous.find(key, fields); b != nil {
			previous = &c.fields[b.number]
			isAnyRepeated = isAnyRepeated || previous.object == c.clock
			previous.object, previous.last = c.clock, i
		}
		r.Skip()
	}
}

func (c *Converter) unknownField(key []byte, fields *scope) *Error {
	if c.spec.Input.RefuseUnknownFields {
		advice := display.Suggest(string(key), slices.Collect(maps.Keys(fields.bindings)))
		return &Error{Kind: kindField, Cause: "no feature reads the field " + display.Quote(key) + " (input.unknown_fields is error)" + advice}
	}
	c.noteUnused(key)
	return nil
}

func (c *Converter) noteUnused(name []byte) {
	c.hasUnused = true
	if len(name) > display.ExcerptLimit {
		return
	}
	text, known := c.unused[string(name)]
	if !known && (c.lastKeyWins || len(c.unused) < maxUnused) {
		text = string(name)
	}
	if !known && len(c.unused) < maxUnused {
		if c.unused == nil {
			c.unused = map[string]string{}
		}
		c.unused[text] = text
	}
	if c.lastKeyWins && len(c.recordUnused) < maxUnused {
		c.recordUnused = append(c.recordUnused, text)
	}
}

// field reads one value once for each of its readers.
func (c *Converter) field(r values.Reader, b *binding, depth int) *Error {
	if len(b.nodes) == 1 && b.inner == nil {
		return c.member(r, b.nodes[0], depth)
	}
	mark := r.Mark()
	for i, n := range b.nodes {
		if i > 0 {
			r.Rewind(mark)
		}
		if fault := c.member(r, n, depth); fault != nil {
			return fault
		}
	}
	for _, inner := range b.inner {
		r.Rewind(mark)
		if fault := c.reachInto(r, inner, depth); fault != nil {
			return fault
		}
	}
	return nil
}

// reachInto reads an object that is only a step on the path of some features.
func (c *Converter) reachInto(r values.Reader, fields *scope, depth int) *Error {
	mark := r.Mark()
	r.Next(&c.token)
	switch {
	case c.token.Kind == values.Object:
		return c.object(r, fields, depth)
	case c.token.Kind == values.Null, c.token.Kind == values.Cell && c.isMissingCell(c.token.Text, false):
		return nil
	case c.token.Kind == values.Cell:
		return c.inText(c.root, func(text *jsonscan.Scanner) *Error { return c.reachInto(text, fields, depth) })
	}
	kind := c.token.Kind
	return fields.anyNode().wrongType("an object on the path of from", kind).quoting(r, mark)
}

// anyNode returns the first in key order of the nodes that read from an inner scope.
func (sc *scope) anyNode() *node {
	b := sc.bindings[slices.Min(slices.Collect(maps.Keys(sc.bindings)))]
	if len(b.nodes) > 0 {
		return b.nodes[0]
	}
	return b.inner[0].anyNode()
}

// member reads a node's value for the current instance.
func (c *Converter) member(r values.Reader, n *node, depth int) *Error {
	mark := r.Mark()
	r.Next(&c.token)
	switch kind := c.token.Kind; {
	case kind == values.Null:
		c.nodes[n.number].null = c.instance
		return nil
	case kind == values.Cell && c.isMissingCell(c.token.Text, n.isText()):
		if len(c.token.Text) == 0 {
			c.nodes[n.number].blank = c.instance
		}
		return nil
	case kind == values.Cell && n.cellIsJSON(c.token.Text, depth):
		return c.inText(n, func(text *jsonscan.Scanner) *Error { return c.member(text, n, depth) })
	case kind == values.Object && n.leaf == nil:
		if fault := c.touch(n); fault != nil {
			return fault
		}
		return c.object(r, n.fields, depth)
	case c.nodes[n.number].filled == c.instance || c.nodes[n.number].touched == c.instance:
		return n.givenTwice()
	}
	if fault := c.value(r, n, depth, mark); fault != nil {
		return fault
	}
	c.nodes[n.number].filled = c.instance
	if n.leaf != nil {
		c.columns[n.first].seen = true
	}
	if n == c.top {
		return nil
	}
	return c.touch(n.parent)
}

func (n *node) givenTwice() *Error {
	return n.fault(kindField, "the record gives it twice, under different keys")
}

// touch notes that a group, and those around it, have something in this instance.
func (c *Converter) touch(n *node) *Error {
	for ; c.nodes[n.number].touched != c.instance; n = n.parent {
		if c.nodes[n.number].filled == c.instance {
			return n.givenTwice()
		}
		c.nodes[n.number].touched = c.instance
		if n == c.top {
			break
		}
	}
	return nil
}

// inText reads the JSON in the current token's text.
func (c *Converter) inText(n *node, read func(*jsonscan.Scanner) *Error) *Error {
	text, careful := c.token.Text, c.lastKeyWins
	c.innerText.Reset(text)
	c.lastKeyWins = careful || n.leaf == nil
	fault := read(&c.innerText)
	c.lastKeyWins = careful
	if fault != nil || c.innerText.End() != nil {
		if err := c.innerText.Check(text); err != nil {
			fault = syntaxError(err, text)
			fault.Feature, fault.Cause = n.key, "the cell must hold JSON: "+fault.Cause
		}
	}
	return fault
}

// value reads what the current token begins: one of a leaf's values, or a list.
func (c *Converter) value(r values.Reader, n *node, depth, mark int) (fault *Error) {
	l := &c.columns[n.first]
	switch kind := c.token.Kind; {
	case n.leaf != nil && depth == n.end:
		if fault = c.scalar(r, l, mark); fault != nil {
			fault = c.quote(fault, l, r, mark)
		}
	case kind == values.List && depth < n.end:
		fault = c.list(r, n, depth, mark)
	case n.isSoundAt(depth):
		if fault = c.putSamples(r, l, depth); fault != nil {
			fault = c.quote(fault, l, r, mark)
		}
	case (kind == values.String || kind == values.Cell) && n.isSeparated(depth):
		fault = c.separated(n, depth)
	case kind == values.Bytes && n.leaf != nil && l.DType == schema.Uint8 && depth == n.end-1:
		fault = c.byteList(l, depth)
	case depth < n.end:
		fault = n.wrongType("a list", kind).quoting(r, mark)
	default:
		fault = n.wrongType("an object", kind).quoting(r, mark)
	}
	if n.leaf != nil && l.isEncoded && depth == l.SequenceRank && fault == nil {
		l.endTensor()
	}
	return fault
}

// list reads the elements of a list just opened.
func (c *Converter) list(r values.Reader, n *node, depth, mark int) *Error {
	count := 0
	if n.leaf != nil {
		count = c.numbers(r, &c.columns[n.first], depth)
	}
	for ; r.Element(count); count++ {
		if fault := c.element(r, n, depth+1); fault != nil {
			return fault.at(count)
		}
	}
	if fault := c.closeList(n, depth, count); fault != nil {
		return fault.quoting(r, mark)
	}
	return nil
}

func (c *Converter) element(r values.Reader, n *node, depth int) *Error {
	if n.leaf != nil {
		mark := r.Mark()
		r.Next(&c.token)
		if c.token.Kind == values.Null {
			return c.replace(n, depth, true)
		}
		return c.value(r, n, depth, mark)
	}
	outer, top := c.instance, c.top
	c.clock++
	c.instance, c.top = c.clock, n
	fault := c.member(r, n, depth)
	if fault == nil {
		fault = c.settle(n, depth)
	}
	c.instance, c.top = outer, top
	return fault
}

// closeList checks and notes the length of a list for every leaf that it is around.
func (c *Converter) closeList(n *node, depth, length int) *Error {
	if want := n.dims[depth]; want != schema.Unknown && want != length {
		return n.fault(kindShape, "want %s, got %d", display.Count(want, "value"), length)
	}
	for i := n.first; i < n.last; i++ {
		if fault := c.columns[i].addLength(depth, length); fault != nil {
			return fault
		}
	}
	return nil
}
