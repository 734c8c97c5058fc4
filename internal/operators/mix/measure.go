package mix

import (
	"math"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// kindMix is that of a record without a class or a size.
const kindMix = "mix"

// mostSize keeps the sum of any number of records within an int64.
const mostSize = 1 << 40

func (m *mix) byColumn() operator.Column {
	if m.by.Node == nil {
		return operator.SourceNumber
	}
	return m.by.Column
}

// appendName appends a record's value as weights has it.
func (m *mix) appendName(dst []byte, c *operator.Context, r *operator.Records, row int) []byte {
	column := r.Columns[m.byColumn()]
	switch {
	case m.by.Node == nil:
		return append(dst, c.SourceOf(r, row)...)
	case column.Kind == batch.Text:
		return append(dst, column.Texts.At(row)...)
	case m.by.Feature.Names != nil:
		return append(dst, m.by.Feature.Names[column.Ints[row]]...)
	case m.by.DType == schema.Bool:
		return strconv.AppendBool(dst, column.Ints[row] != 0)
	case m.by.DType == schema.Uint64:
		return strconv.AppendUint(dst, uint64(column.Ints[row]), 10)
	}
	return strconv.AppendInt(dst, column.Ints[row], 10)
}

func classOf(name []byte) int64 { return int64(xxhash.Sum64(name)) }

func (m *mix) lacksValue(column *batch.Column, row int) bool {
	switch {
	case column.Absent[row]:
		return true
	case m.by.Node == nil || m.by.Feature.Type != schema.ClassLabel:
		return false
	case column.Kind == batch.Text:
		return len(column.Texts.At(row)) == 0
	}
	return column.Ints[row] < 0
}

// measuring gives each record of train its class and its size.
func (m *mix) measuring() operator.Phase {
	made := []operator.Column{m.class, m.size}
	phase := operator.Phase{In: m.site.In, Reads: []operator.Column{m.byColumn(), operator.Split}, Makes: made, MayReject: true}
	var size *operator.Expression
	if m.settings.Size.Text != "" {
		size = m.site.Expressions().Number(m.settings.Size, "size")
		phase.Reads = append(phase.Reads, size.Reads...)
	}
	phase.Start = func(c *operator.Context) (operator.Processor, error) {
		own := &measurer{mix: m, context: c, columns: made, made: batch.New(m.out.Leaves(made))}
		if size != nil {
			own.evaluator = size.NewEvaluator()
		}
		return own, nil
	}
	return phase
}

type measurer struct {
	*mix
	context   *operator.Context
	evaluator *operator.Evaluator
	columns   []operator.Column
	made      *batch.Batch
	pieces    operator.Pieces
	// isOther marks the records of other splits.
	isOther []bool
	faults  []record.RowFault
	name    []byte
	tape    values.Tape
}

func (m *measurer) Process(r *operator.Records) error { return m.pieces.Each(r, m.fill, m.emit) }

func (m *measurer) fill(r *operator.Records) (count int) {
	m.isOther, m.faults = m.isOther[:0], m.faults[:0]
	for _, split := range r.Ints(operator.Split) {
		m.isOther = append(m.isOther, split != operator.Train)
	}
	count = m.fillSizes(r)
	classes, by := m.made.Columns[0].ResetInts(count), r.Columns[m.byColumn()]
	for row := range classes {
		classes[row] = 0
		switch {
		case m.isOther[row]:
		case m.lacksValue(by, row):
			m.reject(row, m.by.Key, "mix goes by it, so it needs a value; give it a default, or drop such records with a rule")
		default:
			m.name = m.appendName(m.name[:0], m.context, r, row)
			classes[row] = classOf(m.name)
		}
	}
	return count
}

// fillSizes returns for how many of the leading records.
func (m *measurer) fillSizes(r *operator.Records) int {
	if m.evaluator == nil {
		sizes := m.made.Columns[1].ResetInts(r.Len)
		for row := range sizes {
			sizes[row] = 1
		}
		return r.Len
	}
	vector, faults, count := m.evaluator.LeadingValues(m.evaluator.Input(r, m.isOther))
	for _, fault := range faults {
		m.reject(fault.Record, "", "the size for mix: "+fault.Cause)
	}
	sizes := m.made.Columns[1].ResetInts(count)
	for row := range sizes {
		if sizes[row] = 0; m.isOther[row] {
			continue
		}
		if sizes[row] = m.sizeAt(vector, row); sizes[row] < 0 || sizes[row] > mostSize {
			m.reject(row, "", "the size for mix must be a whole number from 0 to 2^40; for seconds or the like, write int(x * 1000.0)")
		}
	}
	return count
}

// sizeAt returns -1 for what is no whole number.
func (m *measurer) sizeAt(vector *values.Vector, row int) int64 {
	var token values.Token
	vector.Reader(row, &m.tape).Next(&token)
	switch v := token.Float64(); {
	case token.Kind == values.Int || token.Kind == values.Uint:
		return int64(token.Bits)
	case token.Kind == values.Float && v == math.Trunc(v) && math.Abs(v) <= mostSize:
		return int64(v)
	}
	return -1
}

func (m *measurer) reject(row int, feature, cause string) {
	m.faults = append(m.faults, record.RowFault{Row: row, Err: &record.Error{Feature: feature, Kind: kindMix, Cause: cause}})
}

func (m *measurer) emit(r *operator.Records) error {
	for _, fault := range m.faults {
		if fault.Row < r.Len {
			m.context.Reject(r, fault.Row, fault.Err)
		}
	}
	r.Put(m.columns, m.made)
	return m.context.Emit(r)
}
