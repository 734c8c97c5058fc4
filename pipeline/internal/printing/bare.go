package printing

import (
	"bytes"
	"slices"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/tfexample"
)

// mostSuggestions bounds the keys that are kept only to suggest one for a misspelt name.
const mostSuggestions = 10_000

// A bareReader reads records without a spec: each key has a flat list, and each feature list a list of them.
type bareReader struct {
	// only names the features to print, if not all, and seen then gathers the keys that records had.
	only []string
	seen map[string]bool
	// scalars holds the keys whose one value stands without a list.
	scalars map[string]bool
	parser  tfexample.Parser
	out     values.Tape
	order   []int
	ints    []int64
	floats  []float32
	strings [][]byte
}

func (r *bareReader) tape(record []byte) (*values.Tape, error) {
	if err := r.parser.ParseSequence(record); err != nil {
		return nil, err
	}
	if r.only != nil && r.seen == nil {
		r.seen = map[string]bool{}
	}
	r.order = r.order[:0]
	for i := range r.parser.Len() + r.parser.NumLists() {
		key := r.key(i)
		chosen := isChosen(values.ViewString(key), r.only)
		if chosen {
			r.order = append(r.order, i)
		}
		if r.only != nil && !r.seen[string(key)] && (chosen || len(r.seen) < mostSuggestions) {
			r.seen[string(key)] = true
		}
	}
	slices.SortStableFunc(r.order, func(a, b int) int { return bytes.Compare(r.key(a), r.key(b)) })
	r.out.Reset()
	r.out.BeginObject()
	for _, i := range r.order {
		r.out.KeyBytes(r.key(i))
		if err := r.addEntry(i); err != nil {
			return nil, err
		}
	}
	r.out.End()
	return &r.out, nil
}

// key numbers the feature lists after the features.
func (r *bareReader) key(i int) (key []byte) {
	if i < r.parser.Len() {
		key, _ = r.parser.At(i)
	} else {
		key, _ = r.parser.ListAt(i - r.parser.Len())
	}
	return key
}

func (r *bareReader) addEntry(i int) error {
	if i < r.parser.Len() {
		key, view := r.parser.At(i)
		return r.addValues(view, r.scalars[string(key)])
	}
	_, steps := r.parser.ListAt(i - r.parser.Len())
	r.out.BeginList()
	for _, view := range steps {
		if err := r.addValues(view, false); err != nil {
			return err
		}
	}
	r.out.End()
	return nil
}

func (r *bareReader) addValues(view tfexample.View, isScalar bool) (err error) {
	r.ints, r.floats, r.strings = r.ints[:0], r.floats[:0], r.strings[:0]
	switch view.Kind() {
	case tfexample.Int64Kind:
		r.ints, err = view.AppendInt64s(r.ints)
	case tfexample.FloatKind:
		r.floats, err = view.AppendFloats(r.floats)
	default:
		r.strings, err = view.AppendBytes(r.strings)
	}
	if !isScalar || len(r.ints)+len(r.floats)+len(r.strings) != 1 {
		r.out.BeginList()
		defer r.out.End()
	}
	for _, v := range r.ints {
		r.out.Int(v, 64)
	}
	for _, v := range r.floats {
		r.out.Float(float64(v), 32)
	}
	for _, v := range r.strings {
		r.out.String(v)
	}
	return err
}
