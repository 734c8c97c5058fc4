package operator

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/expr"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// KindExpression is the kind of a record for which an expression has no result.
const KindExpression = "expression"

// Expressions compiles those of one step.
type Expressions struct {
	site     *Site
	features []schema.Feature
	columns  []Column
	env      *expr.Env
}

// NewExpressions takes the features that they may name, and the column of each leaf.
func NewExpressions(site *Site, features []schema.Feature, columns []Column) *Expressions {
	return &Expressions{site: site, features: features, columns: columns}
}

// Expressions returns the compiler for those that name the features which the step is given.
func (s *Site) Expressions() *Expressions {
	visible := s.Visible()
	return NewExpressions(s, visible.Features(), ColumnsOf(visible.Fields))
}

// environment is made only for a step that needs one, since that takes some milliseconds.
func (e *Expressions) environment() *expr.Env {
	if e.env == nil {
		var err error
		if e.env, err = expr.NewEnv(e.features); err != nil {
			panic(err) // nothing in it depends on what a user wrote
		}
	}
	return e.env
}

// An Expression is compiled. If it has a problem, its Program is nil.
type Expression struct {
	Program *expr.Program
	Reads   []Column
	// rule is the name of a condition, and columns has one for each leaf that could be named.
	rule    string
	columns []Column
}

// Condition compiles a rule. Subject stands before its name in a message.
func (e *Expressions) Condition(rule schema.Rule, subject string) *Expression {
	compiled := e.take(e.environment().Condition(rule.Expression, subject+display.Quote(rule.Name)))
	compiled.rule = rule.Name
	return compiled
}

// Number compiles one of the step's keys that gives a number for each record.
func (e *Expressions) Number(source schema.Expression, key string) *Expression {
	return e.take(e.environment().Number(source, key))
}

// Value compiles that of the feature with a key.
func (e *Expressions) Value(source schema.Expression, key string) *Expression {
	return e.take(e.environment().Value(source, key))
}

func (e *Expressions) take(program *expr.Program, problems schema.Problems) *Expression {
	for _, problem := range problems {
		if e.site.Number > 0 && strings.Contains(problem.Message, expr.NoSuchFeature) {
			problem.Message += " (" + e.site.Available() + ")"
		}
		if e.site.Number > 0 {
			problem.Message = e.site.Title() + ": " + problem.Message
		}
		*e.site.Problems = append(*e.site.Problems, problem)
	}
	compiled := &Expression{Program: program, columns: e.columns}
	for i := 0; program != nil && i < len(program.Reads); i++ {
		compiled.Reads = append(compiled.Reads, e.columns[program.Reads[i]])
	}
	return compiled
}

// DropsFor returns a rule's name if a fault is the lack of a feature of which the rule says "!= null", and else "". Either may be nil.
func (e *Expression) DropsFor(fault *record.Error) string {
	if e != nil && fault != nil && fault.Kind == "missing" && len(fault.Index) == 0 && slices.Contains(e.Program.Demands, fault.Feature) {
		return e.rule
	}
	return ""
}

// An Evaluator is one thread's means to run an expression.
type Evaluator struct {
	*expr.Evaluator
	expression *Expression
	columns    []*batch.Column
}

// NewEvaluator returns one with buffers of its own.
func (e *Expression) NewEvaluator() *Evaluator {
	return &Evaluator{e.Program.NewEvaluator(), e, make([]*batch.Column, len(e.columns))}
}

// Input returns some records as the expression reads them.
func (e *Evaluator) Input(r *Records, skip []bool) expr.Input {
	for i, leaf := range e.expression.Program.Reads {
		e.columns[leaf] = r.Columns[e.expression.Reads[i]]
	}
	return expr.Input{Columns: e.columns, Len: r.Len, Skip: skip}
}

// Holds returns whether a condition holds for each record, and rejects those that are not skipped and have no answer.
func (e *Evaluator) Holds(c *Context, r *Records, skip []bool) []bool {
	holds, faults := e.Test(e.Input(r, skip))
	for _, fault := range faults {
		cause := "the rule " + display.Quote(e.expression.rule) + ": " + fault.Cause
		c.Reject(r, fault.Record, &record.Error{Kind: KindExpression, Cause: cause})
	}
	return holds
}
