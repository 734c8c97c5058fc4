package jsontensor

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/serving"
)

func appendKey(dst []byte, key string) []byte {
	return append(values.AppendString(dst, []byte(key)), ':')
}

// appendItems appends n items with commas between them, inside a pair of brackets.
func appendItems(dst []byte, brackets string, n int, item elementWriter) []byte {
	dst = append(dst, brackets[0])
	for i := range n {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = item(dst, i)
	}
	return append(dst, brackets[1])
}

func appendList[T any](dst []byte, list []T, write func([]byte, T) []byte) []byte {
	return appendItems(dst, "[]", len(list), func(dst []byte, i int) []byte { return write(dst, list[i]) })
}

// A tensorWriter writes one tensor that has been checked.
type tensorWriter struct {
	name    string
	shape   []int
	element elementWriter
}

// appendPart appends the part with the given index among all those at a depth:
// the whole tensor at depth 0, a row at depth 1.
func (w *tensorWriter) appendPart(dst []byte, depth, index int) []byte {
	if depth == len(w.shape) {
		return w.element(dst, index)
	}
	length := w.shape[depth]
	return appendItems(dst, "[]", length, func(dst []byte, i int) []byte { return w.appendPart(dst, depth+1, index*length+i) })
}

// appendParts appends the same part of every tensor, under its name if there are several.
func appendParts(dst []byte, writers []tensorWriter, depth, index int) []byte {
	if len(writers) == 1 {
		return writers[0].appendPart(dst, depth, index)
	}
	return appendItems(dst, "{}", len(writers), func(dst []byte, i int) []byte {
		return writers[i].appendPart(appendKey(dst, writers[i].name), depth, index)
	})
}

// appendTensors appends a form's key and its value.
func appendTensors(dst []byte, keys formKeys, form Form, tensors map[string]Tensor) ([]byte, error) {
	if form > Columns {
		return nil, fmt.Errorf("%s is neither rows nor columns", form)
	}
	writers, err := newTensorWriters(keys[form], tensors, keys == responseKeys)
	if err != nil {
		return nil, err
	}
	dst = appendKey(dst, keys[form])
	if form == Columns {
		return appendParts(dst, writers, 0, 0), nil
	}
	rows, err := countRows(keys[form], writers)
	if err != nil {
		return nil, err
	}
	return appendItems(dst, "[]", rows, func(dst []byte, row int) []byte { return appendParts(dst, writers, 1, row) }), nil
}

func newTensorWriters(path string, tensors map[string]Tensor, isResponse bool) (writers []tensorWriter, _ error) {
	if len(tensors) == 0 {
		return nil, fmt.Errorf("%s: there are no tensors", path)
	}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		if !utf8.ValidString(name) {
			return nil, keyError(path, name, errName)
		}
		t := tensors[name]
		c, err := t.check()
		if err != nil {
			return nil, keyError(path, name, err)
		}
		if c == stringCodec && strings.HasSuffix(name, "_bytes") {
			c = base64Codec
		} else if c == stringCodec && isResponse {
			c = rawCodec
		}
		writers = append(writers, tensorWriter{name, t.Shape, c.writer(t.Values)})
	}
	return writers, nil
}

func countRows(path string, writers []tensorWriter) (int, error) {
	first := writers[0]
	for _, w := range writers {
		if len(w.shape) == 0 {
			return 0, keyError(path, w.name, errors.New("a scalar has no rows"))
		}
		if w.shape[0] != first.shape[0] {
			return 0, keyError(path, w.name, fmt.Errorf("the first dimension is %d, but that of %s is %d",
				w.shape[0], serving.KeyPath(path, first.name), first.shape[0]))
		}
	}
	return first.shape[0], nil
}
