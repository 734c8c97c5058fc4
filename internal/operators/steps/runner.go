package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/expr"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Loss is a record that does not go on: it is bad if it has a Fault, and else dropped by the keep rule with the number Rule.
type Loss struct {
	Record, Rule int
	Fault        *record.Error
}

// A Runner takes the records of its Converter through the steps. It is not safe for concurrent use.
type Runner struct {
	*Program
	Converter *record.Converter
	// Survivors holds, for each record that is left, its number in the Converter's batch. Losses has the others, in order.
	Survivors []int
	Losses    []Loss
	// Splits has the index in SplitNames for each survivor, if rules or a feature choose the split.
	Splits     []int
	SplitNames []string

	read []int
	// columns is by operand, and batches holds those that they lie in.
	columns []*batch.Column
	batches []*batch.Batch
	// isLost marks the survivors that are lost, until sweep takes them out.
	isLost, isPlaced []bool
	swept            int
	places           []int
	derivers         []deriver
	made             []*batch.Batch
	tests            map[*expr.Program]*expr.Evaluator
	trials           []*Runner
	fitters          []*fitter
	hasher           record.KeyHasher
	match            match
	out              batch.Batch

	file    fileContext
	failure error
}

type fileContext struct {
	ctx   context.Context
	dir   string
	limit int64
}

// NewRunner returns one goroutine's means to run the program.
func (p *Program) NewRunner() *Runner {
	r := p.newRunner(p.reading)
	for _, trial := range p.trials {
		r.trials = append(r.trials, p.newRunner(trial))
	}
	for _, b := range p.bounds {
		r.fitters = append(r.fitters, b.newFitter())
	}
	for _, rule := range p.rules {
		r.SplitNames = append(r.SplitNames, rule.name)
	}
	return r
}

func (p *Program) newRunner(from reading) *Runner {
	r := &Runner{
		Program: p, Converter: from.Reader.NewConverter(), read: from.read, columns: make([]*batch.Column, len(p.leaves)+len(p.keys)),
		derivers: make([]deriver, len(p.derived)), made: make([]*batch.Batch, len(p.derived)), tests: map[*expr.Program]*expr.Evaluator{},
	}
	for i, leaf := range from.read {
		r.columns[leaf] = &r.Converter.Batch.Columns[i]
	}
	copy(r.columns[len(p.leaves):], r.Converter.KeyColumns())
	return r
}

// SetFile is as in record.Converter.
func (r *Runner) SetFile(ctx context.Context, dir string, fields map[string]string, limit int64) {
	r.file, r.failure = fileContext{ctx, dir, limit}, nil
	r.Converter.SetFile(ctx, dir, fields, limit)
	for _, trial := range r.trials {
		trial.SetFile(ctx, dir, fields, limit)
	}
}

// Failure returns the error of storage, if any, behind a bad record. Such a record must not be skipped.
func (r *Runner) Failure() error { return cmp.Or(r.Converter.Failure(), r.failure) }

func (r *Runner) fail(err error) { r.failure = cmp.Or(r.failure, err) }

// Run returns the Kept columns of the records that survive. They are valid until the Converter is reset, which must come before the next call.
func (r *Runner) Run(isPartitioned bool) *batch.Batch {
	r.begin()
	for number := range r.keep {
		r.applyRule(number)
	}
	for _, d := range r.derived {
		r.make(d)
	}
	r.checkLengths()
	if isPartitioned {
		r.chooseSplits()
	}
	return r.end()
}

// Reject takes one more of the survivors out, and returns the batch anew.
func (r *Runner) Reject(row int, fault *record.Error) *batch.Batch {
	r.reject(row, fault)
	return r.end()
}

func (r *Runner) end() *batch.Batch {
	r.sweep()
	slices.SortFunc(r.Losses, func(a, b Loss) int { return a.Record - b.Record })
	return r.assemble()
}

// DroppedBy returns the number of the keep rule that drops a record, or -1. It reads only what each rule needs, so it has an answer
// for a record that is bad in other ways.
func (r *Runner) DroppedBy(g *Given) int {
	for number, trial := range r.trials {
		trial.Converter.Reset()
		if g.AddTo(trial.Converter) != nil {
			break
		}
		trial.begin()
		trial.applyRule(number)
		if len(trial.Losses) > 0 && trial.Losses[0].Fault == nil {
			return number
		} else if len(trial.Losses) > 0 {
			break
		}
	}
	return -1
}

func (r *Runner) begin() {
	n := r.Converter.Batch.Len
	r.Survivors, r.isLost = slices.Grow(r.Survivors[:0], n)[:n], slices.Grow(r.isLost[:0], n)[:n]
	for i := range r.Survivors {
		r.Survivors[i] = i
	}
	r.Losses, r.swept, r.Splits, r.batches = r.Losses[:0], 0, r.Splits[:0], append(r.batches[:0], r.Converter.Batch)
	clear(r.isLost)
	clear(r.made)
	r.match.lookup = nil
}

func (r *Runner) lose(row int, loss Loss) {
	if !r.isLost[row] {
		loss.Record, r.isLost[row] = r.Survivors[row], true
		r.Losses = append(r.Losses, loss)
	}
}

func (r *Runner) reject(row int, fault *record.Error) { r.lose(row, Loss{Fault: fault}) }

// sweep takes the lost records out of every column.
func (r *Runner) sweep() {
	if r.swept == len(r.Losses) {
		return
	}
	r.places, r.swept = r.places[:0], len(r.Losses)
	for row, isLost := range r.isLost {
		if !isLost {
			r.Survivors[len(r.places)] = r.Survivors[row]
			if len(r.Splits) > 0 {
				r.Splits[len(r.places)] = r.Splits[row]
			}
			r.places = append(r.places, row)
		}
	}
	n := len(r.places)
	r.Survivors, r.isLost, r.Splits = r.Survivors[:n], r.isLost[:n], r.Splits[:min(n, len(r.Splits))]
	clear(r.isLost)
	for _, b := range r.batches {
		b.Keep(r.places)
	}
}

func (r *Runner) input() expr.Input {
	return expr.Input{Columns: r.columns, Len: len(r.Survivors), Skip: r.isLost}
}

func (r *Runner) need(leaves []int) {
	for _, leaf := range leaves {
		if r.owners[leaf] != nil {
			r.make(r.owners[leaf])
		}
	}
}

// make derives a feature, unless that has been done for this batch.
func (r *Runner) make(d *derivation) {
	if r.made[d.number] != nil {
		return
	}
	r.need(d.needs)
	r.sweep()
	if r.derivers[d.number] == nil {
		r.derivers[d.number] = d.newDeriver()
	}
	made := r.derivers[d.number].derive(r)
	r.made[d.number], r.batches = made, append(r.batches, made)
	for leaf := d.first; leaf < d.last; leaf++ {
		r.columns[leaf] = &made.Columns[leaf-d.first]
	}
}

// test returns whether a rule holds for each survivor, and rejects those of the others that are not skipped and have no answer.
func (r *Runner) test(rule rule, skip []bool) []bool {
	if r.tests[rule.Program] == nil {
		r.tests[rule.Program] = rule.NewEvaluator()
	}
	holds, faults := r.tests[rule.Program].Test(expr.Input{Columns: r.columns, Len: len(r.Survivors), Skip: skip})
	for _, fault := range faults {
		r.reject(fault.Record, &record.Error{Kind: kindExpression, Cause: "the rule " + display.Quote(rule.name) + ": " + fault.Cause})
	}
	return holds
}

func (r *Runner) applyRule(number int) {
	r.need(r.keep[number].Reads)
	for row, holds := range r.test(r.keep[number], r.isLost) {
		if !holds {
			r.lose(row, Loss{Rule: number})
		}
	}
}

// Columns appends the survivors' values of the features with the given keys, as they were before any was cut or padded.
func (r *Runner) Columns(dst []*batch.Column, keys ...string) []*batch.Column {
	for _, key := range keys {
		dst = append(dst, r.columns[r.leafNamed(key)])
	}
	return dst
}

// TakeUnseen is as in record.Converter.
func (r *Runner) TakeUnseen() map[string]string {
	unseen := r.Converter.TakeUnseen()
	for i, d := range r.derived {
		if own, ok := r.derivers[i].(*joiner); d.rules == nil && (!ok || !own.hasMatched) && r.Spec.Input.LookupOf(d.Feature) != nil {
			unseen[d.key] = d.key
		} else if ok {
			own.hasMatched = false
		}
	}
	return unseen
}
