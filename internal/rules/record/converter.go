package record

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/audio"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// A Converter adds records to its batch. A bad record gives an [*Error] and leaves the batch
// as it was. Once its buffers have grown it allocates nothing. It is not safe for concurrent use.
type Converter struct {
	*Program
	// Batch has the spec's leaves as its first columns.
	Batch *batch.Batch
	// Held is about how many bytes the batch's values take.
	Held int
	// NamedFiles, if not nil, takes the path and version of each file that a record names. A missing one has no version.
	NamedFiles map[string]string
	// KeepsBadRows makes AddRows leave a record without meaning in place of a bad row, so that the rows keep their numbers.
	KeepsBadRows bool
	// columns has one for each of the program's leaves.
	columns []column
	walk
	file     fileContext
	examples *Decoder
	table    tableMatch
	rows     rowScratch

	// Text can hold text (a cell's JSON, a default), so each use has its scanner.
	recordText, innerText, defaultText jsonscan.Scanner
	goValues                           goValues
	printer                            values.Printer
	scratch, decoded                   []byte
	lengths                            []int64
	pieces                             values.Tape
	resampler                          audio.Resampler
}

// NewConverter returns one goroutine's means to run the program.
func (p *Program) NewConverter() *Converter {
	c := &Converter{Program: p, Batch: p.newBatch(), columns: make([]column, len(p.leaves))}
	for i, l := range p.leaves {
		c.columns[i] = newColumn(l, &c.Batch.Columns[i])
	}
	c.nodes, c.fields = make([]nodeState, p.nodeCount), make([]fieldState, p.fieldCount)
	return c
}

// Reset empties the batch.
func (c *Converter) Reset() {
	c.Batch.Truncate(0)
	c.Held = 0
}

// AddJSON adds one JSON object.
func (c *Converter) AddJSON(text []byte) error {
	c.recordText.Reset(text)
	fault := c.readRecord(&c.recordText)
	if fault == nil && c.recordText.End() == nil {
		return c.finish(nil)
	}
	if fault != nil && c.isFinal(fault, text) {
		return c.finish(fault)
	}
	c.dropRecord()
	inFeature := fault != nil && fault.Kind != kindMissing && c.recordText.Err() != nil
	if err := c.recordText.Check(text); err != nil {
		syntax := syntaxError(err, text)
		if inFeature {
			syntax.Feature, syntax.Index = fault.Feature, fault.Index
		}
		return syntax
	}
	return c.readAgain(func() *Error {
		c.recordText.Reset(text)
		return c.readRecord(&c.recordText)
	})
}

// isFinal reports whether a second, careful reading of the text would find the same fault. Most bad records need none.
func (c *Converter) isFinal(fault *Error, text []byte) bool {
	r := &c.innerText
	switch {
	case c.recordText.Err() != nil, c.openObjects > 1, fault.Kind == kindField, fault.Kind == kindMissing && c.hasUnused:
		return false
	case c.openObjects == 0:
		return fault.Feature != "" && len(bytes.TrimLeft(text[c.recordText.Mark():], " \t\r\n")) == 0
	}
	r.Reset(text)
	r.Next(&c.token)
	return !c.findLastKeys(r, c.root.fields) && r.End() == nil
}

// AddTape adds a record that a source has written out as tokens.
func (c *Converter) AddTape(tape *values.Tape) error {
	read := func() *Error {
		tape.Rewind(0)
		return c.readRecord(tape)
	}
	if read() == nil {
		return c.finish(nil)
	}
	c.dropRecord()
	return c.readAgain(read)
}

// AddExample adds an Example or a SequenceExample.
func (c *Converter) AddExample(example []byte) error {
	if c.examples == nil {
		c.examples = cmp.Or(c.asInExamples, c.Program).newDecoder(c)
	}
	d := c.examples
	if fault := d.parse(example); fault != nil {
		return fault
	}
	if c.asInExamples == nil && d.fillRecord(c.columns) {
		return c.finish(nil)
	}
	c.dropRecord()
	d.tape.Reset()
	if fault := d.restoreRecord(&d.tape); fault != nil {
		return fault
	}
	return c.AddTape(&d.tape)
}

// readAgain reads a record that failed with care for repeated keys: the fault may
// have been in a value that a later one replaces.
func (c *Converter) readAgain(read func() *Error) error {
	c.lastKeyWins = true
	fault := read()
	c.lastKeyWins = false
	return c.finish(fault)
}

// finish adds the record that has been read, unless it has a fault.
func (c *Converter) finish(fault *Error) error {
	if fault != nil {
		c.dropRecord()
		return fault
	}
	held := 0
	for i := range c.columns {
		l := &c.columns[i]
		if l.IsScalar && !l.absent {
			l.Absent = append(l.Absent, false)
		} else {
			l.closeRecord()
		}
		held += l.Size()
	}
	c.Batch.Len, c.Held = c.Batch.Len+1, held
	return nil
}

func (c *Converter) dropRecord() {
	for i := range c.columns {
		c.columns[i].dropRecord()
	}
	c.dropChanges(c.Batch.Len)
}

// dropChanges forgets those of the last record that was begun.
func (c *Converter) dropChanges(record int) {
	b := c.Batch
	for len(b.Changes) > 0 && b.Changes[len(b.Changes)-1].Record == record {
		b.Changes = b.Changes[:len(b.Changes)-1]
	}
}

// GoTokens returns a Go value as tokens, which are valid until the next call.
func (c *Converter) GoTokens(record any) (*values.Tape, error) {
	tape, fault := c.goValues.tokens(record)
	if fault != nil {
		return nil, fault
	}
	return tape, nil
}

// TakeUnseen returns the features that no record has had since the last call, with the fields that they read.
func (c *Converter) TakeUnseen() map[string]string {
	unseen := map[string]string{}
	for i := range c.stored {
		l := &c.columns[i]
		if !l.seen {
			unseen[l.Key] = l.inputName()
		}
		l.seen = false
	}
	return unseen
}

// Unused returns some of the fields that no feature reads.
func (c *Converter) Unused() []string { return slices.Sorted(maps.Keys(c.unused)) }

// AddPlaceholder adds a record without meaning, in place of a bad one.
func (c *Converter) AddPlaceholder() {
	for i := range c.columns {
		c.columns[i].absent = true
	}
	_ = c.finish(nil) // there is no fault
}
