package oniguruma

type operation uint8

const (
	// opRun takes as many characters of a table as it may, and gives them back one by one unless it is possessive.
	opRun operation = iota
	// opFork goes on, and if that fails goes to the target. Where first is set and lacks the next byte, it goes there at once.
	opFork
	opJump
	opAssert
	// opBack steps back over so many characters as least says.
	opBack
	// opAtomic and opLook match the instructions after them up to their opMatch, and then go to the target.
	opAtomic
	opLook
	opMatch
)

type instruction struct {
	op                      operation
	anchor                  anchor
	isPossessive, isNegated bool
	target, least, most     int
	table                   *table
	first                   *[256]bool
}

type compiler struct{ program []instruction }

func (c *compiler) isFull() bool { return len(c.program) > mostInstructions }

// emit returns the instruction's place.
func (c *compiler) emit(i instruction) int {
	c.program = append(c.program, i)
	return len(c.program) - 1
}

// land makes the next instruction the target of earlier ones.
func (c *compiler) land(places ...int) {
	for _, place := range places {
		c.program[place].target = len(c.program)
	}
}

func (c *compiler) addWhole(n *node) {
	c.add(n)
	c.emit(instruction{op: opMatch})
}

func (c *compiler) add(n *node) {
	if c.isFull() {
		return
	}
	switch n.kind {
	case character:
		c.addRun(n, 1, 1, true)
	case assertion:
		i := instruction{op: opAssert, anchor: n.anchor}
		if n.anchor == wordEdge || n.anchor == noWordEdge {
			i.table = newTable(bareWord())
		}
		c.emit(i)
	case sequence:
		for _, child := range n.children {
			c.add(child)
		}
	case alternation:
		c.addOptions(n.children, false)
	case repeat:
		c.addRepeat(n)
	case atomic:
		c.addInner(instruction{op: opAtomic}, func() { c.add(n.children[0]) })
	default:
		c.addInner(instruction{op: opLook, isNegated: n.isNegated}, func() { c.addOptions(n.children[0].options(), n.kind == lookBehind) })
	}
}

func (c *compiler) addRun(n *node, least, most int, isPossessive bool) {
	if n.table == nil {
		n.table = newTable(n.set)
	}
	c.emit(instruction{op: opRun, table: n.table, least: least, most: most, isPossessive: isPossessive})
}

func (c *compiler) addInner(opening instruction, addBody func()) {
	place := c.emit(opening)
	addBody()
	c.emit(instruction{op: opMatch})
	c.land(place)
}

func (c *compiler) addOptions(options []*node, areBehind bool) {
	var jumps []int
	for i, option := range options {
		fork := -1
		if i < len(options)-1 {
			fork = c.emit(instruction{op: opFork})
		}
		if areBehind {
			c.emit(instruction{op: opBack, least: option.length()})
		} else if fork >= 0 {
			c.program[fork].first = option.firstBytes()
		}
		c.add(option)
		if fork >= 0 {
			jumps = append(jumps, c.emit(instruction{op: opJump}))
			c.land(fork)
		}
	}
	c.land(jumps...)
}

func (c *compiler) addRepeat(n *node) {
	switch child := n.children[0]; {
	case child.kind == character && !n.isLazy:
		c.addRun(child, n.least, n.most, n.isPossessive)
	case n.isPossessive:
		c.addInner(instruction{op: opAtomic}, func() { c.addCopies(n) })
	default:
		c.addCopies(n)
	}
}

// addCopies writes a repeat's child out as often as it must match, and then as a loop or as often as it may.
func (c *compiler) addCopies(n *node) {
	child := n.children[0]
	for count := 0; count < n.least && !c.isFull(); count++ {
		c.add(child)
	}
	var exits []int
	for count := n.least; count < n.most && !c.isFull(); count++ {
		fork := c.emit(instruction{op: opFork})
		if n.isLazy {
			exits = append(exits, c.emit(instruction{op: opJump}))
			c.land(fork)
		} else {
			exits = append(exits, fork)
			c.program[fork].first = child.firstBytes()
		}
		c.add(child)
		if n.most == unbounded {
			c.emit(instruction{op: opJump, target: fork})
			break
		}
	}
	c.land(exits...)
}
