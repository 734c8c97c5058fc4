package oniguruma

import "unicode/utf8"

// A matcher searches one text by backtracking.
type matcher struct {
	program []instruction
	text    []byte
	choices []choice
	// steps is how many are left. It is negative once the search is given up.
	steps int
}

// A choice is an instruction to go on with at an offset, and after that at each earlier character down to the floor.
type choice struct{ place, at, floor int32 }

// run returns where a match from an instruction and an offset ends, or -1.
func (m *matcher) run(place, at int) int {
	text, base := m.text, len(m.choices)
	for ; ; m.steps-- {
		i := &m.program[place]
		place++
		switch i.op {
		case opRun:
			at = m.takeRun(i, place, at)
		case opFork:
			if i.first != nil && (at == len(text) || !i.first[text[at]]) {
				place = i.target
			} else {
				m.remember(i.target, at, at)
			}
		case opJump:
			place = i.target
		case opMatch:
			m.choices = m.choices[:base]
			return at
		default:
			place, at = m.runRare(i, place, at)
		}
		if at >= 0 {
			continue
		}
		if len(m.choices) == base || m.steps < 0 {
			m.choices = m.choices[:base]
			return -1
		}
		place, at = m.goBack()
	}
}

func (m *matcher) remember(place, at, floor int) {
	if len(m.choices) == mostChoices {
		m.steps = -1
		return
	}
	m.choices = append(m.choices, choice{int32(place), int32(at), int32(floor)})
}

func (m *matcher) goBack() (place, at int) {
	last := &m.choices[len(m.choices)-1]
	place, at = int(last.place), int(last.at)
	if last.at > last.floor {
		last.at = int32(m.before(at))
	} else {
		m.choices = m.choices[:len(m.choices)-1]
	}
	return place, at
}

// before returns where the character before an offset starts, or -1.
func (m *matcher) before(at int) int {
	for at--; at > 0 && !utf8.RuneStart(m.text[at]); at-- {
	}
	return max(at, -1)
}

// takeRun returns where it ends, or -1.
func (m *matcher) takeRun(i *instruction, next, at int) int {
	text, table, count := m.text, i.table, 0
	for ; count < i.least; count++ {
		size := table.sizeAt(text, at)
		if size == 0 {
			m.steps -= count
			return -1
		}
		at += size
	}
	floor := at
	for ; count < i.most && at < len(text); count++ {
		if c := text[at]; c < utf8.RuneSelf {
			if !table.ascii[c] {
				break
			}
			at++
		} else if size := table.wideSize(text[at:]); size > 0 {
			at += size
		} else {
			break
		}
	}
	m.steps -= count
	if at > floor && !i.isPossessive {
		m.remember(next, m.before(at), floor)
	}
	return at
}

// runRare returns the next instruction and offset, or -1 for the offset.
func (m *matcher) runRare(i *instruction, next, at int) (place, end int) {
	switch i.op {
	case opAtomic:
		return i.target, m.run(next, at)
	case opLook:
		if isFound := m.run(next, at) >= 0; isFound != i.isNegated {
			return i.target, at
		}
	case opBack:
		for count := 0; count < i.least && at >= 0; count++ {
			at = m.before(at)
		}
		m.steps -= i.least
		return next, at
	case opAssert:
		if m.holds(i, at) {
			return next, at
		}
	}
	return next, -1
}

func (m *matcher) holds(i *instruction, at int) bool {
	text, isEnd := m.text, at == len(m.text)
	switch i.anchor {
	case lineStart:
		return at == 0 || text[at-1] == '\n' && !isEnd
	case lineEnd:
		return isEnd || text[at] == '\n'
	case textStart:
		return at == 0
	case textEnd:
		return isEnd
	case lastLineEnd:
		return isEnd || at == len(text)-1 && text[at] == '\n'
	}
	followsWord := at > 0 && i.table.sizeAt(text, m.before(at)) > 0
	isEdge := followsWord != (i.table.sizeAt(text, at) > 0)
	return isEdge == (i.anchor == wordEdge)
}
