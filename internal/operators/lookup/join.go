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
	unmatched, needsRow := withoutRow.NewConverter(), ""
	if err := unmatched.AddJSON([]byte("{}")); err != nil {
		needsRow = err.(*record.Error).Feature //nolint:errorlint // It is never wrapped.
	}
	for i, c := range columns {
		if coding := l.Coded[c]; coding != nil {
			l.complete(coding, number, i, &unmatched.Batch.Columns[i])
		}
	}
	start := func(c *operator.Context) (operator.Processor, error) {
		j := &joiner{lookup: l, context: c, columns: columns, values: l.table.Values[number], counts: number == 0}
		j.out, j.rows = batch.New(in.Leaves(columns)), j.values.NewAlike()
		j.unmatched, j.needsRow = unmatched.Batch, needsRow
		j.codes = batch.NewColumn(batch.Scalar(schema.Int64))
		for _, column := range columns {
			j.isSkipped = append(j.isSkipped, l.Coded[column] != nil && !c.Live().Has(column) && !c.IsRepeat())
		}
		return j, nil
	}
	makes := columns
	if number == 0 && l.Rows != operator.NoColumn {
		makes = append(slices.Clip(columns), l.Rows)
	}
	return operator.Phase{In: in, Reads: l.By, Makes: makes, MayReject: true, Start: start}, nil
}

// complete sets the functions of a coding, for a column of one of the table's Values.
func (l *Lookup) complete(coding *operator.Coding, number, column int, unmatched *batch.Column) {
	coding.Largest = func() int { return max(l.table.Values[number].largestRow, unmatched.Size()) }
	coding.Append = func(values *batch.Column, codes []int64) {
		from := &l.table.Values[number].Columns[column]
		var buffer [256]int
		rows := buffer[:0]
		for _, code := range codes {
			if code >= 0 {
				rows = append(rows, int(code))
			}
			if code < 0 || len(rows) == cap(rows) {
				values.Append(from, rows)
				rows = rows[:0]
			}
			if code < 0 {
				values.AppendRange(unmatched, 0, 1)
			}
		}
		values.Append(from, rows)
	}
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

	keys      keyColumns
	pieces    operator.Pieces
	rows, out *batch.Batch
	firstRows []int64
	codes     *batch.Column
	// isSkipped marks the columns that later steps make again from the codes, and so need not be gathered in bulk.
	isSkipped []bool
	// found holds rows that are still to be added to out.
	found  []int
	faults []record.RowFault
	misses int
}

func (j *joiner) Process(r *operator.Records) error { return j.pieces.Each(r, j.fill, j.emit) }

func (j *joiner) fill(r *operator.Records) int {
	j.out.Truncate(0)
	j.faults, j.misses = j.faults[:0], 0
	j.keys.parts = j.keys.parts[:0]
	for _, column := range j.lookup.By {
		j.keys.parts = append(j.keys.parts, r.Columns[column])
	}
	keys, table := j.keys.whole(), j.lookup.table
	mayBeBlank := keys.Kind != batch.Int || keys.Leaf.Optional || keys.Leaf.Feature.Type == schema.ClassLabel
	most := max(operator.MostMade/max(j.values.largestRow, 1), 1)
	j.firstRows = table.findAll(j.firstRows[:0], keys)
	if r.Len <= most && !mayBeBlank && j.isOneRowEach() {
		for _, row := range j.firstRows {
			j.found = append(j.found, int(row))
		}
		for i := range j.out.Columns {
			if !j.isSkipped[i] {
				j.out.Columns[i].Append(&j.values.Columns[i], j.found)
			}
		}
		j.out.Len, j.found = r.Len, j.found[:0]
		return r.Len
	}
	for i, first := range j.firstRows {
		row := int(first)
		if mayBeBlank && keys.IsBlank(i) {
			row, j.firstRows[i] = -1, -1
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
	for i, isSkipped := range j.isSkipped {
		if isSkipped {
			r.Columns[j.columns[i]] = nil
		}
	}
	if j.counts && j.context.Live().Has(j.lookup.Rows) {
		copy(j.codes.ResetInts(r.Len), j.firstRows)
		r.Columns[j.lookup.Rows] = j.codes
	}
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
		fault.Cause = "the record has no " + quoteAll(settings.Names()) + " to look up" + remedy
		return fault
	}
	fault.Cause = "the table " + display.Quote(settings.Name) + " has no row for this key" + remedy
	fault.Value = j.keys.quote(number)
	return fault
}
