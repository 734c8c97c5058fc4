package lookup

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Phase returns the work of giving the records some of the features that read the table, in the given columns.
func (l *Lookup) Phase(features []schema.Feature, columns []operator.Column, in *operator.Schema) (operator.Phase, error) {
	var inRow []schema.Feature
	inRecord := slices.Clone(features)
	for i, f := range features {
		inRow = append(inRow, l.inRow(f)...)
		inRecord[i].From = nil
	}
	reader, err := record.CompilePart(&schema.Spec{Features: inRow}, nil)
	if err != nil {
		return operator.Phase{}, err
	}
	withoutRow, err := record.CompilePart(&schema.Spec{Features: inRecord}, nil)
	if err != nil {
		return operator.Phase{}, err
	}
	number := len(l.readers) - 1
	l.readers = append(l.readers, reader.NeedingAllColumns())
	start := func(c *operator.Context) (operator.Processor, error) {
		j := &joiner{lookup: l, context: c, columns: columns, values: l.table.Values[number], counts: number == 0}
		j.out, j.rows = batch.New(in.Leaves(columns)), j.values.NewAlike()
		unmatched := withoutRow.NewConverter()
		if err := unmatched.AddJSON([]byte("{}")); err != nil {
			j.needsRow = err.(*record.Error).Feature //nolint:errorlint // It is never wrapped.
		}
		j.unmatched = unmatched.Batch
		return j, nil
	}
	return operator.Phase{In: in, Reads: []operator.Column{l.By}, Makes: columns, MayReject: true, Start: start}, nil
}

// A joiner gathers some features from a table.
type joiner struct {
	lookup  *Lookup
	context *operator.Context
	columns []operator.Column
	values  *Values
	// counts says that this is the one of the lookup's phases that counts its misses.
	counts bool
	// unmatched holds the features of a record whose key the table lacks, unless the one named by needsRow makes that record bad.
	unmatched *batch.Batch
	needsRow  string

	pieces    operator.Pieces
	rows, out *batch.Batch
	firstRows []int64
	// found holds rows that are still to be added to out.
	found  []int
	faults []record.RowFault
	misses int
}

func (j *joiner) Process(r *operator.Records) error { return j.pieces.Each(r, j.fill, j.emit) }

func (j *joiner) fill(r *operator.Records) int {
	j.out.Truncate(0)
	j.faults, j.misses = j.faults[:0], 0
	keys, table := r.Columns[j.lookup.By], j.lookup.table
	mayBeBlank := keys.Kind != batch.Int || keys.Leaf.Optional || keys.Leaf.Feature.Type == schema.ClassLabel
	most := max(operator.MostMade/max(j.values.largestRow, 1), 1)
	j.firstRows = table.findAll(j.firstRows[:0], keys)
	if r.Len <= most && !mayBeBlank && j.isOneRowEach() {
		for _, row := range j.firstRows {
			j.found = append(j.found, int(row))
		}
		j.flush()
		return r.Len
	}
	for i, first := range j.firstRows {
		row := int(first)
		if mayBeBlank && keys.IsBlank(i) {
			row = -1
		}
		if row >= 0 && !j.lookup.settings.Many && j.values.IsPlain(row) {
			if j.found = append(j.found, row); len(j.found) < most {
				continue
			}
			j.flush()
		} else {
			j.flush()
			j.addOdd(keys, i, row)
		}
		if j.out.SizeBetween(0, j.out.Len) >= operator.MostMade {
			return i + 1
		}
	}
	j.flush()
	return r.Len
}

// isOneRowEach reports whether every record of the batch has just one row, which is taken as it is.
func (j *joiner) isOneRowEach() bool {
	return !j.lookup.settings.Many && len(j.values.Faults)+len(j.values.Changed) == 0 && slices.Min(j.firstRows) >= 0
}

func (j *joiner) emit(r *operator.Records) error {
	r.Put(j.columns, j.out)
	r.PutChanges(j.columns, j.out)
	for _, fault := range j.faults {
		j.context.Reject(r, fault.Row, fault.Err)
	}
	if name := j.lookup.settings.Name; j.counts {
		j.context.Count(unmatchedCount+name, j.misses)
		j.context.Count(matchedCount+name, r.Len-j.misses)
	}
	return j.context.Emit(r)
}

func (j *joiner) flush() {
	if len(j.found) > 0 {
		j.out.Append(j.values.Batch, j.found)
		j.found = j.found[:0]
	}
}

// addOdd adds a record that has no row, several, or one that was bad or changed.
func (j *joiner) addOdd(keys *batch.Column, number, first int) {
	var fault *record.Error
	switch {
	case first >= 0:
		fault = j.addRows(first)
	case j.needsRow != "":
		j.misses++
		fault = j.noRow(keys, number)
	default:
		j.misses++
		j.out.AppendRange(j.unmatched, 0, 1)
	}
	if fault == nil {
		return
	}
	j.faults = append(j.faults, record.RowFault{Row: number, Err: fault})
	for i := range j.out.Columns {
		j.out.Columns[i].Close(true)
	}
	j.out.Len++
}

func (j *joiner) addRows(first int) *record.Error {
	defer func() { j.found = j.found[:0] }()
	for row := first; row >= 0; row = j.lookup.table.Next(row) {
		if fault := j.values.Faults[row]; fault != nil {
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
	if !j.lookup.settings.Many {
		j.flush()
		return nil
	}
	j.rows.Truncate(0)
	j.rows.Append(j.values.Batch, j.found)
	for i := range j.out.Columns {
		j.out.Columns[i].AppendNested(&j.rows.Columns[i], 0, len(j.found))
		j.out.Columns[i].Close(false)
	}
	j.out.Len++
	return nil
}

func (j *joiner) noRow(keys *batch.Column, number int) *record.Error {
	const remedy = "; set optional: true or a default"
	fault, settings := &record.Error{Feature: j.needsRow, Kind: "missing"}, j.lookup.settings
	if keys.IsBlank(number) {
		fault.Cause = "the record has no " + display.Quote(settings.By) + " to look up" + remedy
		return fault
	}
	fault.Cause = "the table " + display.Quote(settings.Name) + " has no row for this key" + remedy
	fault.Value = quoteKey(keys, number)
	return fault
}
