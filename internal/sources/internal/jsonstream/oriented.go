package jsonstream

import (
	"errors"
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// keyField takes a row's key or index, and valueField a row that is no object.
const (
	keyField   = "_key"
	valueField = "value"
)

// OpenOriented reads a table in one of the layouts of pandas' to_json. Columns names the cells of the layout "values".
// The layouts "index" and "values" stream. The others are one value, which must fit the limit on a record.
func OpenOriented(text io.Reader, orient string, columns []string, options feed.Options) feed.Reader {
	r := &reader{stream: newStream(text), options: options}
	switch orient {
	case "index":
		r.step, r.send = r.eachItem('{', '}'), sendKeyed
	case "values":
		r.step = r.eachItem('[', ']')
		r.send = func(sink feed.Sink, it item, row []byte, s *scratch) bool {
			return s.sendCells(sink, it.at, nil, row, columns)
		}
	default:
		r.step = func() (item, bool) { return item{}, r.peek() >= 0 }
		r.send = func(sink feed.Sink, it item, table []byte, s *scratch) bool {
			more, err := false, s.scanner.Check(table)
			if err == nil && orient == "split" {
				more, err = s.sendSplit(sink, it.at, table)
			} else if err == nil {
				more, err = s.sendColumns(sink, it.at, table)
			}
			return more || err != nil && sink.Reject(it.at, nil, withEncodingAdvice(err))
		}
	}
	return r
}

// eachItem steps through the lists or objects that a file has one after another.
func (s *stream) eachItem(opener, closer byte) func() (item, bool) {
	read := -1
	return func() (it item, found bool) {
		for read < 0 || !s.more(read, closer) {
			read = -1
			if s.peek() < 0 {
				return it, false
			} else if !s.accept(opener) {
				s.unexpected(`"` + string(opener) + `", as input.orient says`)
			}
			read = 0
		}
		read++
		if opener == '{' {
			it.outer = keyMember(values.AppendString(nil, []byte(s.key())))
		}
		return it, s.err == nil
	}
}

func keyMember(key []byte) []byte { return appendMember(nil, []byte(keyField), key) }

func sendKeyed(sink feed.Sink, it item, value []byte, s *scratch) bool {
	if value[0] == '{' {
		return s.expand(sink, it, value, nil)
	}
	s.record = appendMember(append(append(s.record[:0], '{'), it.outer...), []byte(valueField), value)
	return sink.JSON(it.at, closeWith(s.record, '}'))
}

// items returns the elements of a list, or the values and keys of an object. The text must be sound.
func items(s *jsonscan.Scanner, text []byte) (all [][]byte, keys []string, kind values.Kind) {
	var token values.Token
	s.Reset(text)
	s.Next(&token)
	for token.Kind == values.List && s.Element(len(all)) {
		all = append(all, s.Source(s.Mark()))
	}
	for token.Kind == values.Object {
		key, more := s.Member(len(all))
		if !more {
			break
		}
		keys = append(keys, string(key))
		all = append(all, s.Source(s.Mark()))
	}
	return all, keys, token.Kind
}

// sendCells sends a row that is a list, after the members in outer.
func (e *expander) sendCells(sink feed.Sink, at feed.Place, outer, row []byte, columns []string) bool {
	if e.scanner.Check(row) != nil {
		return sink.JSON(at, row) // which words the fault
	}
	cells, _, kind := items(&e.scanner, row)
	if kind != values.List {
		return sink.Reject(at, row, errors.New("want a list of cells, as input.orient says"))
	} else if columns != nil && len(cells) != len(columns) {
		return sink.Reject(at, row, fmt.Errorf("want %s, got %d", display.Count(len(columns), "cell"), len(cells)))
	}
	e.record = append(append(e.record[:0], '{'), outer...)
	for i, cell := range cells {
		if columns == nil {
			e.record = appendMember(e.record, []byte(values.ColumnName(i)), cell)
		} else {
			e.record = appendMember(e.record, values.View(columns[i]), cell)
		}
	}
	return sink.JSON(at, closeWith(e.record, '}'))
}

func rowPlace(table feed.Place, row int) feed.Place {
	return feed.Place{Unit: feed.Row, N: int64(row + 1), Key: table.Key + int64(row)}
}

func (e *expander) sendSplit(sink feed.Sink, at feed.Place, table []byte) (more bool, _ error) {
	parts := map[string][][]byte{}
	members, keys, _ := items(&e.scanner, table)
	for i, key := range keys {
		list, _, _ := items(&e.scanner, members[i])
		parts[key] = append([][]byte{}, list...)
	}
	index, rows, columns := parts["index"], parts["data"], []string{}
	if parts["columns"] == nil || rows == nil || index != nil && len(index) != len(rows) {
		return false, errors.New(`want an object with the lists "columns" and "data", and any "index" as long as "data"`)
	}
	for _, name := range parts["columns"] {
		var token values.Token
		e.scanner.Reset(name)
		e.scanner.Next(&token)
		columns = append(columns, string(token.Text))
	}
	more = true
	for row := 0; row < len(rows) && more; row++ {
		var outer []byte
		if index != nil {
			outer = keyMember(index[row])
		}
		more = e.sendCells(sink, rowPlace(at, row), outer, rows[row], columns)
	}
	return more, nil
}

// sendColumns takes columns that are equally long lists, or objects by each row's key.
func (e *expander) sendColumns(sink feed.Sink, at feed.Place, table []byte) (more bool, _ error) {
	columns, names, kind := items(&e.scanner, table)
	if kind != values.Object {
		return false, errors.New("want an object of columns, as input.orient says")
	}
	var rows [][]byte
	rowOf := map[string]int{}
	for i, column := range columns {
		cells, keys, kind := items(&e.scanner, column)
		switch {
		case kind == values.List && i == 0:
			rows = make([][]byte, len(cells))
		case kind == values.List && len(cells) != len(rows):
			return false, fmt.Errorf("the column %s has %s, and those before it %d", display.Quote(names[i]), display.Count(len(cells), "value"), len(rows))
		case kind != values.List && kind != values.Object:
			return false, fmt.Errorf("the column %s is neither a list nor an object", display.Quote(names[i]))
		}
		for row, cell := range cells {
			if keys != nil {
				key := keys[row]
				if _, known := rowOf[key]; !known {
					rowOf[key], rows = len(rows), append(rows, keyMember(values.AppendString(nil, []byte(key))))
				}
				row = rowOf[key]
			}
			rows[row] = appendMember(rows[row], values.View(names[i]), cell)
		}
	}
	more = true
	for row := 0; row < len(rows) && more; row++ {
		e.record = closeWith(append(append(e.record[:0], '{'), rows[row]...), '}')
		more = sink.JSON(rowPlace(at, row), e.record)
	}
	return more, nil
}
