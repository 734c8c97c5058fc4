package serializer

import (
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/jsonscan"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// walk is the state of reading one record.
//
// An instance is the record, or one element of a sequence of groups. Each feature
// is read at most once in an instance, and what was not read is settled at its end.
type walk struct {
	token values.Token
	// clock numbers instances and objects, so that nothing needs clearing between them.
	clock, instance uint64
	top             *node // the group that the instance is of
	lastKeyWins     bool
	columnar        []*node
	// lastFlat is set where the last record took the fast path for rows, and not this walk.
	lastFlat *flatRows
	// unused holds some names of fields that no feature reads, for suggestions.
	unused map[string]struct{}
}

const maxUnused = 200

func (s *Serializer) beginRecord() {
	for _, l := range s.leaves {
		l.reset()
	}
	for _, n := range s.columnar {
		n.columnar = false
	}
	s.clock++
	s.instance, s.top, s.columnar = s.clock, s.root, s.columnar[:0]
	s.root.touched, s.lastFlat = s.instance, nil
}

func (s *Serializer) readRecord(r values.Reader) *Error {
	s.beginRecord()
	mark := r.Mark()
	if r.Next(&s.token); s.token.Kind != values.Object {
		return s.root.wrongType("an object for the record", s.token.Kind).quoting(r, mark)
	}
	if fault := s.object(r, s.root.fields, 0); fault != nil {
		return fault
	}
	return s.endRecord()
}

func (s *Serializer) endRecord() *Error {
	fault := s.readPathFields()
	if fault == nil {
		fault = s.settle(s.root, 0)
	}
	for i := 0; fault == nil && i < len(s.columnar); i++ {
		fault = s.columnar[i].checkColumns()
	}
	for i := 0; fault == nil && i < len(s.afterRecord); i++ {
		fault = s.afterRecord[i].storeBoxes()
	}
	return fault
}

// object reads the members of an object just opened.
func (s *Serializer) object(r values.Reader, fields *scope, depth int) *Error {
	if s.lastKeyWins {
		findLastKeys(r, fields)
	}
	s.clock++
	object, place := s.clock, &fields.first
	for i := 0; ; i++ {
		key, more := r.Member(i)
		if !more {
			return nil
		}
		switch b := fields.find(key, place); {
		case b == nil:
			if fault := s.unknownField(key, fields); fault != nil {
				return fault
			}
			r.Skip()
		case s.lastKeyWins && b.last != i:
			r.Skip()
		case b.object == object:
			return &Error{Kind: kindField, Cause: "the key " + display.Quote(key) + " is given twice"}
		default:
			b.object, place = object, &b.next
			if fault := s.field(r, b, depth); fault != nil {
				return fault
			}
		}
	}
}

func findLastKeys(r values.Reader, fields *scope) {
	mark := r.Mark()
	for i := 0; ; i++ {
		key, more := r.Member(i)
		if !more {
			break
		}
		if b := fields.bindings[string(key)]; b != nil {
			b.last = i
		}
		r.Skip()
	}
	r.Rewind(mark)
}

func (s *Serializer) unknownField(key []byte, fields *scope) *Error {
	if s.spec.Input.RefuseUnknownFields {
		advice := display.Suggest(string(key), slices.Collect(maps.Keys(fields.bindings)))
		return &Error{Kind: kindField, Cause: "no feature reads the field " + display.Quote(key) + " (input.unknown_fields is error)" + advice}
	}
	s.noteUnused(key)
	return nil
}

func (s *Serializer) noteUnused(name []byte) {
	if len(s.unused) >= maxUnused || len(name) > display.ExcerptLimit {
		return
	}
	if _, known := s.unused[string(name)]; !known {
		if s.unused == nil {
			s.unused = map[string]struct{}{}
		}
		s.unused[string(name)] = struct{}{}
	}
}

// field reads one value once for each of its readers.
func (s *Serializer) field(r values.Reader, b *binding, depth int) *Error {
	if len(b.nodes) == 1 && b.inner == nil {
		return s.member(r, b.nodes[0], depth)
	}
	mark := r.Mark()
	for i, n := range b.nodes {
		if i > 0 {
			r.Rewind(mark)
		}
		if fault := s.member(r, n, depth); fault != nil {
			return fault
		}
	}
	for _, inner := range b.inner {
		r.Rewind(mark)
		if fault := s.reachInto(r, inner, depth); fault != nil {
			return fault
		}
	}
	return nil
}

// reachInto reads an object that is only a step on the path of some features.
func (s *Serializer) reachInto(r values.Reader, fields *scope, depth int) *Error {
	mark := r.Mark()
	switch r.Next(&s.token); {
	case s.token.Kind == values.Object:
		return s.object(r, fields, depth)
	case s.token.Kind == values.Null, s.token.Kind == values.Cell && s.isMissingCell(s.token.Text, false):
		return nil
	case s.token.Kind == values.Cell:
		return s.inText(s.root, func(text *jsonscan.Scanner) *Error { return s.reachInto(text, fields, depth) })
	}
	kind := s.token.Kind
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
func (s *Serializer) member(r values.Reader, n *node, depth int) *Error {
	mark := r.Mark()
	r.Next(&s.token)
	switch kind := s.token.Kind; {
	case kind == values.Null:
		n.null = s.instance
		return nil
	case kind == values.Cell && s.isMissingCell(s.token.Text, n.isText()):
		if len(s.token.Text) == 0 {
			n.blank = s.instance
		}
		return nil
	case kind == values.Cell && n.cellIsJSON(s.token.Text, depth):
		return s.inText(n, func(text *jsonscan.Scanner) *Error { return s.member(text, n, depth) })
	case kind == values.Object && n.leaf == nil:
		if fault := s.touch(n); fault != nil {
			return fault
		}
		return s.object(r, n.fields, depth)
	case n.filled == s.instance || n.touched == s.instance:
		return n.givenTwice()
	}
	if fault := s.value(r, n, depth, mark); fault != nil {
		return fault
	}
	if n.filled, n.seen = s.instance, true; n == s.top {
		return nil
	}
	return s.touch(n.parent)
}

func (n *node) givenTwice() *Error {
	return n.fault(kindField, "the record gives it twice, under different keys")
}

// touch notes that a group, and those around it, have something in this instance.
func (s *Serializer) touch(n *node) *Error {
	for ; n.touched != s.instance; n = n.parent {
		if n.filled == s.instance {
			return n.givenTwice()
		}
		if n.touched, n.seen = s.instance, true; n == s.top {
			break
		}
	}
	return nil
}

// inText reads the JSON in the current token's text.
func (s *Serializer) inText(n *node, read func(*jsonscan.Scanner) *Error) *Error {
	text, careful := s.token.Text, s.lastKeyWins
	s.innerText.Reset(text)
	s.lastKeyWins = careful || n.leaf == nil
	fault := read(&s.innerText)
	s.lastKeyWins = careful
	if fault != nil || s.innerText.End() != nil {
		if err := s.innerText.Check(text); err != nil {
			fault = syntaxError(err, text)
			fault.Feature, fault.Cause = n.key, "the cell must hold JSON: "+fault.Cause
		}
	}
	return fault
}

// value reads what the current token begins: one of a leaf's values, or a list.
func (s *Serializer) value(r values.Reader, n *node, depth, mark int) (fault *Error) {
	l := n.leaf
	isTensor := l != nil && l.encoder != nil && depth == l.SequenceRank
	if isTensor {
		l.beginTensor()
	}
	switch kind := s.token.Kind; {
	case l != nil && depth == n.end:
		if fault = s.scalar(r, l, mark); fault != nil {
			fault = fault.quoting(r, mark)
		}
	case kind == values.List && depth < n.end:
		fault = s.list(r, n, depth, mark)
	case kind == values.Bytes && l != nil && l.DType == specs.Uint8 && depth == n.end-1:
		fault = s.byteList(l, depth)
	case depth < n.end:
		fault = n.wrongType("a list", kind).quoting(r, mark)
	default:
		fault = n.wrongType("an object", kind).quoting(r, mark)
	}
	if isTensor && fault == nil {
		l.endTensor()
	}
	return fault
}

// list reads the elements of a list just opened.
func (s *Serializer) list(r values.Reader, n *node, depth, mark int) *Error {
	count := 0
	if n.leaf != nil {
		count = n.leaf.numbers(r, depth)
	}
	for ; r.Element(count); count++ {
		if fault := s.element(r, n, depth+1); fault != nil {
			return fault.at(count)
		}
	}
	if fault := n.closeList(depth, count); fault != nil {
		return fault.quoting(r, mark)
	}
	return nil
}

func (s *Serializer) element(r values.Reader, n *node, depth int) *Error {
	if n.leaf != nil {
		mark := r.Mark()
		if r.Next(&s.token); s.token.Kind == values.Null {
			return s.replace(n, depth, true)
		}
		return s.value(r, n, depth, mark)
	}
	outer, top := s.instance, s.top
	s.clock++
	s.instance, s.top = s.clock, n
	fault := s.member(r, n, depth)
	if fault == nil {
		fault = s.settle(n, depth)
	}
	s.instance, s.top = outer, top
	return fault
}

// closeList checks and notes the length of a list for every leaf that it is around.
func (n *node) closeList(depth, length int) *Error {
	if want := n.dims[depth]; want != specs.Unknown && want != length {
		return n.fault(kindShape, "want %s, got %d", display.Count(want, "value"), length)
	}
	for _, l := range n.leaves {
		if fault := l.addLength(depth, length); fault != nil {
			return fault
		}
	}
	return nil
}
