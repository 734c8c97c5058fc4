package jsontensor

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/internal/values/serving"
)

var (
	errMissing  = errors.New("missing")
	errRepeated = errors.New("given twice")
)

// A tensorReader fills named tensors from the value of one top-level key.
type tensorReader struct {
	path    string
	names   []string // sorted, so that the same fault is always the one reported
	targets map[string]*target
	scanner jsonscan.Scanner
}

type target struct {
	builder
	name  string
	added int
}

func readTensors(path string, value []byte, form Form, dtypes map[string]DType) (map[string]Tensor, error) {
	r, err := newTensorReader(path, dtypes)
	if err != nil {
		return nil, err
	}
	if form == Columns {
		err = r.readColumns(value)
	} else {
		err = r.readRows(value)
	}
	if err != nil {
		return nil, err
	}
	tensors := make(map[string]Tensor, len(r.names))
	for _, name := range r.names {
		var leading []int
		if form == Rows {
			leading = []int{r.targets[name].added}
		}
		if tensors[name], err = r.targets[name].tensor(leading...); err != nil {
			return nil, keyError(path, name, err)
		}
	}
	return tensors, nil
}

func newTensorReader(path string, dtypes map[string]DType) (*tensorReader, error) {
	if len(dtypes) == 0 {
		return nil, fmt.Errorf("%s: the signature names no tensors", path)
	}
	r := &tensorReader{path: path, names: slices.Sorted(maps.Keys(dtypes)), targets: make(map[string]*target)}
	for _, name := range r.names {
		c, ok := codecs[dtypes[name]]
		if !ok {
			return nil, keyError(path, name, fmt.Errorf("unknown dtype %q", dtypes[name]))
		}
		r.targets[name] = &target{builder: c.newBuilder(), name: name}
	}
	return r, nil
}

func (r *tensorReader) addTo(t *target) error {
	t.added++
	return t.add(&r.scanner)
}

// missing returns the first name whose tensor has had fewer than n values.
func (r *tensorReader) missing(n int) (name string, found bool) {
	for _, name := range r.names {
		if r.targets[name].added < n {
			return name, true
		}
	}
	return "", false
}

func (r *tensorReader) wantNames() string {
	return "an object with the keys " + display.Excerpt(fmt.Sprintf("%q", r.names))
}

func (r *tensorReader) readColumns(value []byte) error {
	if !serving.IsObject(value) {
		if len(r.names) > 1 {
			return serving.Mismatch(r.path, r.wantNames(), value)
		}
		return r.readColumn(r.names[0], value)
	}
	for key, column := range serving.Columns(value) {
		if r.targets[string(key)] == nil {
			continue
		}
		if err := r.readColumn(string(key), column); err != nil {
			return err
		}
	}
	if name, found := r.missing(1); found {
		return keyError(r.path, name, errMissing)
	}
	return nil
}

func (r *tensorReader) readColumn(name string, column []byte) error {
	r.scanner.Reset(column)
	if err := r.addTo(r.targets[name]); err != nil {
		return keyError(r.path, name, err)
	}
	return nil
}

func (r *tensorReader) readRows(list []byte) error {
	if !serving.IsList(list) {
		return serving.Mismatch(r.path, "a list", list)
	}
	s := &r.scanner
	s.Reset(list[1:])
	hasNames := len(r.names) > 1 || serving.AtObject(s)
	for row := 0; s.Element(row); row++ {
		switch isObject := serving.AtObject(s); {
		case hasNames && !isObject:
			return serving.Mismatch(serving.IndexPath(r.path, row), r.wantNames(), s.Source(s.Mark()))
		case isObject && !hasNames:
			return serving.Mismatch(serving.IndexPath(r.path, row), "a plain value, like the first", s.Source(s.Mark()))
		}
		if name, err := r.readRow(row, hasNames); err != nil {
			return keyError(serving.IndexPath(r.path, row), name, err)
		}
	}
	return nil
}

// readRow returns the key at fault with an error.
func (r *tensorReader) readRow(row int, hasNames bool) (string, error) {
	if !hasNames {
		return r.names[0], r.addTo(r.targets[r.names[0]])
	}
	r.scanner.Next(new(values.Token))
	for i := 0; ; i++ {
		key, ok := r.scanner.Member(i)
		if !ok {
			break
		}
		t := r.targets[string(key)]
		if t == nil {
			return string(key), fmt.Errorf("not in the signature%s", display.Suggest(string(key), r.names))
		}
		if t.added > row {
			return t.name, errRepeated
		}
		if err := r.addTo(t); err != nil {
			return t.name, err
		}
	}
	if name, found := r.missing(row + 1); found {
		return name, errMissing
	}
	return "", nil
}
