// Package where tests stored records by conditions, which see the values as they are stored.
package where

import (
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/expr"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/container"
)

// A Filter is one condition or several, of which any may hold. It never changes, and goroutines share it.
type Filter struct {
	// Features are those of the spec's own that the conditions read. Nothing else of a record is decoded.
	Features []schema.Feature
	// Keys has those of the leaves that they read.
	Keys []string

	subject  string
	reader   *record.Program
	programs []*expr.Program
}

// Compile takes the spec of the stored records. Subject begins each message.
func Compile(spec *schema.Spec, subject string, conditions ...string) (*Filter, error) {
	whole, err := compile(spec, subject, conditions)
	if err != nil {
		return nil, err
	}
	part := *spec
	part.Features = slices.DeleteFunc(slices.Clone(spec.Features), func(f schema.Feature) bool {
		return !slices.ContainsFunc(schema.LeavesOf(f), func(l schema.Leaf) bool { return slices.Contains(whole.Keys, l.Key) })
	})
	if len(part.Features) == 0 {
		part.Features = spec.Features
	}
	part.Output.SupervisedKeys = [2]string{}
	part.Input = schema.Input{}
	f, err := compile(&part, subject, conditions)
	if err == nil {
		f.reader, err = record.CompileForReading(&part)
	}
	return f, err
}

func compile(spec *schema.Spec, subject string, conditions []string) (*Filter, error) {
	env, err := expr.NewEnv(spec.Features)
	if err != nil {
		return nil, err
	}
	f, leaves := &Filter{Features: spec.Features, subject: subject}, spec.Leaves()
	for _, condition := range conditions {
		program, problems := env.Condition(schema.Expression{Text: condition}, subject)
		if err := problems.Err(); err != nil {
			return nil, err
		}
		f.programs = append(f.programs, program)
		for _, leaf := range program.Reads {
			f.Keys = append(f.Keys, leaves[leaf].Key)
		}
	}
	return f, nil
}

// A Tester is one goroutine's means to apply a filter.
type Tester struct {
	subject    string
	decoder    *record.Decoder
	evaluators []*expr.Evaluator
	holds      []bool
}

// NewTester returns one without records.
func (f *Filter) NewTester() *Tester {
	t := &Tester{subject: f.subject, decoder: f.reader.NewDecoder()}
	t.decoder.IgnoresOthers = true
	t.decoder.Reset()
	for _, program := range f.programs {
		t.evaluators = append(t.evaluators, program.NewEvaluator())
	}
	return t
}

// Add takes a record for the next test.
func (t *Tester) Add(example []byte) error { return t.decoder.Add(example) }

// A Fault says why a condition has no result for the record with a number.
type Fault struct {
	Record int
	Err    error
}

// Test reports for each record that was added whether a condition holds, and forgets the records.
// A condition does not hold where it has a fault, or a value is missing. The result is valid until the next call.
func (t *Tester) Test() (holds []bool, faults []Fault) {
	defer t.decoder.Reset()
	b := t.decoder.Batch()
	t.holds = slices.Grow(t.holds[:0], b.Len)[:b.Len]
	clear(t.holds)
	for i := 0; i < len(t.evaluators) && b.Len > 0; i++ {
		own, ownFaults := t.evaluators[i].Test(expr.Input{Columns: b.Pointers(), Len: b.Len})
		for record, isTrue := range own {
			t.holds[record] = t.holds[record] || isTrue
		}
		for _, fault := range ownFaults {
			faults = append(faults, Fault{fault.Record, errors.New(t.subject + ": " + fault.Cause)})
		}
	}
	return t.holds, faults
}

// TestAll is Add and Test for the records of a scan, up to the first that has an error. It gives a record its fault.
func (t *Tester) TestAll(records []container.Record) []bool {
	for i := range records {
		if records[i].Err == nil {
			records[i].Err = t.Add(records[i].Data)
		}
		if records[i].Err != nil {
			break
		}
	}
	holds, faults := t.Test()
	for _, fault := range faults {
		records[fault.Record].Err = fault.Err
	}
	return holds
}
