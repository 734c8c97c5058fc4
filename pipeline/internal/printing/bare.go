package printing

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/columns/encode"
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
	order   []int
	ints    []int64
	floats  []float32
	strings [][]byte
}

func (r *bareReader) appendJSON(dst, record []byte) (out []byte, err error) {
	if err := encode.Parse(&r.parser, record); err != nil {
		return dst, err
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
	out = append(dst, '{')
	for _, i := range r.order {
		if out, err = r.appendEntry(append(values.AppendPrintedString(out, r.key(i)), ':'), i); err != nil {
			return dst, err
		}
		out = append(out, ',')
	}
	return closeWith(out, '}'), nil
}

// closeWith ends a list or object whose every item has a comma after it.
func closeWith(text []byte, closer byte) []byte {
	return append(bytes.TrimSuffix(text, []byte{','}), closer)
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

func (r *bareReader) appendEntry(dst []byte, i int) (_ []byte, err error) {
	if i < r.parser.Len() {
		key, view := r.parser.At(i)
		return r.appendValues(dst, view, r.scalars[string(key)])
	}
	_, steps := r.parser.ListAt(i - r.parser.Len())
	dst = append(dst, '[')
	for _, view := range steps {
		if dst, err = r.appendValues(dst, view, false); err != nil {
			return dst, err
		}
		dst = append(dst, ',')
	}
	return closeWith(dst, ']'), nil
}

func (r *bareReader) appendValues(dst []byte, view tfexample.View, isScalar bool) (_ []byte, err error) {
	r.ints, r.floats, r.strings = r.ints[:0], r.floats[:0], r.strings[:0]
	switch view.Kind() {
	case tfexample.Int64Kind:
		r.ints, err = view.AppendInt64s(r.ints)
	case tfexample.FloatKind:
		r.floats, err = view.AppendFloats(r.floats)
	default:
		r.strings, err = view.AppendBytes(r.strings)
	}
	isList := !isScalar || len(r.ints)+len(r.floats)+len(r.strings) != 1
	if isList {
		dst = append(dst, '[')
	}
	for _, v := range r.ints {
		dst = append(strconv.AppendInt(dst, v, 10), ',')
	}
	for _, v := range r.floats {
		dst = append(values.AppendFloat(dst, float64(v), 32), ',')
	}
	for _, v := range r.strings {
		if utf8.Valid(v) {
			dst = append(values.AppendPrintedString(dst, v), ',')
		} else {
			dst = append(values.AppendBase64(dst, v), ',')
		}
	}
	if isList {
		return closeWith(dst, ']'), err
	}
	return dst[:len(dst)-1], err
}
