package parquet

import (
	"fmt"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// send is the batch's feed.Chunk.
func (b *batch) send(sink feed.Sink) (int64, error) {
	defer b.giveBack()
	if b.isDropped() {
		sink.Reject(place(b.firstRow), nil, feed.TooLarge(int(b.limit)))
		return 0, nil
	}
	b.gatherWords()
	tape := &b.workspace.Tape
	for i := range b.rows {
		at := place(b.firstRow + int64(i))
		tape.Reset()
		b.size, b.cause = 0, nil
		b.spellObject(tape, b.root, 0)
		if b.isDamaged || i == b.rows-1 && b.hasLeftovers() {
			return 0, fmt.Errorf("near row %d: %w", at.N, damaged("the columns' levels do not fit the schema or each other"))
		}
		if b.size > int(b.limit) {
			b.cause = feed.TooLarge(int(b.limit))
		}
		if b.cause == nil && !sink.Tape(at, tape) || b.cause != nil && !sink.Reject(at, nil, b.cause) {
			break
		}
	}
	return 0, nil
}

func place(row int64) feed.Place { return feed.Place{Unit: feed.Row, N: row, Key: row} }

func (b *batch) hasLeftovers() bool {
	for i := range b.columns {
		if c := &b.columns[i]; c.entry < len(c.definitions) {
			return true
		}
	}
	return false
}

// spell writes the next value of n. The first entry that it takes from each
// column must have the given repetition level: checking that, and the
// definition levels, keeps damaged columns from slipping against each other.
func (b *batch) spell(tape *values.Tape, n *node, repetition byte) {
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
		b.spellValue(tape, c)
	case n.shape == objectShape:
		b.spellObject(tape, n, repetition)
	case definition == n.defined:
		b.passAbsent(n, repetition, definition)
		tape.BeginList()
		tape.End()
	default:
		b.spellList(tape, n, repetition)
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

func (b *batch) spellObject(tape *values.Tape, n *node, repetition byte) {
	tape.BeginObject()
	for _, member := range n.children {
		tape.Key(member.name)
		// A value outside any list is most of a wide table, and has nothing to check.
		if c := &b.columns[member.first]; member.shape == leafShape && c.maxRepetition == 0 &&
			c.entry < len(c.definitions) && c.definitions[c.entry] == c.maxDefinition {
			c.entry++
			b.spellValue(tape, c)
		} else {
			b.spell(tape, member, repetition)
		}
	}
	tape.End()
}
