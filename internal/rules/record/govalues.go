package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// maxGoDepth ends a walk through values that point to themselves.
const maxGoDepth = 200

// goValues writes Go values onto a tape.
type goValues struct {
	tape    values.Tape
	structs map[reflect.Type][]structField
}

type structField struct {
	name  string
	index []int
	rank  int
}

var (
	timeType    = reflect.TypeFor[time.Time]()
	numberType  = reflect.TypeFor[json.Number]()
	rawJSONType = reflect.TypeFor[json.RawMessage]()
)

func (g *goValues) tokens(record any) (*values.Tape, *Error) {
	g.tape.Reset()
	if err := g.add(reflect.ValueOf(record), 0); err != nil {
		return nil, &Error{Kind: kindType, Cause: err.Error()}
	}
	return &g.tape, nil
}

func (g *goValues) add(v reflect.Value, depth int) error {
	if depth > maxGoDepth {
		return fmt.Errorf("the value nests more than %d deep", maxGoDepth)
	}
	switch kind := v.Kind(); {
	case kind == reflect.Invalid, kind == reflect.Map && v.IsNil():
		g.tape.Null()
	case kind == reflect.Pointer, kind == reflect.Interface:
		return g.add(v.Elem(), depth+1)
	case kind == reflect.Bool:
		g.tape.Bool(v.Bool())
	case v.CanInt():
		g.tape.Int(v.Int(), 64)
	case v.CanUint():
		g.tape.Uint(v.Uint(), 64)
	case v.CanFloat():
		g.tape.Float(v.Float(), uint8(v.Type().Bits()))
	case v.Type() == numberType && jsonscan.IsNumber(values.View(v.String())):
		g.tape.Add(values.Token{Kind: values.Number, Text: values.View(v.String())})
	case kind == reflect.String:
		g.tape.String(values.View(v.String()))
	case v.Type() == rawJSONType:
		g.tape.Add(values.Token{Kind: values.Bytes, Width: values.JSONBytes, Text: v.Bytes()})
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		g.tape.Bytes(v.Bytes())
	case kind == reflect.Slice, kind == reflect.Array:
		return g.addList(v, depth)
	case v.Type() == timeType:
		// As text, a time has no unit for an integer feature to take by mistake.
		g.tape.String(v.Interface().(time.Time).UTC().AppendFormat(nil, time.RFC3339Nano))
	case kind == reflect.Struct:
		return g.addStruct(v, depth)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return g.addMap(v, depth)
	default:
		return fmt.Errorf("a record cannot hold a value of type %s", v.Type())
	}
	return nil
}

func (g *goValues) addList(v reflect.Value, depth int) error {
	g.tape.BeginList()
	for i := range v.Len() {
		if err := g.add(v.Index(i), depth+1); err != nil {
			return err
		}
	}
	g.tape.End()
	return nil
}

// addMap sorts the keys, so that a feature of type json gets the same text every time.
func (g *goValues) addMap(v reflect.Value, depth int) error {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
	g.tape.BeginObject()
	for _, key := range keys {
		g.tape.Key(key.String())
		if err := g.add(v.MapIndex(key), depth+1); err != nil {
			return err
		}
	}
	g.tape.End()
	return nil
}

func (g *goValues) addStruct(v reflect.Value, depth int) error {
	g.tape.BeginObject()
	for _, field := range g.fieldsOf(v.Type()) {
		value, err := v.FieldByIndexErr(field.index)
		if err != nil {
			continue // inside a nil embedded pointer
		}
		g.tape.Key(field.name)
		if err := g.add(value, depth+1); err != nil {
			return err
		}
	}
	g.tape.End()
	return nil
}

func (g *goValues) fieldsOf(t reflect.Type) []structField {
	fields, known := g.structs[t]
	if known {
		return fields
	}
	all := appendFields(nil, t, nil, []reflect.Type{t})
	for i, f := range all {
		// As in encoding/json, a name is the least embedded field's, or a tagged one's, and nobody's in a tie.
		isRival := func(other structField) bool { return other.name == f.name && other.rank <= f.rank }
		if !slices.ContainsFunc(all[:i], isRival) && !slices.ContainsFunc(all[i+1:], isRival) {
			fields = append(fields, f)
		}
	}
	if g.structs == nil {
		g.structs = map[reflect.Type][]structField{}
	}
	g.structs[t] = fields
	return fields
}

// appendFields appends the fields of t, which stands at index inside some types, and those of the structs that it embeds without a name.
func appendFields(dst []structField, t reflect.Type, index []int, inside []reflect.Type) []structField {
	for i := range t.NumField() {
		f, path := t.Field(i), append(slices.Clip(index), i)
		name, _, _ := strings.Cut(cmp.Or(f.Tag.Get("recordmill"), f.Tag.Get("json")), ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch isEmbedded := f.Anonymous && inner.Kind() == reflect.Struct && inner != timeType; {
		case name == "-", !f.IsExported() && !isEmbedded:
		case name != "" || !isEmbedded:
			dst = append(dst, structField{cmp.Or(name, f.Name), path, 2*len(path) - min(len(name), 1)})
		case !slices.Contains(inside, inner):
			dst = appendFields(dst, inner, path, append(inside, inner))
		}
	}
	return dst
}

// goValue reads a value back.
func goValue(r values.Reader) any {
	var t values.Token
	r.Next(&t)
	switch t.Kind {
	case values.Object:
		object := map[string]any{}
		for key, more := r.Member(0); more; key, more = r.Member(len(object)) {
			object[string(key)] = goValue(r)
		}
		return object
	case values.List:
		list := []any{}
		for r.Element(len(list)) {
			list = append(list, goValue(r))
		}
		return list
	case values.Bool:
		return t.Bits != 0
	case values.Int, values.Time:
		return int64(t.Bits)
	case values.Uint:
		return t.Bits
	case values.Float:
		if t.Width == 64 {
			return t.Float64()
		}
		return float32(t.Float64())
	case values.String:
		return string(t.Text)
	case values.JSON:
		return json.RawMessage(slices.Clone(t.Text))
	}
	return append([]byte{}, t.Text...)
}
