package record

import (
	"github.com/recordmill/recordmill/internal/jsonscan"
	"github.com/recordmill/recordmill/internal/values"
)

// A Converter turns records into Examples, and counts what they hold. It is not safe for concurrent use.
type Converter struct {
	*Program
	// columns has one for each of the program's leaves.
	columns []column
	writer  writer
	walk
	file fileContext
	// examples reads a build's input, and own the records that the program has made.
	examples, own *Decoder
	table         tableMatch
	tapes         flatTapes
	counts        counts

	// Text can hold text (a cell's JSON, a default), so each use has its scanner.
	recordText, innerText, defaultText jsonscan.Scanner
	goValues                           goValues
	printer                            values.Printer
	scratch, decoded                   []byte
}

// NewConverter returns one goroutine's means to run the program.
func (p *Program) NewConverter() *Converter {
	c := &Converter{Program: p, columns: make([]column, len(p.leaves))}
	for i, l := range p.leaves {
		c.columns[i] = newColumn(l)
	}
	c.nodes, c.fields = make([]nodeState, p.nodeCount), make([]fieldState, p.fieldCount)
	c.writer = writer{features: c.entries(p.features), featureLists: c.entries(p.featureLists), sequenceExample: p.spec.Output.SequenceExample}
	for i := range p.stored {
		c.writer.stored = append(c.writer.stored, &c.columns[i])
	}
	return c
}

// AppendJSON appends the serialized Example for one JSON object to dst. Once its
// buffers have grown it allocates nothing. A bad record gives an [*Error] and leaves dst as it was.
func (c *Converter) AppendJSON(dst, text []byte) ([]byte, error) {
	c.recordText.Reset(text)
	fault := c.readRecord(&c.recordText)
	if fault != nil || c.recordText.End() != nil {
		inFeature := fault != nil && fault.Kind != kindMissing && c.recordText.Err() != nil
		if err := c.recordText.Check(text); err != nil {
			syntax := syntaxError(err, text)
			if inFeature {
				syntax.Feature, syntax.Index = fault.Feature, fault.Index
			}
			return dst, syntax
		}
		c.recordText.Reset(text)
		fault = c.readAgain(&c.recordText)
	}
	return c.write(dst, fault)
}

// Append is AppendJSON for a Go value.
func (c *Converter) Append(dst []byte, record any) ([]byte, error) {
	tape, fault := c.goValues.tokens(record)
	if fault != nil {
		return dst, fault
	}
	return c.appendTape(dst, tape)
}

// AppendTape is AppendJSON for a record that a source has written out as tokens.
func (c *Converter) AppendTape(dst []byte, record *values.Tape) ([]byte, error) {
	if flat, members := c.flatTape(record); flat != nil {
		if out, ok := flat.appendTokens(dst, members); ok {
			c.lastFlat = flat
			return out, nil
		}
	}
	return c.appendTape(dst, record)
}

// AppendExample is AppendJSON for an Example or a SequenceExample.
func (c *Converter) AppendExample(dst, example []byte) ([]byte, error) {
	if c.examples == nil {
		c.examples = c.newDecoder(c)
	}
	tape, err := c.examples.Tokens(example)
	if err != nil {
		return dst, err
	}
	return c.appendTape(dst, tape)
}

func (c *Converter) appendTape(dst []byte, tape *values.Tape) ([]byte, error) {
	tape.Rewind(0)
	fault := c.readRecord(tape)
	if fault != nil {
		tape.Rewind(0)
		fault = c.readAgain(tape)
	}
	return c.write(dst, fault)
}

// readAgain reads a record that failed with care for repeated keys: the fault may
// have been in a value that a later one replaces.
func (c *Converter) readAgain(r values.Reader) *Error {
	c.lastKeyWins = true
	fault := c.readRecord(r)
	c.lastKeyWins = false
	return fault
}

func (c *Converter) write(dst []byte, fault *Error) ([]byte, error) {
	if fault == nil {
		dst, fault = c.writer.append(dst)
	}
	if fault != nil {
		return dst, fault
	}
	return dst, nil
}
