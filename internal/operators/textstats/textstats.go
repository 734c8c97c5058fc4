// Package textstats makes the features of the type text_stats: the measures behind common rules for the quality of text.
package textstats

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
)

// Phase fills a column for each measure, in the order of the schema's names. It works out only those that are needed.
func Phase(in *operator.Schema, text operator.Column, made []operator.Column) operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		p := &processor{context: c, text: text}
		for i, name := range slices.Concat(schema.TextCounts, schema.TextRatios) {
			if c.Live().Has(made[i]) {
				p.wanted, p.columns = append(p.wanted, measures[name]), append(p.columns, made[i])
				p.needs |= measures[name].needs
			}
		}
		p.out = batch.New(in.Leaves(p.columns))
		return p, nil
	}
	return operator.Phase{Reads: []operator.Column{text}, Makes: made, IsPure: true, Start: start}
}

type processor struct {
	context *operator.Context
	text    operator.Column
	wanted  []measure
	columns []operator.Column
	needs   work
	counter counter
	out     *batch.Batch
}

func (p *processor) Process(r *operator.Records) error {
	p.out.Truncate(0)
	texts := r.Columns[p.text]
	for record, isAbsent := range texts.Absent {
		counts := p.counter.count(texts.Texts.At(record), p.needs)
		for i, m := range p.wanted {
			column := &p.out.Columns[i]
			switch amount, whole := m.of(counts); {
			case isAbsent:
			case column.Kind == batch.Int:
				column.Ints = append(column.Ints, int64(amount))
			default:
				column.Floats = append(column.Floats, float64(amount)/float64(max(whole, 1)))
			}
			column.Close(isAbsent)
		}
	}
	r.Put(p.columns, p.out)
	return p.context.Emit(r)
}
