package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// An Input is some records as columns, by the numbers of their leaves. Only those that a program reads must be there.
type Input struct {
	Columns []*batch.Column
	Len     int
	// Skip, if not nil, marks the records whose results are not wanted.
	Skip []bool
}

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
	variables map[string]*vector
	nothing   vector
	// row is the one that the interpreter is at.
	row int

	faults []Fault
	holds  []bool
	out    values.Vector
	tape   values.Tape
}

// NewEvaluator returns an Evaluator with buffers of its own.
func (p *Program) NewEvaluator() *Evaluator {
	e := &Evaluator{Program: p, loader: loader{reads: p.Reads}, variables: map[string]*vector{}}
	for name, f := range p.env.variables {
		if slices.ContainsFunc(p.Reads, func(leaf int) bool { return leaf >= f.first && leaf < f.last }) {
			e.variables[name] = new(vector)
		}
	}
	e.loop = (&compiler{Program: p, variables: e.variables}).compile(p.ast.Expr())
	return e
}

func (e *Evaluator) run(in Input) *vector {
	e.columns, e.faults = in.Columns, e.faults[:0]
	for name, v := range e.variables {
		e.load(v, e.env.variables[name], 0, in.Len)
	}
	if e.loop != nil {
		return e.loop(in.Len)
	}
	for row := range e.nothing.start(in.Len).states {
		e.nothing.giveUp(row)
	}
	return &e.nothing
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
	result := e.run(in)
	e.holds = resize(e.holds, in.Len)
	for row, s := range result.states {
		e.holds[row] = s == known && result.ints[row] != 0
		if s == undecided && (in.Skip == nil || !in.Skip[row]) {
			value := e.interpret(row)
			if _, isBool := value.(types.Bool); value != nil && !isBool {
				e.faults = append(e.faults, Fault{row, "the result is neither true nor false"})
			}
			e.holds[row] = value == types.True
		}
	}
	return e.holds, e.faults
}

var tokenKinds = map[types.Kind]values.Kind{
	types.BoolKind: values.Bool, types.IntKind: values.Int, types.UintKind: values.Uint, types.DoubleKind: values.Float,
	types.StringKind: values.String, types.BytesKind: values.Bytes, types.TimestampKind: values.Time,
}

// Values returns each record's value as an input format would give it. It is null where it is missing, skipped or has a fault.
func (e *Evaluator) Values(in Input) (*values.Vector, []Fault) {
	result, out := e.run(in), &e.out
	out.Kind, out.Nulls = tokenKinds[result.kind], resize(out.Nulls, in.Len)
	for row, s := range result.states {
		isSkipped := in.Skip != nil && in.Skip[row]
		out.Nulls[row] = s == missing || isSkipped
		if s == undecided && !isSkipped {
			out.Kind = values.Invalid
		}
	}
	switch out.Kind {
	case values.Invalid:
		e.writeRows(result)
	case values.String, values.Bytes:
		out.Text, out.Spans = out.Text[:0], resize(out.Spans, in.Len)
		for row, text := range result.texts {
			out.Spans[row] = simd.Span{}
			if !out.Nulls[row] {
				out.Spans[row], out.Text = simd.Span{Start: uint32(len(out.Text)), Length: uint32(len(text))}, append(out.Text, text...)
			}
		}
	default:
		out.Ints, out.Floats, out.Unit = withoutNulls(out.Ints, result.ints, out.Nulls), withoutNulls(out.Floats, result.floats, out.Nulls), result.unit
	}
	return out, e.faults
}

func withoutNulls[T int64 | float64](dst, list []T, nulls []bool) []T {
	dst = append(dst[:0], list...)
	for row := range dst {
		if nulls[row] {
			dst[row] = 0
		}
	}
	return dst
}

func (e *Evaluator) writeRows(result *vector) {
	out := &e.out
	e.tape.Reset()
	out.Tape, out.Marks = &e.tape, out.Marks[:0]
	for row, s := range result.states {
		out.Marks = append(out.Marks, e.tape.Len())
		switch {
		case out.Nulls[row]:
			e.tape.Null()
		case s == known:
			result.write(&e.tape, row)
		default:
			room := mostGrowth / 8
			if err := writeValue(&e.tape, e.interpret(row), &room); err != nil {
				e.faults, out.Marks[row] = append(e.faults, Fault{row, err.Error()}), e.tape.Len()
				e.tape.Null()
			}
		}
	}
	out.Nulls = out.Nulls[:0]
}

func (v *vector) write(tape *values.Tape, row int) {
	switch {
	case v.states[row] != known:
		tape.Null()
	case v.kind == types.ListKind && v.items.kind == types.IntKind:
		tape.Ints(v.items.ints[v.spans[row].start:v.spans[row].end])
	case v.kind == types.ListKind:
		tape.BeginList()
		for i := v.spans[row].start; i < v.spans[row].end; i++ {
			v.items.write(tape, i)
		}
		tape.End()
	case v.kind == types.StructKind:
		tape.BeginObject()
		for _, name := range slices.Sorted(maps.Keys(v.members)) {
			tape.Key(name)
			v.members[name].write(tape, row)
		}
		tape.End()
	case v.kind == types.DoubleKind:
		tape.Float(v.floats[row], 0)
	case v.kind == types.StringKind || v.kind == types.BytesKind:
		tape.Add(values.Token{Kind: tokenKinds[v.kind], Text: values.View(v.texts[row])})
	default:
		tape.Add(values.Token{Kind: tokenKinds[v.kind], Bits: uint64(v.ints[row]), Unit: v.unit})
	}
}

// writeValue counts room down, since a cheap list can hold a large one many times.
func writeValue(tape *values.Tape, value ref.Val, room *int) (err error) {
	*room--
	if *room < 0 {
		return errTooCostly
	}
	switch v := value.(type) {
	case nil, types.Null, *types.Err:
		tape.Null()
	case *types.Optional:
		return writeValue(tape, v.GetValue(), room)
	case types.Bool:
		tape.Bool(bool(v))
	case types.Int:
		tape.Int(int64(v), 64)
	case types.Uint:
		tape.Uint(uint64(v), 64)
	case types.Double:
		tape.Float(float64(v), 0)
	case types.String:
		tape.Text(values.View(string(v)))
		*room -= len(v) / 64
	case types.Bytes:
		tape.Bytes(v)
		*room -= len(v) / 64
	case types.Timestamp:
		tape.Time(countOf(v.Time))
	case traits.Lister:
		tape.BeginList()
		for each := v.Iterator(); err == nil && each.HasNext() == types.True; {
			err = writeValue(tape, each.Next(), room)
		}
		tape.End()
	case traits.Mapper:
		return writeObject(tape, v, room)
	default:
		return fmt.Errorf("a feature cannot hold a %s", value.Type().TypeName())
	}
	return err
}

func writeObject(tape *values.Tape, object traits.Mapper, room *int) (err error) {
	var names []string
	for each := object.Iterator(); each.HasNext() == types.True; {
		name, ok := each.Next().(types.String)
		names = append(names, string(name))
		if !ok {
			return errors.New("a map's keys must be strings")
		}
	}
	slices.Sort(names)
	tape.BeginObject()
	for i := 0; i < len(names) && err == nil; i++ {
		tape.Key(names[i])
		err = writeValue(tape, object.Get(types.String(names[i])), room)
	}
	tape.End()
	return err
}
