package jinja

import "github.com/recordmill/recordmill/internal/support/display"

// Limits bound one rendering.
type Limits struct {
	// Steps are statements, items of lists that are walked, and bytesPerStep bytes of text that are read.
	Steps int
	// Bytes counts all the texts, lists and objects that are made, whether or not they are kept.
	Bytes int
}

const (
	bytesPerStep = 32
	// mostDepth bounds calls within calls, and values within values.
	mostDepth = 200
)

// A Machine renders templates, and makes the values for them. It belongs to one goroutine. The zero value is ready.
type Machine struct {
	memory
	out output

	limits    Limits
	stepsLeft int
	bytesLeft int
	depth     int
	line      int

	globals []Value
	frame   *frame
	// stack holds the arguments of the calls that are under way.
	stack []Value
	// numbers has 0, 1, 2 and so on, for ranges to share.
	numbers []Value

	// turn is that of the message which the template is working on, or 0.
	turn int32
	// item is the one that the innermost loop is on.
	item Value
}

// An Output is valid until its machine's next call.
type Output struct {
	Text []byte
	// Marks divide all of Text by its origin.
	Marks       []Mark
	Generations []Generation
}

// A Generation is the text of a generation block.
type Generation struct {
	Start, End int
	Turn       int32
}

// Render takes the variables from a function, which returns nil for a name that it does not know.
func (m *Machine) Render(t *Template, variable func(name string) Value, limits Limits) (_ Output, err error) {
	m.start(limits)
	for _, name := range t.globals {
		value := variable(name)
		if value == nil {
			value = builtinGlobals[name]
		}
		m.globals = append(m.globals, value)
	}
	defer catch(&err, &m.line)
	m.frame = m.newFrame(t.root, nil)
	m.enterScope(t.root)
	t.body.run(m)
	m.checkGenerations()
	return Output{Text: m.out.bytes, Marks: m.out.marks, Generations: m.out.generations}, nil
}

func (m *Machine) start(limits Limits) {
	m.limits = limits
	m.stepsLeft, m.bytesLeft = limits.Steps, limits.Bytes
	m.depth, m.line = 0, 1
	m.turn, m.item = 0, nil
	m.globals, m.stack = m.globals[:0], m.stack[:0]
	m.out.reset()
}

func (m *Machine) spend(steps int) {
	m.stepsLeft -= steps
	if m.stepsLeft < 0 {
		m.failOnSteps()
	}
}

func (m *Machine) failOnSteps() { fail("it takes more than %s steps", display.Number(m.limits.Steps)) }

// scan pays for reading a text.
func (m *Machine) scan(text string) { m.spend(1 + len(text)/bytesPerStep) }

// reserve pays for memory, before it is taken.
func (m *Machine) reserve(bytes int) {
	m.bytesLeft -= bytes
	if m.bytesLeft < 0 {
		m.failOnBytes()
	}
}

// reserveTimes is safe from overflow.
func (m *Machine) reserveTimes(count, bytes int) {
	if bytes > 0 && count > m.bytesLeft/bytes {
		m.failOnBytes()
	}
	m.reserve(max(count, 0) * bytes)
}

func (m *Machine) failOnBytes() {
	fail("it makes more than %s of texts and lists", display.Bytes(int64(m.limits.Bytes)))
}

func (m *Machine) descend() {
	m.spend(1)
	m.depth++
	if m.depth > mostDepth {
		fail("it nests more than %d deep", mostDepth)
	}
}

func (m *Machine) ascend() { m.depth-- }
