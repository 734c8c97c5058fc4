package jinja

import (
	"bytes"
	"strings"
)

// An output has the text so far. Beyond that, like a stack, it has every text that is being put together.
type output struct {
	bytes []byte
	marks []Mark
	// open counts the texts that are begun, and written is where the first of them starts.
	open, written int

	generations  []Generation
	isGenerating bool
	// captured has the generation blocks that ran within a macro or the like.
	captured []capturedGeneration
}

type capturedGeneration struct {
	start, line int
	text        []byte
}

func (o *output) reset() {
	*o = output{bytes: o.bytes[:0], marks: o.marks[:0], generations: o.generations[:0]}
}

func (m *Machine) writeFrom(s string, origin Origin) {
	if s == "" {
		return
	}
	m.reserve(len(s) + markBytes)
	if origin.Turn == 0 {
		origin.Turn = m.turn
	}
	o := &m.out
	o.bytes = append(o.bytes, s...)
	if last := len(o.marks) - 1; last >= 0 && o.marks[last].Origin == origin {
		o.marks[last].End = len(o.bytes)
		return
	}
	o.marks = append(o.marks, Mark{len(o.bytes), origin})
}

func (m *Machine) writeLiteral(s string) { m.writeFrom(s, Origin{}) }

func (m *Machine) write(t *Text) {
	if t.marks == nil {
		m.writeFrom(t.s, t.origin)
		return
	}
	m.writePart(t, 0, len(t.s))
}

func (m *Machine) writePart(t *Text, start, end int) {
	for piece, origin := range t.pieces(start, end) {
		m.writeFrom(piece, origin)
	}
}

func (m *Machine) writeTimes(s string, times int) {
	if times > 0 {
		m.reserveTimes(times, len(s))
		m.writeLiteral(strings.Repeat(s, times))
	}
}

// begin starts a text, which gets all that is written until end is called with the result.
func (m *Machine) begin() (start int) {
	if m.out.open == 0 {
		m.out.written = len(m.out.bytes)
	}
	m.out.open++
	return len(m.out.bytes)
}

func (m *Machine) end(start int) *Text {
	o := &m.out
	o.open--
	if start == len(o.bytes) {
		return emptyText
	}
	first := len(o.marks) - 1
	for first > 0 && o.marks[first-1].End > start {
		first--
	}
	m.reserve(valueBytes)
	t := m.NewText(o.bytes[start:])
	m.setMarks(t, o.marks[first:], start)
	o.bytes = o.bytes[:start]
	if start > 0 && (first == 0 || o.marks[first-1].End < start) {
		o.marks[first].End = start
		first++
	}
	o.marks = o.marks[:first]
	return t
}

// leastToGrow is the length from which a sum leaves room for the next, so that adding to a text or a list in a loop is linear.
const leastToGrow = 512

// join adds texts, and takes no heed of their safety.
func (m *Machine) join(texts []Value) *Text {
	head := texts[0].(*Text)
	start := m.begin()
	if len(head.s) < leastToGrow {
		m.write(head)
		head = nil
	}
	for _, text := range texts[1:] {
		m.write(text.(*Text))
	}
	tail := m.end(start)
	if head == nil {
		return tail
	}
	return m.extend(head, tail)
}

func (m *Machine) extend(head, tail *Text) *Text {
	room, marks := head.room, head.marks
	if room != nil {
		head.room = nil
	} else {
		m.reserve(len(head.s) + len(marks)*markBytes)
		room, marks = []byte(head.s), nil
		end := 0
		for piece, origin := range head.pieces(0, len(head.s)) {
			end += len(piece)
			if origin.Turn == 0 {
				origin.Turn = m.turn
			}
			marks = append(marks, Mark{end, origin})
		}
	}
	for piece, origin := range tail.pieces(0, len(tail.s)) {
		if piece != "" {
			room = append(room, piece...)
			marks = append(marks, Mark{len(room), origin})
		}
	}
	m.reserve(valueBytes)
	return m.texts.put(Text{s: view(room), marks: marks, room: room})
}

// A generationBlock marks its text as the assistant's.
type generationBlock struct {
	scope *scope
	body  block
}

func (g *generationBlock) run(m *Machine) flow {
	o := &m.out
	start, line, isNested := len(o.bytes), m.line, o.isGenerating
	o.isGenerating = true
	m.enterScope(g.scope)
	g.body.run(m)
	o.isGenerating = isNested
	text := o.bytes[start:]
	if isNested || len(text) == 0 {
		return onward
	}
	if o.open > 0 {
		// transformers takes the block to start where the finished output ends.
		start = o.written
		o.captured = append(o.captured, capturedGeneration{start, line, bytes.Clone(text)})
	}
	m.reserve(valueBytes)
	o.generations = append(o.generations, Generation{start, start + len(text), m.turn})
	return onward
}

func (m *Machine) checkGenerations() {
	for _, g := range m.out.captured {
		if !bytes.HasPrefix(m.out.bytes[g.start:], g.text) {
			m.line = g.line
			fail("transformers would mark other text than that of this generation block; move it out of the macro or the set block")
		}
	}
}
