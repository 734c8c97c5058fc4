package serving

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// Records splits a request body into JSON objects, each borrowed for one call of
// yield: its instances, the rows of its inputs, or its examples merged over their
// context. A plain instance is the value of onlyFeature, and plain inputs are its
// column; both are errors if onlyFeature is "". A body with an error yields nothing.
func Records(body []byte, onlyFeature string, yield func(record []byte) bool) error {
	r, err := ScanRequest(body)
	switch {
	case err != nil:
		return err
	case r.Instances != nil && r.Inputs == nil && r.Examples == nil:
		return instanceRecords(r.Instances, onlyFeature, yield)
	case r.Inputs != nil && r.Instances == nil && r.Examples == nil:
		return columnRecords(r.Inputs, onlyFeature, yield)
	case r.Examples != nil && r.Instances == nil && r.Inputs == nil:
		return exampleRecords(&r, yield)
	}
	return errors.New(`the body must have exactly one of "instances", "inputs" and "examples"`)
}

const wantObject = "an object, since there is no single feature for a plain value"

func instanceRecords(list []byte, onlyFeature string, yield func([]byte) bool) error {
	if err := CheckFilled("instances", list); err != nil {
		return err
	}
	var instances [][]byte
	for i, instance := range Elements(list) {
		if onlyFeature == "" && !IsObject(instance) {
			return Mismatch(IndexPath("instances", i), wantObject, instance)
		}
		instances = append(instances, instance)
	}
	var wrapped []byte
	key := []byte(onlyFeature)
	for _, record := range instances {
		if onlyFeature != "" && !IsObject(record) {
			wrapped = appendObject(wrapped[:0], []member{{key, record}})
			record = wrapped
		}
		if !yield(record) {
			break
		}
	}
	return nil
}

func columnRecords(inputs []byte, onlyFeature string, yield func([]byte) bool) error {
	var row []member
	switch {
	case IsObject(inputs):
		for key, value := range Columns(inputs) {
			row = append(row, member{key, value})
		}
	case onlyFeature == "":
		return Mismatch("inputs", wantObject, inputs)
	default:
		row = []member{{[]byte(onlyFeature), inputs}}
	}
	if len(row) == 0 {
		return Mismatch("inputs", "at least one column", inputs)
	}
	cells, err := splitColumns(row)
	if err != nil {
		return err
	}
	var record []byte
	for i := range cells[0] {
		for j := range row {
			row[j].value = cells[j][i]
		}
		record = appendObject(record[:0], row)
		if !yield(record) {
			break
		}
	}
	return nil
}

// splitColumns returns the cells of each column, of which there must be equally many.
func splitColumns(columns []member) ([][][]byte, error) {
	cells := make([][][]byte, len(columns))
	for i, column := range columns {
		if !IsList(column.value) {
			return nil, Mismatch(KeyPath("inputs", column.key), "a list with a value for each row", column.value)
		}
		cells[i] = make([][]byte, 0, len(cells[0]))
		for _, cell := range Elements(column.value) {
			cells[i] = append(cells[i], cell)
		}
		if len(cells[i]) != len(cells[0]) {
			return nil, fmt.Errorf("%s has %s, but %s has %s", KeyPath("inputs", column.key), display.Count(len(cells[i]), "row"),
				KeyPath("inputs", columns[0].key), display.Number(len(cells[0])))
		}
	}
	return cells, nil
}

func exampleRecords(r *Request, yield func([]byte) bool) error {
	if err := r.CheckExamples(); err != nil {
		return err
	}
	var context []member
	if r.Context != nil {
		for key, value := range Members(r.Context) {
			context = append(context, member{key, value})
		}
	}
	merged := overlay{places: make(map[string]int)}
	var record []byte
	for _, example := range Elements(r.Examples) {
		merged.reset()
		for _, m := range context {
			merged.set(m.key, m.value)
		}
		for key, value := range Members(example) {
			merged.set(key, value)
		}
		record = appendObject(record[:0], merged.members)
		if !yield(record) {
			break
		}
	}
	return nil
}

type member struct{ key, value []byte }

// An overlay is an object in which the last of equal keys wins.
type overlay struct {
	members []member
	places  map[string]int
}

func (o *overlay) reset() {
	o.members = o.members[:0]
	clear(o.places)
}

func (o *overlay) set(key, value []byte) {
	if i, ok := o.places[string(key)]; ok {
		o.members[i].value = value
		return
	}
	o.places[values.ViewString(key)] = len(o.members)
	o.members = append(o.members, member{key, value})
}

func appendObject(dst []byte, members []member) []byte {
	dst = append(dst, '{')
	for i, m := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(values.AppendString(dst, m.key), ':'), m.value...)
	}
	return append(dst, '}')
}
