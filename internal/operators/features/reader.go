package features

import (
	"context"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/python"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
)

// Rules are those by which the records of some files are read. They never change.
type Rules struct {
	reading reader
	// trials has one for each keep rule.
	trials []trial
	python *python.Pool
}

// A reader takes some columns from the input.
type reader struct {
	program             *record.Program
	columns, keyColumns []operator.Column
}

// A trial reads only what one keep rule needs, and applies that.
type trial struct {
	condition *operator.Expression
	reader    reader
	links     []operator.Link
}

// Variant returns what a file shares with all others that ForFile gives the same rules for, or "" if those are the spec's own.
func (r *Rules) Variant(file sources.File) string {
	switch {
	case file.IsInDataset:
		return "dataset " + storage.Dir(file.Path)
	case r.renamedFields(file) != nil:
		return "split " + file.Split
	}
	return ""
}

func (r *Rules) input() *schema.Input { return &r.reading.program.Spec().Input }

func (r *Rules) renamedFields(file sources.File) map[string]string {
	for _, split := range r.input().Splits {
		if split.Name == file.Split {
			return split.Fields
		}
	}
	return nil
}

// ForFile returns the rules for a dataset's shard, or for a file of a split that has other names for some fields.
func (r *Rules) ForFile(ctx context.Context, file sources.File) (*Rules, error) {
	if file.IsInDataset {
		stored, err := sources.StoredSpec(ctx, storage.Dir(file.Path))
		if stored == nil {
			return r, err
		}
		return r.adapted(func(p *record.Program) (*record.Program, error) { return p.ForDataset(stored) })
	}
	return r.Renamed(r.renamedFields(file))
}

// Renamed returns the rules for input that has other names for some fields.
func (r *Rules) Renamed(fields map[string]string) (*Rules, error) {
	if fields == nil {
		return r, nil
	}
	return r.adapted(func(p *record.Program) (*record.Program, error) { return p.Renamed(fields) })
}

func (r *Rules) adapted(adapt func(*record.Program) (*record.Program, error)) (_ *Rules, err error) {
	own := &Rules{reading: r.reading, trials: slices.Clone(r.trials), python: r.python}
	if own.reading.program, err = adapt(r.reading.program); err != nil {
		return nil, err
	}
	for i, trial := range r.trials {
		if own.trials[i].reader.program, err = adapt(trial.reader.program); err != nil {
			return nil, err
		}
	}
	return own, nil
}

// Settings returns some settings of reading with what the spec says of its input.
func (r *Rules) Settings(settings sources.Settings) *sources.Settings {
	program := r.reading.program
	settings.Input = *r.input()
	settings.Wants = program.Wants
	settings.OnlyField = program.OnlyField()
	settings.IsField = program.ReadsColumn
	settings.Python, settings.IsImage = r.python, program.ReadsImage
	return &settings
}

// NamesFiles reports whether records name files to be read, so that little input is much work.
func (r *Rules) NamesFiles() bool { return r.reading.program.NamesFiles() }

// TriesRulesFirst reports whether reading a whole record costs so much that [Reader.DroppedBy] should come before it.
func (r *Rules) TriesRulesFirst() bool { return len(r.trials) > 0 && r.NamesFiles() }

// A Reader is one thread's means to turn input into records. They are added to its Converter.
type Reader struct {
	Converter *record.Converter

	reader  reader
	records *operator.Records
	trials  []*trialReader
}

type trialReader struct {
	*Reader
	condition *operator.Expression
	chain     operator.Chain
	// loss is what the chain has made of the last record.
	loss *operator.Loss
}

// NewReader returns one whose records have room for so many columns.
func (r *Rules) NewReader(task *operator.Task, columns int) (*Reader, error) {
	own := r.reading.start(columns)
	for _, trial := range r.trials {
		t := &trialReader{Reader: trial.reader.start(columns), condition: trial.condition}
		t.chain = operator.Chain{Task: task, ListsDropped: true, OnRepeatedLoss: func(loss operator.Loss) { t.loss = &loss }}
		if err := t.chain.Start(trial.links, operator.Discard); err != nil {
			return nil, err
		}
		own.trials = append(own.trials, t)
	}
	return own, nil
}

func (r reader) start(columns int) *Reader {
	own := &Reader{Converter: r.program.NewConverter(), reader: r, records: operator.NewRecords(columns)}
	own.records.Source = new(operator.Source)
	return own
}

// SetFile says where the next records come from. Fields are those that the file's path gives.
func (r *Reader) SetFile(task *operator.Task, source *operator.Source, fields map[string]string) {
	r.records.Source = source
	r.Converter.SetFile(task.Ctx, source.Dir, fields, int64(task.Env.MaxRecordSize))
	for _, trial := range r.trials {
		trial.SetFile(task, source, fields)
	}
}

// Records returns those of the converter's batch. They are valid until it is reset, which must come before the next call.
func (r *Reader) Records() *operator.Records {
	r.records.Reset(r.reader.columns, r.Converter.Batch)
	r.records.PutChanges(r.reader.columns, r.Converter.Batch)
	if len(r.reader.keyColumns) == 0 {
		return r.records
	}
	for i, column := range r.Converter.KeyColumns() {
		r.records.Columns[r.reader.keyColumns[i]] = column
	}
	return r.records
}

// DroppedBy returns the name of the keep rule that drops a record, or "". It reads only what each
// rule needs, so it has an answer for a record that is bad in other ways.
func (r *Reader) DroppedBy(g *Given) string {
	for _, t := range r.trials {
		t.loss = nil
		t.Converter.Reset()
		if err := g.AddTo(t.Converter); err != nil {
			fault, _ := errors.AsType[*record.Error](err)
			return t.condition.DropsFor(fault)
		}
		if t.chain.Process(t.Records()) != nil {
			return ""
		} else if t.loss != nil {
			return t.loss.Rule
		}
	}
	return ""
}
