package steps

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/steps/table"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A lookup is a table, and the features that read it.
type lookup struct {
	*schema.Lookup
	by int // an operand
	// readers has a program for each of those features, as one row gives it.
	readers []*record.Program
	table   *table.Table
}

func (p *Program) findLookups() {
	for i := range p.Spec.Input.Lookups {
		l := &lookup{Lookup: &p.Spec.Input.Lookups[i]}
		l.by, p.lookups = p.operand(l.By, true), append(p.lookups, l)
	}
}

// lookupKeys returns how many of the keys are for lookups. They come first.
func (p *Program) lookupKeys() int {
	return len(slices.DeleteFunc(slices.Clone(p.keys), func(key record.Key) bool { return !key.IsOptional }))
}

func (p *Program) lookupOf(at place) *lookup {
	for _, l := range p.lookups {
		if at.isOutermost && p.Spec.Input.LookupOf(at.Feature) == l.Lookup {
			return l
		}
	}
	return nil
}

func (c *compiler) lookUp(d *derivation, l *lookup) {
	inRow := *d.Feature
	if l.Many {
		inRow.SequenceRank, inRow.Optional = inRow.SequenceRank-1, false
		if len(inRow.Shape) > 0 {
			inRow.Shape = inRow.Shape[1:]
		}
		if inRow.Default == "[]" && inRow.SequenceRank == 0 {
			inRow.Default = ""
		}
	}
	var reader *record.Program
	if path := d.InputPath(); len(path) > 1 {
		reader = c.alone(inRow, d.key, path[1:])
	} else {
		var err error
		reader, err = record.CompilePart(&schema.Spec{Features: inRow.Features}, nil)
		c.note(err)
	}
	if l.by < len(c.leaves) {
		d.needs = []int{l.by}
	}
	number, whole := len(l.readers), c.alone(*d.Feature, d.key, nil)
	l.readers = append(l.readers, reader)
	d.newDeriver = func() deriver {
		j := &joiner{lookup: l, key: d.key, values: l.table.Values[number], out: batch.New(c.leaves[d.first:d.last])}
		j.rows = j.values.NewAlike()
		if unmatched := whole.NewConverter(); unmatched.AddJSON([]byte("{}")) == nil {
			j.unmatched = unmatched.Batch
		}
		return j
	}
}

// A joiner gathers one feature from a table.
type joiner struct {
	*lookup
	key    string
	values *table.Values
	// unmatched holds the feature of a record whose key the table lacks. It is nil if that record is bad.
	unmatched  *batch.Batch
	rows, out  *batch.Batch
	found      []int
	hasMatched bool
}

func (j *joiner) derive(r *Runner) *batch.Batch {
	j.out.Truncate(0)
	j.found = j.found[:0]
	for record, row := range r.firstRows(j.lookup) {
		if row >= 0 && !j.Many && j.values.IsPlain(row) {
			j.found = append(j.found, row)
			continue
		}
		j.flush()
		if fault := j.addOdd(row); fault != nil {
			if row < 0 {
				fault = j.noRow(r.columns[j.by], record)
			}
			r.reject(record, fault)
			for i := range j.out.Columns {
				j.out.Columns[i].Close(true)
			}
			j.out.Len++
		}
	}
	j.flush()
	return j.out
}

func (j *joiner) flush() {
	if len(j.found) == 0 {
		return
	}
	for i := range j.out.Columns {
		j.out.Columns[i].Append(&j.values.Columns[i], j.found)
	}
	j.out.Len, j.hasMatched, j.found = j.out.Len+len(j.found), true, j.found[:0]
}

var errUnmatched = new(record.Error)

// addOdd adds a record that has no row, several, or one that was bad or changed.
func (j *joiner) addOdd(first int) *record.Error {
	if first < 0 && j.unmatched == nil {
		return errUnmatched
	} else if first < 0 {
		j.out.Append(j.unmatched, []int{0})
		return nil
	}
	for row := first; row >= 0; row = j.table.Next(row) {
		if fault := j.values.Faults[row]; fault != nil {
			j.found = j.found[:0]
			return fault
		}
		j.found = append(j.found, row)
	}
	for _, row := range j.found {
		for _, change := range j.values.Changed[row] {
			change.Record = j.out.Len
			j.out.Changes = append(j.out.Changes, change)
		}
	}
	if !j.Many {
		return nil
	}
	j.rows.Truncate(0)
	for i := range j.out.Columns {
		j.rows.Columns[i].Append(&j.values.Columns[i], j.found)
		j.out.Columns[i].AppendNested(&j.rows.Columns[i], 0, len(j.found))
		j.out.Columns[i].Close(false)
	}
	j.out.Len, j.hasMatched, j.found = j.out.Len+1, true, j.found[:0]
	return nil
}

func (j *joiner) noRow(keys *batch.Column, row int) *record.Error {
	const remedy = "; set optional: true or a default"
	if keys.Absent[row] {
		return &record.Error{Feature: j.key, Kind: "missing", Cause: "the record has no " + display.Quote(j.By) + " to look up" + remedy}
	}
	cause := "the table " + display.Quote(j.Name) + " has no row for this key" + remedy
	return &record.Error{Feature: j.key, Kind: "missing", Cause: cause, Value: display.Quote(record.AppendKeyText(nil, keys, row))}
}

// firstRows returns the first row of a table that has each survivor's key, or -1.
func (r *Runner) firstRows(l *lookup) []int {
	m := &r.match
	if m.lookup == l && len(m.rows) == len(r.Survivors) {
		return m.rows
	}
	m.lookup, m.rows = l, m.rows[:0]
	for row, keys := 0, r.columns[l.by]; row < len(r.Survivors); row++ {
		switch {
		case keys.Absent[row]:
			m.rows = append(m.rows, -1)
		case l.by >= len(r.leaves):
			m.rows = append(m.rows, l.table.Find(keys.Texts.At(row)))
		default:
			m.key = record.AppendKeyText(m.key[:0], keys, row)
			m.rows = append(m.rows, l.table.Find(m.key))
		}
	}
	return m.rows
}

// A match is the last answer of firstRows, which the features of one table share.
type match struct {
	lookup *lookup
	rows   []int
	key    []byte
}
