package expr

import (
	"errors"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/values"
)

// An Input is some records as columns, by the numbers of their leaves. Only those that a program reads must be there.
type Input struct {
	Columns []*batch.Column
	Len     int
	// Skip, if not nil, marks the records whose results are not wanted.
	Skip []bool
}

func (in Input) skips(row int) bool { return in.Skip != nil && in.Skip[row] }

// A Fault says why an expression has no result for a record.
type Fault struct {
	Record int
	Cause  string
}

// An Evaluator is one goroutine's means to run a program. Its results are valid until its next call, and while the input is unchanged.
type Evaluator struct {
	*Program
	loader
	// loop is nil where the whole expression is for the interpreter.
	loop      loop
	loopCount int
	budget    budget
	// variables has all the batch's rows, and windows those that the loops are at.
	variables, windows map[string]*vector
	// lastWindow is how many rows last fitted the budget, which is a good guess for the next.
	lastWindow int
	nothing    vector
	// row is the one that the interpreter is at.
	row int

	faults []Fault
	holds  []bool
	out    values.Vector
	tape   values.Tape
}

// NewEvaluator returns an Evaluator with buffers of its own.
func (p *Program) NewEvaluator() *Evaluator {
	e := &Evaluator{Program: p, loader: loader{reads: p.Reads}, lastWindow: 1}
	e.variables = map[string]*vector{}
	e.windows = map[string]*vector{}
	for name, f := range p.env.variables {
		if slices.ContainsFunc(p.Reads, func(leaf int) bool { return leaf >= f.first && leaf < f.last }) {
			e.variables[name] = new(vector)
			e.windows[name] = new(vector)
		}
	}
	c := &compiler{Program: p, variables: e.windows, budget: &e.budget}
	e.loop = c.compile(p.ast.Expr())
	e.loopCount = c.loopCount
	return e
}

func (e *Evaluator) begin(in Input) {
	e.columns, e.faults = in.Columns, e.faults[:0]
	for name, v := range e.variables {
		e.load(v, e.env.variables[name], 0, in.Len)
	}
}

// ResolveName implements interpreter.Activation.
func (e *Evaluator) ResolveName(name string) (any, bool) {
	if v := e.variables[name]; v != nil {
		return v.value(e.row), true
	}
	return nil, false
}

// Parent implements interpreter.Activation.
func (e *Evaluator) Parent() interpreter.Activation { return nil }

// interpret returns nil for a row that is missing or has a fault.
func (e *Evaluator) interpret(row int) ref.Val {
	e.row = row
	value, _, err := e.interpreter.Eval(&remembering{Activation: e})
	if err != nil && !errors.Is(err, errMissing) {
		e.faults = append(e.faults, Fault{row, explainFailure(err)})
	}
	if err != nil {
		return nil
	}
	return value
}

// remembering makes each variable once for a row, however often a loop names it.
type remembering struct {
	interpreter.Activation
	lists map[string]any
}

func (r *remembering) ResolveName(name string) (any, bool) {
	if list, ok := r.lists[name]; ok {
		return list, true
	}
	value, ok := r.Activation.ResolveName(name)
	if _, isLarge := value.(traits.Iterable); isLarge {
		if r.lists == nil {
			r.lists = map[string]any{}
		}
		r.lists[name] = value
	}
	return value, ok
}

// Test returns whether a condition holds for each record. One that is missing does not.
func (e *Evaluator) Test(in Input) ([]bool, []Fault) {
	e.begin(in)
	e.holds = resize(e.holds, in.Len)
	for first := 0; first < in.Len; {
		result := e.runWindow(first, in.Len)
		holds := e.holds[first:]
		for i, s := range result.states {
			holds[i] = s == known && result.ints[i] != 0
			if s == undecided && !in.skips(first+i) {
				holds[i] = e.testRow(first + i)
			}
		}
		first += len(result.states)
	}
	return e.holds, e.faults
}

func (e *Evaluator) testRow(row int) bool {
	value := e.interpret(row)
	if _, isBool := value.(types.Bool); value != nil && !isBool {
		e.faults = append(e.faults, Fault{row, "the result is neither true nor false"})
	}
	return value == types.True
}
