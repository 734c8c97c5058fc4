package read

import (
	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// A ledger holds a batch's records as they came, since steps find out only later which are bad or dropped.
type ledger struct {
	// entries has one for each record of the batch.
	entries []entry
	texts   batch.Lists[byte]
	tapes   values.Tape
	block   *feed.Block
}

// An entry is the index of a text, the mark of a tape, or a row of the block.
type entry struct {
	form  form
	index int
}

type form uint8

const (
	asText form = iota
	asExample
	asTape
	asRow
)

func (l *ledger) keep(g *features.Given) {
	switch {
	case g.Tape != nil:
		l.entries = append(l.entries, entry{asTape, l.tapes.Keep(g.Tape)})
		return
	case g.IsExample:
		l.entries = append(l.entries, entry{asExample, len(l.texts.Ends)})
	default:
		l.entries = append(l.entries, entry{asText, len(l.texts.Ends)})
	}
	l.texts.Add(g.Raw())
}

// keepRow borrows the block until reset.
func (l *ledger) keepRow(block *feed.Block, row int) {
	l.block, l.entries = block, append(l.entries, entry{asRow, row})
}

// input returns a record as its file has it, or else as JSON.
func (l *ledger) input(number int64) []byte {
	switch e := l.entries[number]; e.form {
	case asTape:
		return l.tapes.Source(e.index)
	case asRow:
		return l.block.Raw(e.index)
	default:
		return l.texts.At(e.index)
	}
}

// readable is input with JSON in place of an Example.
func (l *ledger) readable(number int) []byte {
	given := features.Given{Text: l.input(int64(number)), IsExample: l.entries[number].form == asExample}
	return given.Readable()
}

func (l *ledger) isFull() bool { return len(l.texts.Values) >= 4*batch.MostHeld }

func (l *ledger) reset() {
	l.entries, l.block = l.entries[:0], nil
	l.texts.Truncate(0)
	l.tapes.Reset()
}
