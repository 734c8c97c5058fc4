package avro

import (
	"errors"
	"fmt"
)

// maxSkipDepth bounds the stack. It is above maxDepth so that a record too deep to decode costs only itself.
const maxSkipDepth = 10_000

var (
	errShort  = errors.New("a record runs past the end of its block")
	errVarint = errors.New("an integer is longer than 64 bits")
	errLength = errors.New("a length or count is out of range")
	errBranch = errors.New("a union has no such branch")
)

// A cursor steps through Avro's binary encoding. After a failure it reads zeros.
type cursor struct {
	data []byte
	at   int
	err  error
	// refill, if set, is called when data is used up, and adds to it or fails.
	// Only byte, long, discard and the skips work across refills.
	refill func()
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.data)
}

// more reports whether there is another byte, and fails if not.
func (c *cursor) more() bool {
	if c.at == len(c.data) && c.refill != nil && c.err == nil {
		c.refill()
	}
	if c.at == len(c.data) {
		c.fail(errShort)
	}
	return c.err == nil
}

func (c *cursor) byte() byte {
	if c.at == len(c.data) && !c.more() {
		return 0
	}
	c.at++
	return c.data[c.at-1]
}

func (c *cursor) long() int64 {
	var v uint64
	for shift := 0; ; shift += 7 {
		if c.at >= len(c.data) && !c.more() {
			return 0
		}
		b := c.data[c.at]
		c.at++
		if shift == 63 && b > 1 {
			c.fail(errVarint)
			return 0
		}
		v |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return int64(v>>1) ^ -int64(v&1)
		}
	}
}

// take returns the next n bytes, or nil on failure.
func (c *cursor) take(n int64) []byte {
	if uint64(n) > uint64(len(c.data)-c.at) {
		c.fail(errShort)
		return nil
	}
	start := c.at
	c.at += int(n)
	return c.data[start:c.at:c.at]
}

func (c *cursor) discard(n int64) {
	if n < 0 {
		c.fail(errLength)
	}
	for n > 0 && c.more() {
		step := min(n, int64(len(c.data)-c.at))
		c.at, n = c.at+int(step), n-step
	}
}

// count returns the number of items in the next part of an array or map, which is 0 at the end.
func (c *cursor) count() int64 {
	n := c.long()
	if n < 0 {
		// The part's size in bytes follows.
		n = -n
		if c.long() < 0 || n < 0 {
			c.fail(errLength)
			return 0
		}
	}
	return n
}

var nullNode = primitives["null"]

func (c *cursor) branch(union *node) *node {
	i := c.long()
	if uint64(i) >= uint64(len(union.branches)) {
		c.fail(errBranch)
	}
	if c.err != nil {
		return &nullNode
	}
	return union.branches[i]
}

// skip passes over a value of type n that is nested depth levels deep.
func (c *cursor) skip(n *node, depth int) {
	if depth > maxSkipDepth {
		c.fail(tooDeep(maxSkipDepth))
	}
	if n.isEmpty || c.err != nil {
		return
	}
	switch n.kind {
	case boolKind:
		c.byte()
	case intKind, enumKind:
		c.long()
	case floatKind, fixedKind:
		c.discard(int64(n.size))
	case bytesKind:
		c.discard(c.long())
	case unionKind:
		c.skip(c.branch(n), depth)
	case recordKind:
		for i := range n.fields {
			c.skip(n.fields[i].node, depth+1)
		}
	default:
		for count := c.count(); count > 0; count = c.count() {
			c.skipItems(n, count, depth+1)
		}
	}
}

func (c *cursor) skipItems(n *node, count int64, depth int) {
	switch {
	case n.kind == arrayKind && n.element.isEmpty:
	case n.kind == arrayKind && n.element.kind == floatKind && count < 1<<40:
		c.discard(count * int64(n.element.size))
	default:
		for ; count > 0 && c.err == nil; count-- {
			if n.kind == mapKind {
				c.discard(c.long())
			}
			c.skip(n.element, depth)
		}
	}
}

func tooDeep(limit int) error {
	return fmt.Errorf("the record is nested more than %d levels deep", limit)
}
