package steps

import (
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// A Given is one record as a format gives it: a Tape, a Row of a Block, or else Text. It borrows them.
type Given struct {
	// Text is JSON, unless IsExample.
	Text      []byte
	IsExample bool
	Tape      *values.Tape
	Block     *feed.Block
	Row       int
}

// A FileError is about a whole table, not one of its rows.
type FileError struct{ Err error }

func (e FileError) Error() string { return e.Err.Error() }

// AddTo adds the record to a converter's batch. A bad one gives a *record.Error.
func (g *Given) AddTo(c *record.Converter) error {
	switch {
	case g.Tape != nil:
		return c.AddTape(g.Tape)
	case g.IsExample:
		return c.AddExample(g.Text)
	case g.Block == nil:
		return c.AddJSON(g.Text)
	}
	_, faults, err := c.AddRows(&g.Block.Columns, g.Row, g.Row+1)
	if err != nil {
		return FileError{err}
	} else if len(faults) > 0 {
		return faults[0].Err
	}
	return nil
}

// Raw returns the record as its file has it, or else as JSON. That is valid until the next call.
func (g *Given) Raw() []byte {
	switch {
	case g.Tape != nil:
		return g.Tape.Source(0)
	case g.Block != nil:
		return g.Block.Raw(g.Row)
	}
	return g.Text
}
