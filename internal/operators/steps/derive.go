package steps

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/expr"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A derivation is a feature or a group that does not come straight from the input.
type derivation struct {
	place
	// needs holds the leaves that it is made from.
	needs []int
	// rules, if set, is a program of this feature alone.
	rules      *record.Program
	newDeriver func() deriver
	number     int
}

// A deriver is one goroutine's means to make a derivation's values.
type deriver interface {
	// derive returns a batch with a record for each of the runner's, after telling the runner which are bad.
	derive(*Runner) *batch.Batch
}

// kindExpression is that of a record for which an expression has no result.
const kindExpression = "expression"

// derive finds the derivations, and puts them in order.
func (c *compiler) derive() {
	var found []*derivation
	c.walk(func(at place) bool {
		d := &derivation{place: at}
		if c.owners[at.first] != nil {
			return false // a mask of some tokens
		} else if at.Tokenizer.Path != "" {
			c.tokenize(d)
		} else if at.Value.Text != "" {
			c.compute(d)
		} else if l := c.lookupOf(at); l != nil {
			c.lookUp(d, l)
		} else {
			return true
		}
		for leaf := d.first; leaf < d.last; leaf++ {
			c.owners[leaf] = d
		}
		found = append(found, d)
		return false
	})
	for _, d := range found {
		c.order(d, nil)
	}
}

// order adds a derivation after those that it needs. Path holds those that are waiting for it.
func (c *compiler) order(d *derivation, path []*derivation) {
	if start := slices.Index(path, d); start >= 0 {
		var keys []string
		for _, step := range append(path[start:], d) {
			keys = append(keys, display.Excerpt(step.key))
		}
		message := "its value needs itself: " + strings.Join(keys, " -> ") + "; read the input field as another feature, with from and store: false"
		c.problems = append(c.problems, schema.Problem{Position: d.Position("value"), Message: "feature " + display.Quote(d.key) + ": " + message})
		return
	}
	if slices.Contains(c.derived, d) {
		return
	}
	for _, leaf := range d.needs {
		if c.owners[leaf] != nil {
			c.order(c.owners[leaf], append(slices.Clip(path), d))
		}
	}
	d.number, c.derived = len(c.derived), append(c.derived, d)
}

// closure marks the given leaves, and all that they are made from.
func (p *Program) closure(leaves []int) []bool {
	needed := make([]bool, len(p.leaves))
	for pending := slices.Clone(leaves); len(pending) > 0; pending = pending[1:] {
		if leaf := pending[0]; !needed[leaf] && p.owners[leaf] != nil {
			pending = append(pending, p.owners[leaf].needs...)
		}
		needed[pending[0]] = true
	}
	return needed
}

// alone compiles one feature, under the given name and from the given field.
func (c *compiler) alone(f schema.Feature, name string, from []string) *record.Program {
	f.Name, f.From = name, from
	program, err := record.CompilePart(&schema.Spec{Features: []schema.Feature{f}}, nil)
	c.note(err)
	return program
}

func (c *compiler) compute(d *derivation) {
	program, problems := c.expressions().Value(d.Value, d.key)
	c.problems = append(c.problems, problems...)
	d.rules = c.alone(*d.Feature, d.key, nil)
	if program != nil {
		d.needs = program.Reads
	}
	d.newDeriver = func() deriver {
		own := &computer{key: d.key, evaluator: program.NewEvaluator(), Converter: d.rules.NewConverter()}
		own.KeepsBadRows, own.table = true, values.Columns{Table: &values.Table{Columns: []string{d.key}, IsTyped: true, Point: '.'}, Vectors: make([]values.Vector, 1)}
		return own
	}
}

// A computer gives an expression's values to a converter as a table of one column.
type computer struct {
	key       string
	evaluator *expr.Evaluator
	*record.Converter
	table values.Columns
}

func (c *computer) derive(r *Runner) *batch.Batch {
	vector, faults := c.evaluator.Values(r.input())
	for _, fault := range faults {
		r.reject(fault.Record, &record.Error{Feature: c.key, Kind: kindExpression, Cause: fault.Cause})
	}
	c.Reset()
	c.SetFile(r.file.ctx, r.file.dir, nil, r.file.limit)
	c.table.Vectors[0], c.NamedFiles = *vector, r.Converter.NamedFiles
	for row := 0; row < len(r.Survivors); {
		var bad []record.RowFault
		row, bad, _ = c.AddRows(&c.table, row, len(r.Survivors)) // only a table of cells can fail as a whole
		for _, fault := range bad {
			r.reject(fault.Row, fault.Err)
		}
	}
	r.fail(c.Failure())
	return c.Batch
}
