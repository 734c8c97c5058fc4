package infer

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/tfexample"
)

const (
	flatValues = "/ragged_flat_values"
	rowLengths = "/ragged_row_lengths_"
)

// A raggedKey is what the row lengths beside a key's flat values say.
type raggedKey struct{ rank, itemSize int }

// Example sees each key as a list, and each feature list as a list of them.
func (s *sample) Example(at feed.Place, record []byte) bool {
	s.hasExamples = true
	var tape values.Tape
	tape.BeginObject()
	err := encode.Parse(&s.parser, record)
	for i := 0; err == nil && i < s.parser.Len(); i++ {
		if key, view := s.parser.At(i); !bytes.Contains(key, []byte(rowLengths)) {
			name, isRagged := bytes.CutSuffix(key, []byte(flatValues))
			tape.KeyBytes(name)
			var count int
			count, err = addList(&tape, view)
			if isRagged {
				s.noteRagged(string(name), count)
			}
		}
	}
	for i := 0; err == nil && i < s.parser.NumLists(); i++ {
		key, steps := s.parser.ListAt(i)
		tape.KeyBytes(key)
		tape.BeginList()
		for _, step := range steps {
			_, stepErr := addList(&tape, step)
			err = cmp.Or(err, stepErr)
		}
		tape.End()
	}
	tape.End()
	if err != nil {
		return s.Reject(at, nil, err)
	}
	return s.Tape(at, &tape)
}

func addList(tape *values.Tape, view tfexample.View) (count int, err error) {
	tape.BeginList()
	defer tape.End()
	switch view.Kind() {
	case tfexample.Int64Kind:
		ints, err := view.AppendInt64s(nil)
		for _, v := range ints {
			tape.Int(v, 64)
		}
		return len(ints), err
	case tfexample.FloatKind:
		floats, err := view.AppendFloats(nil)
		for _, v := range floats {
			tape.Float(float64(v), 32)
		}
		return len(floats), err
	}
	texts, err := view.AppendBytes(nil)
	for _, v := range texts {
		tape.String(v)
	}
	return len(texts), err
}

func (s *sample) noteRagged(name string, count int) {
	if s.ragged == nil {
		s.ragged = map[string]*raggedKey{}
	}
	key := cmp.Or(s.ragged[name], &raggedKey{})
	s.ragged[name], key.rank = key, 1
	var innermost []int64
	for view, ok := s.parser.Lookup(name + rowLengths + "0"); ok; view, ok = s.parser.Lookup(name + rowLengths + strconv.Itoa(key.rank-1)) {
		innermost, _ = view.AppendInt64s(nil) // a build names any fault
		key.rank++
	}
	items := 0
	for _, length := range innermost {
		items += int(length)
	}
	if size := count / max(items, 1); size > 0 && key.itemSize == 0 {
		key.itemSize = size
	} else if size > 0 && size != key.itemSize {
		key.itemSize = schema.Unknown
	}
}

// reshapeExamples turns stored lists into what they stand for: scalars, ragged features and sequences.
func (s *sample) reshapeExamples() {
	slices.SortFunc(s.root.names, strings.Compare)
	unwrap := func(list *shape) *shape {
		if list.shortest != 1 || list.longest != 1 {
			return list
		}
		return list.element
	}
	for name, field := range s.root.fields {
		switch key := s.ragged[name]; {
		case key != nil:
			inner := field.element
			wrap := func(length int) {
				inner = &shape{values: field.values, first: field.first, lists: 2, shortest: length, longest: max(length, 1), element: inner}
			}
			if key.itemSize > 1 || key.itemSize == schema.Unknown {
				wrap(key.itemSize)
			}
			for range key.rank {
				wrap(0)
			}
			s.root.fields[name] = inner
		case field.element == nil: // it is from a folder's name
		case field.element.has(aList):
			field.shortest, field.element = 0, unwrap(field.element)
		default:
			s.root.fields[name] = unwrap(field)
		}
		// What is stored as text must stay text.
		for inner := s.root.fields[name]; inner != nil; inner = inner.element {
			inner.notTime = true
		}
	}
}
