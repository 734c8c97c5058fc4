package partition

import (
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

func (p *partition) byRules() operator.Phase {
	expressions := p.site.Expressions()
	phase := operator.Phase{In: p.site.In, Reads: []operator.Column{operator.Split}, MayReject: true, Divides: true}
	var conditions []*operator.Expression
	for _, rule := range p.settings.Rules {
		condition := expressions.Condition(rule, "the rule for the split ")
		conditions, phase.Reads = append(conditions, condition), append(phase.Reads, condition.Reads...)
	}
	noSplit := &record.Error{Kind: kindSplit, Cause: "no rule of " + p.site.Title() + ` holds; end them with one such as train: "true"`}
	phase.Start = func(c *operator.Context) (operator.Processor, error) {
		chooser := &ruleChooser{context: c, noSplit: noSplit}
		for i, condition := range conditions {
			chooser.evaluators = append(chooser.evaluators, condition.NewEvaluator())
			chooser.splits = append(chooser.splits, c.Task.Env.Splits.Add(p.settings.Rules[i].Name))
		}
		return chooser, nil
	}
	return phase
}

// A ruleChooser gives each record of train the split of the first rule that holds.
type ruleChooser struct {
	context    *operator.Context
	evaluators []*operator.Evaluator
	splits     []int64
	noSplit    *record.Error
	isPlaced   []bool
}

func (c *ruleChooser) Process(r *operator.Records) error {
	splits := r.Ints(operator.Split)
	c.isPlaced = c.isPlaced[:0]
	for _, split := range splits {
		c.isPlaced = append(c.isPlaced, split != operator.Train)
	}
	for i, evaluator := range c.evaluators {
		for record, holds := range evaluator.Holds(c.context, r, c.isPlaced) {
			if holds && !c.isPlaced[record] {
				splits[record], c.isPlaced[record] = c.splits[i], true
			}
		}
	}
	for record, isPlaced := range c.isPlaced {
		if !isPlaced {
			c.context.Reject(r, record, c.noSplit)
		}
	}
	return c.context.Emit(r)
}

func (p *partition) byValue() operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		return &valueChooser{context: c, field: p.field, known: map[string]int64{}}, nil
	}
	reads := []operator.Column{operator.Split, p.field.Column}
	return operator.Phase{In: p.site.In, Reads: reads, MayReject: true, Divides: true, Start: start}
}

// A valueChooser gives each record of train the split that a feature names.
type valueChooser struct {
	context *operator.Context
	field   operator.Field
	known   map[string]int64
}

func (c *valueChooser) Process(r *operator.Records) error {
	column, splits := r.Columns[c.field.Column], r.Ints(operator.Split)
	for row, split := range splits {
		if split != operator.Train {
			continue
		}
		name := nameIn(column, row)
		if id, ok := c.known[name]; ok {
			splits[row] = id
			continue
		}
		if !filenames.IsSplitName(name) || len(name) > 100 {
			const cause = `a split's name is 1 to 100 letters, digits and underscores, and not "all"`
			c.context.Reject(r, row, &record.Error{Feature: c.field.Key, Kind: kindSplit, Value: display.Quote(name), Cause: cause})
			continue
		}
		if len(c.known) > operator.MostSplits {
			clear(c.known) // a build fails before long, and a server may see any number
		}
		name = strings.Clone(name)
		splits[row] = c.context.Task.Env.Splits.Add(name)
		c.known[name] = splits[row]
	}
	return c.context.Emit(r)
}

func nameIn(column *batch.Column, row int) string {
	switch {
	case column.Absent[row]:
		return ""
	case column.Kind == batch.Text:
		return values.ViewString(column.Texts.At(row))
	case column.Ints[row] < 0:
		return ""
	}
	return column.Leaf.Feature.Names[column.Ints[row]]
}
