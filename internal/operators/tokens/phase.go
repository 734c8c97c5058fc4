package tokens

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
)

// kind is that of the bad records.
const kind = "tokens"

// Phase makes the feature's columns.
func (f *Feature) Phase(in *operator.Schema) operator.Phase {
	phase := operator.Phase{In: in, Reads: operator.NewSet(f.Text, f.Other, f.Tools).List(), Makes: f.Made, MayReject: true}
	if f.Asked.Tokenizer.Chat {
		phase.Reads = append(phase.Reads, operator.HasSchema)
	}
	if f.Untrained != operator.NoColumn {
		phase.Makes = append(slices.Clip(f.Made), f.Untrained)
	}
	phase.Start = func(c *operator.Context) (operator.Processor, error) {
		m := &maker{Feature: f, context: c, columns: phase.Makes, out: batch.New(in.Leaves(phase.Makes))}
		if m.worker, _ = f.workers.Get().(*worker); m.worker == nil {
			m.worker = f.newWorker()
		}
		for i := range f.Made {
			m.outputs = append(m.outputs, &m.out.Columns[i])
		}
		return m, nil
	}
	return phase
}

// CheckOfLoss rejects the records with nothing to train on. It is apart from Phase, so that a rule may drop them first.
func (f *Feature) CheckOfLoss() operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		return operator.ProcessorFunc(func(r *operator.Records) error {
			causes := &r.Columns[f.Untrained].Texts
			for row := 0; row < r.Len && len(causes.Values) > 0; row++ {
				if cause := causes.At(row); len(cause) > 0 {
					c.Reject(r, row, &record.Error{Feature: f.Key, Kind: kind, Cause: "there is nothing to train on: " + string(cause)})
				}
			}
			return c.Emit(r)
		}), nil
	}
	return operator.Phase{Reads: []operator.Column{f.Untrained}, MayReject: true, IsCheap: true, Start: start}
}

// JudgingReadyMask makes the column Untrained for records whose loss mask was read.
func (f *Feature) JudgingReadyMask() operator.Phase {
	mask := f.Made[len(f.Made)-1]
	start := func(c *operator.Context) (operator.Processor, error) {
		causes := batch.NewColumn(batch.Scalar(schema.String))
		return operator.ProcessorFunc(func(r *operator.Records) error {
			causes.Truncate(0)
			masks := r.Columns[mask]
			for row, isAbsent := range masks.Absent {
				if isAbsent || slices.Contains(masks.Ints[masks.Start(row):masks.Start(row+1)], 1) {
					causes.AddText(nil)
				} else {
					causes.AddText([]byte("the loss mask has no 1"))
				}
			}
			r.Columns[f.Untrained] = causes
			return c.Emit(r)
		}), nil
	}
	return operator.Phase{Reads: []operator.Column{mask}, Makes: []operator.Column{f.Untrained}, IsPure: true, Start: start}
}

// A maker is one thread's means to make a feature's columns.
type maker struct {
	*Feature
	worker  *worker
	context *operator.Context
	pieces  operator.Pieces
	columns []operator.Column
	out     *batch.Batch
	// outputs are those of out's columns that are features.
	outputs []*batch.Column
	faults  []record.RowFault
}

func (m *maker) Process(r *operator.Records) error { return m.pieces.Each(r, m.fill, m.emit) }

func (m *maker) Close() error {
	m.workers.Put(m.worker)
	return nil
}

func (m *maker) fill(r *operator.Records) int {
	m.out.Truncate(0)
	m.faults = m.faults[:0]
	for row := 0; row < r.Len && m.outputs[0].Size() < operator.MostMade/4; row++ {
		isThere, err := m.add(r, row)
		if err != nil {
			m.out.Truncate(row)
			m.faults = append(m.faults, record.RowFault{Row: row, Err: &record.Error{Feature: m.Key, Kind: kind, Cause: err.Error()}})
		}
		for _, column := range m.outputs {
			if isThere {
				column.Lengths[0].Push(int64(len(column.Ints) - column.Start(row)))
			}
			column.Close(!isThere)
		}
		if m.Untrained != operator.NoColumn {
			m.addCause(isThere)
		}
		m.out.Len++
	}
	return m.out.Len
}

func (m *maker) addCause(isThere bool) {
	causes := &m.out.Columns[len(m.outputs)]
	if isThere {
		causes.Texts.Values = append(causes.Texts.Values, m.worker.untrained...)
	}
	causes.Texts.Close()
	causes.Close(false)
}

func (m *maker) emit(r *operator.Records) error {
	r.Put(m.columns, m.out)
	r.PutChanges(m.columns, m.out)
	for _, fault := range m.faults {
		m.context.Reject(r, fault.Row, fault.Err)
	}
	return m.context.Emit(r)
}
