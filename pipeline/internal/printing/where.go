package printing

import (
	"errors"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/expr"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
)

// A Filter is one thread's means to test stored records. A nil one wants them all.
type Filter struct {
	decoder   *record.Decoder
	evaluator *expr.Evaluator
	columns   []*batch.Column
}

// Where compiles a condition, which may be empty, and returns what makes its filters.
func Where(spec *schema.Spec, condition string) (func() *Filter, error) {
	if condition == "" {
		return func() *Filter { return nil }, nil
	} else if spec == nil {
		return nil, errors.New("--where needs the features' types, so give a dataset's folder or --spec")
	}
	reader, err := record.CompileForReading(spec)
	if err != nil {
		return nil, err
	}
	env, err := expr.NewEnv(spec.Features)
	if err != nil {
		return nil, err
	}
	program, problems := env.Condition(schema.Expression{Text: condition}, "--where")
	return func() *Filter { return &Filter{decoder: reader.NewDecoder(), evaluator: program.NewEvaluator()} }, problems.Err()
}

// Wants reports whether the condition holds for a record.
func (f *Filter) Wants(example []byte) (bool, error) {
	if f == nil {
		return true, nil
	}
	b, err := f.decoder.Decode(example)
	if err != nil {
		return false, err
	}
	for i := len(f.columns); i < len(b.Columns); i++ {
		f.columns = append(f.columns, &b.Columns[i])
	}
	holds, faults := f.evaluator.Test(expr.Input{Columns: f.columns, Len: 1})
	if len(faults) > 0 {
		return false, errors.New("--where: " + faults[0].Cause)
	}
	return holds[0], nil
}
