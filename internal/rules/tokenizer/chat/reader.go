package chat

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/jinja"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// A reader makes a template's values from JSON, as Python's json.loads would.
type reader struct {
	machine    *jinja.Machine
	scanner    jsonscan.Scanner
	dropsNulls bool
	isTooDeep  bool
	// stack has the items, keys and values of the lists and objects that are open.
	stack   []jinja.Value
	scratch []byte
}

const mostDepth = 100

func (r *reader) read(text []byte, dropsNulls bool) (jinja.Value, error) {
	r.scanner.Reset(text)
	r.dropsNulls, r.isTooDeep = dropsNulls, false
	value := r.value(0)
	if r.isTooDeep {
		return nil, fmt.Errorf("lists and objects nest more than %d deep", mostDepth)
	}
	return value, r.scanner.End()
}

// unwrap reads JSON text for as long as the value is a string, since some programs encode twice.
func (r *reader) unwrap(value jinja.Value) (_ jinja.Value, err error) {
	for err == nil {
		text, ok := value.(*jinja.Text)
		if !ok {
			break
		}
		if isBlank(text.String()) {
			return jinja.Null{}, nil
		}
		r.scratch = append(r.scratch[:0], text.String()...)
		value, err = r.read(r.scratch, false)
	}
	return value, err
}

func (r *reader) value(depth int) jinja.Value {
	if depth > mostDepth {
		r.isTooDeep = true
		return jinja.Null{}
	}
	var token values.Token
	r.scanner.Next(&token)
	switch token.Kind {
	case values.String:
		return r.machine.NewText(token.Text)
	case values.Bool:
		return token.Bits == 1
	case values.Number:
		if !bytes.ContainsAny(token.Text, ".eEIN") {
			return jinja.ParseInt(token.Text)
		}
		f, _ := strconv.ParseFloat(string(token.Text), 64) // one too large is infinite, as in Python
		return f
	case values.List:
		return r.list(depth)
	case values.Object:
		return r.object(depth)
	}
	return jinja.Null{}
}

func (r *reader) list(depth int) *jinja.List {
	base := len(r.stack)
	for i := 0; !r.isTooDeep && r.scanner.Element(i); i++ {
		item := r.value(depth + 1)
		r.stack = append(r.stack, item)
	}
	list := r.machine.NewList(r.stack[base:])
	r.stack = r.stack[:base]
	return list
}

func (r *reader) object(depth int) *jinja.Dict {
	base := len(r.stack)
	for i := 0; !r.isTooDeep; i++ {
		name, ok := r.scanner.Member(i)
		if !ok {
			break
		}
		key := r.machine.NewText(name)
		if value := r.value(depth + 1); !r.dropsNulls || !isNull(value) {
			r.stack = append(r.stack, key, value)
		}
	}
	object := r.machine.NewDict((len(r.stack) - base) / 2)
	for i := base; i < len(r.stack); i += 2 {
		object.Set(r.stack[i].(*jinja.Text), r.stack[i+1])
	}
	r.stack = r.stack[:base]
	return object
}

func (r *reader) text(s string) *jinja.Text {
	r.scratch = append(r.scratch[:0], s...)
	return r.machine.NewText(r.scratch)
}

// newObject takes keys and values in turn. Strings among them become texts.
func (r *reader) newObject(members ...jinja.Value) *jinja.Dict {
	object := r.machine.NewDict(len(members) / 2)
	for i := 0; i < len(members); i += 2 {
		value := members[i+1]
		if s, ok := value.(string); ok {
			value = r.text(s)
		}
		object.Set(r.text(members[i].(string)), value)
	}
	return object
}

// isNull also holds for a key that is missing.
func isNull(value jinja.Value) bool {
	_, ok := value.(jinja.Null)
	return ok || value == nil
}

// member returns nil unless the value is an object with the key.
func member(value jinja.Value, key string) jinja.Value {
	if object, ok := value.(*jinja.Dict); ok {
		return object.Get(key)
	}
	return nil
}

// stringOf returns "" unless the value is a text.
func stringOf(value jinja.Value) string {
	if text, ok := value.(*jinja.Text); ok {
		return text.String()
	}
	return ""
}

// itemsOf returns nil unless the value is a list.
func itemsOf(value jinja.Value) []jinja.Value {
	if list, ok := value.(*jinja.List); ok {
		return list.Items
	}
	return nil
}

// isBlank goes by Python's white space, which a template may trim.
func isBlank(s string) bool { return strings.TrimLeftFunc(s, jinja.IsSpace) == "" }

// eachText visits the texts in a value that are not blank, and no keys.
func eachText(value jinja.Value, visit func(*jinja.Text)) {
	switch value := value.(type) {
	case *jinja.Text:
		if !isBlank(value.String()) {
			visit(value)
		}
	case *jinja.List:
		for _, item := range value.Items {
			eachText(item, visit)
		}
	case *jinja.Dict:
		for _, inner := range value.All() {
			eachText(inner, visit)
		}
	}
}

func hasText(value jinja.Value) (found bool) {
	eachText(value, func(*jinja.Text) { found = true })
	return found
}
