// Package printing writes stored records as JSON lines, or as request bodies for TensorFlow Serving.
package printing

import (
	"bufio"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// Formats names what a Printer can write.
var Formats = []string{"jsonl", "instances", "inputs", "examples"}

// A Printer gathers records into batches, and writes a line for each.
type Printer struct {
	out    *bufio.Writer
	format string
	batch  int

	// Threads has one Renderer for each thread, whose texts go to Add.
	Threads  []Renderer
	firstKey string // names the column of a batch whose records are all empty
	scanner  jsonscan.Scanner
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

// A Renderer is one thread's means to turn records into JSON.
type Renderer struct {
	decoder *record.Decoder
	bare    bareReader
}

// AppendJSON appends a record, or nothing if it has a fault.
func (r *Renderer) AppendJSON(dst, record []byte) ([]byte, error) {
	if r.decoder != nil {
		return r.decoder.AppendJSON(dst, record)
	}
	return r.bare.appendJSON(dst, record)
}

// NewPrinter writes one of the Formats to out.
func NewPrinter(out *bufio.Writer, format string, batch int) *Printer {
	return &Printer{out: out, format: format, batch: batch, Threads: make([]Renderer, runtime.GOMAXPROCS(0))}
}

// Use sets the spec of the next records, which may be nil, and the features to print, if not all.
func (p *Printer) Use(spec *schema.Spec, features []string) (err error) {
	scalars := map[string]bool{}
	for i := range p.Threads {
		r := &p.Threads[i]
		r.decoder, r.bare.only, r.bare.scalars = nil, features, scalars
	}
	if spec == nil {
		return nil
	}
	chosen := *spec
	if features != nil {
		if chosen.Features, err = Choose(spec, features); err != nil {
			return err
		}
	}
	switch {
	case p.format == "examples" && spec.Output.SequenceExample:
		return errors.New("a classify or regress request holds Examples, and these records are SequenceExamples")
	case p.format == "examples":
		// Such a request holds the stored keys as they are, and a scalar needs no list.
		for _, leaf := range spec.Leaves() {
			scalars[leaf.Key] = len(leaf.Shape) == 0
		}
		return nil
	case p.format != "jsonl":
		chosen.Features = asTensors(&chosen)
		p.firstKey = chosen.Features[0].Name
	}
	program, err := record.CompileForReading(&chosen)
	for i := 0; i < len(p.Threads) && err == nil; i++ {
		p.Threads[i].decoder = program.NewDecoder()
	}
	return err
}

// asTensors flattens groups and makes labels numbers, since a model's inputs are named tensors.
func asTensors(spec *schema.Spec) (features []schema.Feature) {
	for _, leaf := range spec.Leaves() {
		features = append(features, schema.Feature{
			Name: leaf.Key, DType: leaf.DType, Shape: append([]int{}, leaf.Shape...), SequenceRank: leaf.SequenceRank,
			Optional: leaf.Optional, Encoding: leaf.Feature.Encoding,
		})
	}
	return features
}

// Add puts a Renderer's text into the batch, and writes that once it has its size.
func (p *Printer) Add(text []byte) error {
	switch p.format {
	case "jsonl":
		_, _ = p.out.Write(text) // the error stays for the next write
		return p.out.WriteByte('\n')
	case "inputs":
		p.addColumns(text)
	default:
		p.rows = append(append(p.rows, ","[:min(p.records, 1)]...), text...)
	}
	p.records++
	if p.records < p.batch {
		return nil
	}
	return p.Flush()
}

func (p *Printer) addColumns(text []byte) {
	p.scanner.Reset(text)
	p.scanner.Next(new(values.Token))
	for i := 0; ; i++ {
		key, more := p.scanner.Member(i)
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
		start := p.scanner.Mark()
		p.scanner.Skip()
		c.values, c.count = append(append(c.values, text[start:p.scanner.Mark()]...), ','), c.count+1
	}
}

// padTo writes null for the records that lacked the column.
func (c *column) padTo(records int) {
	for ; c.count < records; c.count++ {
		c.values = append(c.values, "null,"...)
	}
}

// Flush writes what the batch holds.
func (p *Printer) Flush() (err error) {
	switch {
	case p.records == 0:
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
		if p.Threads[0].decoder == nil {
			return errors.New("records without any feature cannot be written as columns")
		}
		p.columns = append(p.columns, column{name: p.firstKey})
	}
	body := []byte(`{"inputs":{`)
	for i := range p.columns {
		c := &p.columns[i]
		c.padTo(p.records)
		body = append(values.AppendPrintedString(append(body, ","[:min(i, 1)]...), []byte(c.name)), ":["...)
		body = append(append(body, c.values[:len(c.values)-1]...), ']')
	}
	_, err := p.out.Write(append(body, "}}\n"...))
	return err
}
