package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/recordmill/recordmill/internal/simd"
	"github.com/recordmill/recordmill/internal/values"
)

func (b *batch) spellList(tape *values.Tape, n *node, repetition byte) {
	c, element := &b.columns[n.first], n.children[0]
	if element.shape == leafShape && (c.meaning == asInt || c.meaning == asFloat) && c.repetitions[c.entry] == repetition {
		if length := c.listLength(n); countLevel(c.definitions[c.entry:][:length], c.maxDefinition) == length {
			c.entry += length
			b.spellNumbers(tape, c, length)
			return
		}
	}
	if tape.BeginList(); !b.spellIntRows(tape, n) {
		b.spell(tape, element, repetition)
	}
	for !b.isDamaged && c.entry < len(c.repetitions) && c.repetitions[c.entry] == n.repetition {
		b.spell(tape, element, n.repetition)
	}
	tape.End()
}

// spellIntRows writes all elements of the list n in one go, if it is in no other list and they
// are lists of integers without nulls. It reports whether it did.
func (b *batch) spellIntRows(tape *values.Tape, n *node) bool {
	c, row := &b.columns[n.first], n.children[0]
	if n.repetition != 1 || row.shape != listShape || row.children[0].shape != leafShape || c.meaning != asInt || c.repetitions[c.entry] != 0 {
		return false
	}
	later := c.restOfRow()
	// The levels are like a line of cells, with a separator where a row starts.
	b.rowStarts = append(simd.AppendCellStarts(b.rowStarts[:0], later, n.repetition), uint32(len(later)+1))
	definitions, lengths, start, total := c.definitions[c.entry:][:len(later)+1], b.lengths[:0], uint32(0), 0
	for _, end := range b.rowStarts {
		length := int(end - start)
		if definitions[start] == row.defined && length == 1 {
			length = 0
		}
		lengths, total, start = append(lengths, length), total+length, end
	}
	if b.lengths = lengths; countLevel(definitions, c.maxDefinition) != total || countLevel(later, row.repetition)+len(lengths) != len(definitions) {
		return false
	}
	c.entry, b.size = c.entry+len(definitions), b.size+(len(definitions)-total)*c.entrySize()
	widenInts(tape.IntLists(lengths, c.width), b.takeNumbers(c, total), c.size)
	return true
}

// restOfRow returns the repetition levels after the next entry's, up to the next row's.
func (c *entries) restOfRow() []byte {
	rest := c.repetitions[c.entry+1:]
	if end := bytes.IndexByte(rest, 0); end >= 0 {
		return rest[:end]
	}
	return rest
}

// listLength returns how many entries the innermost list n has, of which the next entry is the first.
func (c *entries) listLength(n *node) int {
	rest := c.repetitions[c.entry+1:]
	if n.repetition == 1 {
		if row := c.restOfRow(); countLevel(row, 1) == len(row) {
			return 1 + len(row)
		}
	}
	length, word := 1, uint64(n.repetition)*everyByte
	for ; len(rest) >= 8; rest, length = rest[8:], length+8 {
		if differs := binary.LittleEndian.Uint64(rest) ^ word; differs != 0 {
			return length + bits.TrailingZeros64(differs)/8
		}
	}
	for ; len(rest) > 0 && rest[0] == n.repetition; rest = rest[1:] {
		length++
	}
	return length
}
