package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// assemble writes the next value of n. The first entry that it takes from each
// column must have the given repetition level: checking that, and the
// definition levels, keeps damaged columns from slipping against each other.
func (b *batch) assemble(tape *values.Tape, n *node, repetition byte) {
	c := &b.columns[n.first]
	if c.entry >= len(c.definitions) {
		b.isDamaged = true
		return
	}
	switch definition := c.definitions[c.entry]; {
	case definition < n.defined:
		b.isDamaged = b.isDamaged || definition < n.reached
		b.passAbsent(n, repetition, definition)
		tape.Null()
	case n.shape == leafShape:
		if definition != n.defined || c.maxRepetition > 0 && c.repetitions[c.entry] != repetition {
			b.isDamaged = true
			return
		}
		c.entry++
		b.assembleValue(tape, c)
	case n.shape == objectShape:
		b.assembleObject(tape, n, repetition)
	case definition == n.defined:
		b.passAbsent(n, repetition, definition)
		tape.BeginList()
		tape.End()
	default:
		b.assembleList(tape, n, repetition)
	}
}

// passAbsent takes the one entry that a null or an empty list has in each of its columns.
func (b *batch) passAbsent(n *node, repetition, definition byte) {
	for i := n.first; i < n.last; i++ {
		c := &b.columns[i]
		if c.entry >= len(c.definitions) || c.definitions[c.entry] != definition ||
			c.maxRepetition > 0 && c.repetitions[c.entry] != repetition {
			b.isDamaged = true
			return
		}
		c.entry++
		b.size += c.entrySize()
	}
}

func (b *batch) assembleObject(tape *values.Tape, n *node, repetition byte) {
	tape.BeginObject()
	for _, member := range n.children {
		tape.Key(member.name)
		b.assemble(tape, member, repetition)
	}
	tape.End()
}

func (b *batch) assembleList(tape *values.Tape, n *node, repetition byte) {
	c, element := &b.columns[n.first], n.children[0]
	if element.shape == leafShape && (c.meaning == asInt || c.meaning == asFloat) && c.repetitions[c.entry] == repetition {
		if length := c.listLength(n); countLevel(c.definitions[c.entry:][:length], c.maxDefinition) == length {
			c.entry += length
			b.assembleNumbers(tape, c, length)
			return
		}
	}
	tape.BeginList()
	if !b.assembleIntRows(tape, n) {
		b.assemble(tape, element, repetition)
	}
	for !b.isDamaged && c.entry < len(c.repetitions) && c.repetitions[c.entry] == n.repetition {
		b.assemble(tape, element, n.repetition)
	}
	tape.End()
}

// assembleIntRows writes all elements of the list n in one go, if it is in no other list and they
// are lists of integers without nulls. It reports whether it did.
func (b *batch) assembleIntRows(tape *values.Tape, n *node) bool {
	c, row := &b.columns[n.first], n.children[0]
	if n.repetition != 1 || row.shape != listShape || row.children[0].shape != leafShape || c.meaning != asInt || c.repetitions[c.entry] != 0 {
		return false
	}
	later := c.restOfRow()
	// The levels are like a line of cells, with a separator where a row starts.
	b.rowStarts = append(simd.AppendMarks(b.rowStarts[:0], later, 1, 1, 1), uint32(len(later)+1))
	definitions, lengths, start, total := c.definitions[c.entry:][:len(later)+1], b.lengths[:0], uint32(0), 0
	for _, end := range b.rowStarts {
		length := int(end - start)
		if definitions[start] == row.defined && length == 1 {
			length = 0
		}
		lengths, total, start = append(lengths, length), total+length, end
	}
	b.lengths = lengths
	if countLevel(definitions, c.maxDefinition) != total || countLevel(later, row.repetition)+len(lengths) != len(definitions) {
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
