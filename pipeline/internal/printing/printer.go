// Package printing writes stored records as JSON lines, or as request bodies for TensorFlow Serving.
package printing

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/record"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// Formats names what a Printer can write.
var Formats = []string{"jsonl", "instances", "inputs", "examples"}

// A Printer gathers records into batches, and writes a line for each.
type Printer struct {
	out    io.Writer
	format string
	batch  int

	decoder  *record.Decoder
	firstKey string // names the column of a batch whose records are all empty
	bare     bareReader
	printer  values.Printer

	// rows holds the batch so far, joined by commas. The form "inputs" has columns instead.
	rows    []byte
	columns []column
	records int
}

type column struct {
	name   string
	values []byte
	count  int
}

// NewPrinter writes one of the Formats to out.
func NewPrinter(out io.Writer, format string, batch int) *Printer {
	if format == "jsonl" {
		batch = 1
	}
	return &Printer{out: out, format: format, batch: batch}
}

// Use sets the spec of the next records, which may be nil, and the features to print, if not all.
func (p *Printer) Use(spec *specs.Spec, features []string) (err error) {
	p.decoder, p.bare.only, p.bare.scalars = nil, features, map[string]bool{}
	if spec == nil {
		return nil
	}
	chosen := *spec
	if features != nil {
		if chosen.Features, err = choose(spec, features); err != nil {
			return err
		}
	}
	switch {
	case p.format == "examples" && spec.Output.SequenceExample:
		return errors.New("a classify or regress request holds Examples, and these records are SequenceExamples")
	case p.format == "examples":
		// Such a request holds the stored keys as they are, and a scalar needs no list.
		for _, leaf := range spec.Leaves() {
			p.bare.scalars[leaf.Key] = len(leaf.Shape) == 0
		}
		return nil
	case p.format != "jsonl":
		chosen.Features = asTensors(&chosen)
		p.firstKey = chosen.Features[0].Name
	}
	program, err := record.CompileForReading(&chosen)
	if err == nil {
		p.decoder = program.NewDecoder()
	}
	return err
}

// asTensors flattens groups and makes labels numbers, since a model's inputs are named tensors.
func asTensors(spec *specs.Spec) (features []specs.Feature) {
	for _, leaf := range spec.Leaves() {
		features = append(features, specs.Feature{
			Name: leaf.Key, DType: leaf.DType, Shape: append([]int{}, leaf.Shape...), SequenceRank: leaf.SequenceRank,
			Optional: leaf.Optional, Encoding: leaf.Feature.Encoding,
		})
	}
	return features
}

// Add puts a record into the batch.
func (p *Printer) Add(record []byte) (err error) {
	var tape *values.Tape
	if p.decoder != nil {
		tape, err = p.decoder.Tokens(record)
	} else {
		tape, err = p.bare.tape(record)
	}
	if err != nil {
		return err
	}
	if p.format == "inputs" {
		p.addColumns(tape)
	} else {
		p.rows = p.printer.Append(append(p.rows, ","[:min(p.records, 1)]...), tape)
	}
	p.records++
	return nil
}

func (p *Printer) addColumns(tape *values.Tape) {
	tape.Next(new(values.Token))
	for i := 0; ; i++ {
		key, more := tape.Member(i)
		if !more {
			return
		}
		at := i
		if at >= len(p.columns) || p.columns[at].name != string(key) {
			at = slices.IndexFunc(p.columns, func(c column) bool { return c.name == string(key) })
			if at < 0 {
				at, p.columns = len(p.columns), append(p.columns, column{name: string(key)})
			}
		}
		c := &p.columns[at]
		c.padTo(p.records)
		c.values, c.count = append(p.printer.Append(c.values, tape), ','), c.count+1
	}
}

// padTo writes null for the records that lacked the column.
func (c *column) padTo(records int) {
	for ; c.count < records; c.count++ {
		c.values = append(c.values, "null,"...)
	}
}

// FlushIfFull writes the batch once it has its size.
func (p *Printer) FlushIfFull() error {
	if p.records < p.batch {
		return nil
	}
	return p.Flush()
}

// Flush writes what the batch holds.
func (p *Printer) Flush() (err error) {
	switch {
	case p.records == 0:
	case p.format == "jsonl":
		_, err = p.out.Write(append(p.rows, '\n'))
	case p.format == "inputs":
		err = p.flushColumns()
	default:
		_, err = fmt.Fprintf(p.out, "{%q:[%s]}\n", p.format, p.rows)
	}
	p.rows, p.columns, p.records = p.rows[:0], p.columns[:0], 0
	return err
}

func (p *Printer) flushColumns() error {
	if len(p.columns) == 0 {
		if p.decoder == nil {
			return errors.New("records without any feature cannot be written as columns")
		}
		p.columns = append(p.columns, column{name: p.firstKey})
	}
	body := []byte(`{"inputs":{`)
	for i := range p.columns {
		c := &p.columns[i]
		c.padTo(p.records)
		body = append(values.AppendString(append(body, ","[:min(i, 1)]...), []byte(c.name)), ":["...)
		body = append(append(body, c.values[:len(c.values)-1]...), ']')
	}
	_, err := p.out.Write(append(body, "}}\n"...))
	return err
}
