package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

var tokenKinds = map[types.Kind]values.Kind{
	types.BoolKind: values.Bool, types.IntKind: values.Int, types.UintKind: values.Uint, types.DoubleKind: values.Float,
	types.StringKind: values.String, types.BytesKind: values.Bytes, types.TimestampKind: values.Time,
}

// Values returns each record's value as an input format would give it. It is null where it is missing, skipped or has a fault.
// Nothing bounds the memory that this takes: see LeadingValues.
func (e *Evaluator) Values(in Input) (*values.Vector, []Fault) {
	e.begin(in)
	var result *vector
	if e.loop != nil {
		result = e.runLoops(0, in.Len, math.MaxInt)
	}
	if result == nil {
		result = e.undecided(in.Len)
	}
	e.writeResults(in, result, math.MaxInt)
	return &e.out, e.faults
}

// LeadingValues is Values for only the first count records: as many as fit a few MiB, and at least one if there is any.
func (e *Evaluator) LeadingValues(in Input) (vector *values.Vector, faults []Fault, count int) {
	e.begin(in)
	result := e.undecided(0)
	if in.Len > 0 {
		result = e.runWindow(0, in.Len)
	}
	count = e.writeResults(in, result, mostResults)
	return &e.out, e.faults, count
}

// writeResults fills e.out until that holds room bytes, and returns how many rows it has.
func (e *Evaluator) writeResults(in Input, result *vector, room int) (count int) {
	out := &e.out
	out.Kind, out.Nulls = tokenKinds[result.kind], resize(out.Nulls, len(result.states))
	clear(out.Nulls)
	if in.Skip != nil || !result.isAllKnown() {
		e.markNulls(in, result)
	}
	switch out.Kind {
	case values.Invalid:
		return e.writeRows(result, room)
	case values.String, values.Bytes:
		return e.writeTexts(result, room)
	}
	out.Ints = withoutNulls(out.Ints, result.ints, out.Nulls)
	out.Floats = withoutNulls(out.Floats, result.floats, out.Nulls)
	out.Unit = result.unit
	return len(result.states)
}

// markNulls also takes the output's kind away, if the interpreter has a row.
func (e *Evaluator) markNulls(in Input, result *vector) {
	out := &e.out
	for row, s := range result.states {
		out.Nulls[row] = s == missing || in.skips(row)
		if s == undecided && !out.Nulls[row] {
			out.Kind = values.Invalid
		}
	}
}

func withoutNulls[T int64 | float64](dst, list []T, nulls []bool) []T {
	dst = append(dst[:0], list...)
	for row := simd.CountLeadingFalse(nulls); row < len(dst); row++ {
		if nulls[row] {
			dst[row] = 0
		}
	}
	return dst
}

func (e *Evaluator) writeTexts(result *vector, room int) (count int) {
	out := &e.out
	out.Text, out.Spans = out.Text[:0], resize(out.Spans, len(result.texts))
	for ; count < len(result.texts) && len(out.Text) < room; count++ {
		out.Spans[count] = simd.Span{}
		if text := result.texts[count]; !out.Nulls[count] {
			out.Spans[count] = simd.Span{Start: uint32(len(out.Text)), Length: uint32(len(text))}
			out.Text = append(out.Text, text...)
		}
	}
	out.Spans, out.Nulls = out.Spans[:count], out.Nulls[:count]
	return count
}

func (e *Evaluator) writeRows(result *vector, room int) (count int) {
	out := &e.out
	e.tape.Release()
	out.Tape, out.Marks = &e.tape, out.Marks[:0]
	for ; count < len(result.states) && room > 0; count++ {
		out.Marks = append(out.Marks, e.tape.Len())
		size, err := e.writeRow(result, count)
		room -= size
		if err != nil {
			e.faults = append(e.faults, Fault{count, err.Error()})
			out.Marks[count] = e.tape.Len()
			e.tape.Null()
		}
	}
	out.Nulls = out.Nulls[:0]
	return count
}

// writeRow returns about how many bytes the value will take in a column.
func (e *Evaluator) writeRow(result *vector, row int) (size int, err error) {
	switch {
	case e.out.Nulls[row]:
		e.tape.Null()
		return 0, nil
	case result.states[row] == known:
		size = result.write(&e.tape, row)
	default:
		w := valueWriter{tape: &e.tape}
		err = w.write(e.interpret(row))
		size = w.size()
	}
	if size > mostResult {
		return size, errTooCostly
	}
	return size, err
}

// write returns the size as writeRow does.
func (v *vector) write(tape *values.Tape, row int) (size int) {
	switch {
	case v.states[row] != known:
		tape.Null()
	case v.kind == types.ListKind && v.items.kind == types.IntKind:
		tape.Ints(v.items.ints[v.spans[row].start:v.spans[row].end])
		size = 8 * v.spans[row].len()
	case v.kind == types.ListKind:
		tape.BeginList()
		for i := v.spans[row].start; i < v.spans[row].end; i++ {
			size += v.items.write(tape, i)
		}
		tape.End()
	case v.kind == types.StructKind:
		tape.BeginObject()
		for _, name := range slices.Sorted(maps.Keys(v.members)) {
			tape.Key(name)
			size += v.members[name].write(tape, row)
		}
		tape.End()
	case v.kind == types.DoubleKind:
		tape.Float(v.floats[row], 0)
	case v.kind == types.StringKind || v.kind == types.BytesKind:
		tape.Add(values.Token{Kind: tokenKinds[v.kind], Text: values.View(v.texts[row])})
		size = len(v.texts[row])
	default:
		tape.Add(values.Token{Kind: tokenKinds[v.kind], Bits: uint64(v.ints[row]), Unit: v.unit})
	}
	return 8 + size
}

// A valueWriter writes one result of the interpreter. It counts as it goes, since a cheap list can hold a large one many times.
type valueWriter struct {
	tape              *values.Tape
	values, textBytes int
}

func (w *valueWriter) size() int { return 8*w.values + w.textBytes }

func (w *valueWriter) write(value ref.Val) error {
	w.values++
	if w.values > mostGrowth/8 || w.size() > mostResult {
		return errTooCostly
	}
	switch v := value.(type) {
	case nil, types.Null, *types.Err:
		w.tape.Null()
	case *types.Optional:
		return w.write(v.GetValue())
	case types.Bool:
		w.tape.Bool(bool(v))
	case types.Int:
		w.tape.Int(int64(v), 64)
	case types.Uint:
		w.tape.Uint(uint64(v), 64)
	case types.Double:
		w.tape.Float(float64(v), 0)
	case types.String:
		w.writeText(values.String, values.View(string(v)))
	case types.Bytes:
		w.writeText(values.Bytes, v)
	case types.Timestamp:
		w.tape.Time(countOf(v.Time))
	case traits.Lister:
		return w.writeList(v)
	case traits.Mapper:
		return w.writeObject(v)
	default:
		return fmt.Errorf("a feature cannot hold a %s", value.Type().TypeName())
	}
	return nil
}

// writeText copies a short text, which may be a part of a huge one that would else be kept for it.
func (w *valueWriter) writeText(kind values.Kind, text []byte) {
	if len(text) < mostResults && w.size() < mostResults {
		text = w.tape.Copy(text)
	}
	w.tape.Add(values.Token{Kind: kind, Text: text})
	w.textBytes += len(text)
}

func (w *valueWriter) writeList(list traits.Lister) error {
	w.tape.BeginList()
	defer w.tape.End()
	for each := list.Iterator(); each.HasNext() == types.True; {
		if err := w.write(each.Next()); err != nil {
			return err
		}
	}
	return nil
}

func (w *valueWriter) writeObject(object traits.Mapper) error {
	var names []string
	for each := object.Iterator(); each.HasNext() == types.True; {
		name, ok := each.Next().(types.String)
		if !ok {
			return errors.New("a map's keys must be strings")
		}
		names = append(names, string(name))
	}
	slices.Sort(names)
	w.tape.BeginObject()
	defer w.tape.End()
	for _, name := range names {
		w.tape.Key(name)
		w.textBytes += len(name)
		if err := w.write(object.Get(types.String(name))); err != nil {
			return err
		}
	}
	return nil
}
