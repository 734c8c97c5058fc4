package features

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/expr"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/values"
)

// A filler gives a table's rows to a converter, which makes a derivation's values from them.
type filler struct {
	context   *operator.Context
	columns   []operator.Column
	converter *record.Converter
	table     values.Columns
	// setRows fills the table's vectors for the leading records. It returns how many, and those that have no value.
	setRows func(*operator.Records) (int, []record.RowFault)

	pieces operator.Pieces
	faults []record.RowFault
}

func newFiller(c *operator.Context, rules *record.Program, names []string, columns []operator.Column) *filler {
	f := &filler{context: c, columns: columns, converter: rules.NewConverter()}
	f.converter.KeepsBadRows = true
	f.table.Table = &values.Table{Columns: names, IsTyped: true, Point: '.'}
	f.table.Vectors = make([]values.Vector, len(names))
	f.converter.NamedFiles = c.NamedFiles(rules)
	return f
}

func (f *filler) Process(r *operator.Records) error { return f.pieces.Each(r, f.fill, f.emit) }

func (f *filler) fill(r *operator.Records) (done int) {
	rows, faults := f.setRows(r)
	f.faults = append(f.faults[:0], faults...)
	task := f.context.Task
	f.converter.Reset()
	f.converter.SetFile(task.Ctx, cmp.Or(r.Source.Dir, task.Env.Spec.Dir), nil, int64(task.Env.MaxRecordSize))
	for done < rows && f.converter.Held < operator.MostMade {
		done, faults, _ = f.converter.AddRows(&f.table, done, rows) // only a table of cells can fail as a whole
		f.faults = append(f.faults, faults...)
	}
	f.context.Fail(f.converter.Failure())
	return done
}

func (f *filler) emit(r *operator.Records) error {
	for _, fault := range f.faults {
		if fault.Row < r.Len && f.context.Err() == nil {
			f.context.Reject(r, fault.Row, fault.Err)
		}
	}
	r.Put(f.columns, f.converter.Batch)
	r.PutChanges(f.columns, f.converter.Batch)
	return f.context.Emit(r)
}

// compute returns the phase of a feature that has a value.
func (d *derivations) compute(at place) operator.Phase {
	s := d.step
	value, rules := d.expressions.Value(at.feature.Value, at.key), s.alone(at, nil)
	columns := s.columns[at.first:at.last]
	start := func(c *operator.Context) (operator.Processor, error) {
		f, evaluator := newFiller(c, rules, []string{at.key}, columns), value.NewEvaluator()
		f.setRows = func(r *operator.Records) (int, []record.RowFault) {
			vector, faults, count := evaluator.LeadingValues(evaluator.Input(r, nil))
			f.table.Vectors[0] = *vector
			return count, asRowFaults(at.key, faults)
		}
		return f, nil
	}
	return operator.Phase{In: s.asMade, Reads: value.Reads, Makes: columns, MayReject: true, Start: start}
}

func asRowFaults(key string, faults []expr.Fault) (rows []record.RowFault) {
	for _, fault := range faults {
		rows = append(rows, record.RowFault{Row: fault.Record, Err: &record.Error{Feature: key, Kind: operator.KindExpression, Cause: fault.Cause}})
	}
	return rows
}

// These match an expression that spells NaN, or an infinity.
var (
	asksForNaN      = regexp.MustCompile(`(?i)["'][-+]?nan["']`)
	asksForInfinity = regexp.MustCompile(`(?i)["'][-+]?(inf|infinity)["']`)
)

// checkOfResults returns the phases that reject a record for which an expression has made NaN or an infinity
// from finite numbers. They come after the rules, which may drop such a record.
func (d *derivations) checkOfResults(later *operator.Later) (phases []operator.Phase) {
	s := d.step
	for _, own := range d.all {
		if own.feature.Value.Text == "" {
			continue
		}
		for _, c := range s.columns[own.first:own.last] {
			isUsed := s.keys[c] != "" || later.Read.Has(c) || s.site.Spec.Steps != nil
			if !isUsed || !s.asMade.Leaf(c).DType.IsFloat() {
				continue
			}
			if sources, texts := d.floatSources(c); !asksForInfinity.MatchString(texts) {
				phases = append(phases, checkOfResult(s.asMade, c, sources, asksForNaN.MatchString(texts)))
			}
		}
	}
	return phases
}

// floatSources returns the floats that a computed column is made from, and that are not computed themselves.
// It also returns the expressions on the way, and their defaults.
func (d *derivations) floatSources(computed operator.Column) (sources []operator.Column, texts string) {
	for _, c := range d.closure([]operator.Column{computed}).List() {
		leaf := d.step.asMade.Leaf(c)
		if maker := d.makers[c]; maker != nil && maker.feature.Value.Text != "" {
			// A default may be NaN, as that of a list with fill is.
			texts += maker.feature.Value.Text + ` "` + leaf.Feature.Default + `" `
		} else if leaf.DType.IsFloat() {
			sources = append(sources, c)
		}
	}
	return sources, texts
}

func isNotFinite(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) }

// firstNotFinite returns the index of a record's first such value, or -1.
func firstNotFinite(c *batch.Column, record int) int {
	start := c.Start(record)
	if i := slices.IndexFunc(c.Floats[start:c.Start(record+1)], isNotFinite); i >= 0 && !c.Absent[record] {
		return start + i
	}
	return -1
}

func firstInfinite(c *batch.Column, start, end int) int {
	for i := start; i < end; i++ {
		if math.IsInf(c.Floats[i], 0) {
			return i
		}
	}
	return -1
}

func checkOfResult(in *operator.Schema, computed operator.Column, sources []operator.Column, allowsNaN bool) operator.Phase {
	const cause = "its value is no finite number, though all that it is made from is; " +
		`keep such records out with a rule, or ask for the result, as in x > 0.0 ? log(x) : double("NaN")`
	start := func(c *operator.Context) (operator.Processor, error) {
		return operator.ProcessorFunc(func(r *operator.Records) error {
			column := r.Columns[computed]
			if !slices.ContainsFunc(column.Floats, isNotFinite) {
				return c.Emit(r)
			}
			for row := range r.Len {
				i := firstNotFinite(column, row)
				if allowsNaN && i >= 0 {
					i = firstInfinite(column, i, column.Start(row+1))
				}
				if i < 0 || slices.ContainsFunc(sources, func(s operator.Column) bool { return firstNotFinite(r.Columns[s], row) >= 0 }) {
					continue
				}
				value := string(values.AppendFloat(nil, column.Floats[i], 64))
				c.Reject(r, row, &record.Error{Feature: in.Leaf(computed).Key, Kind: operator.KindExpression, Cause: cause, Value: value})
			}
			return c.Emit(r)
		}), nil
	}
	return operator.Phase{In: in, Reads: append(sources, computed), MayReject: true, Start: start}
}
