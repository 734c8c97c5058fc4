package jinja

import "strings"

// A Value is a bool, an int, a float64, a [BigInt], a [Null], a [*Text], a [*List], a [*Dict], or something that only a
// template can make. But for namespaces, loops and generators, none changes once a template has it.
type Value any

// A BigInt has the digits of an integer that no int holds. It can be printed and compared.
type BigInt string

// Null is Python's None.
type Null struct{ field int32 }

var none Value = Null{}

// An undefined is false, empty, and prints as nothing. Any other use of it is an error.
type undefined struct {
	name string
	// cause replaces the usual message.
	cause string
}

func (u *undefined) failure() *Error {
	if u.cause != "" {
		return failure("%s", u.cause)
	}
	err := failure("%.100q is undefined", u.name)
	err.Undefined = u.name
	return err
}

// A listKind is one of the types of Python that a List stands for.
type listKind uint8

const (
	kindList listKind = iota
	kindTuple
	kindRange
	// The rest are views of a dict, which have no indices.
	kindKeys
	kindValues
	kindItems
)

var listKindNames = [...]string{"list", "tuple", "range", "dict_keys", "dict_values", "dict_items"}

// A List is any sequence but a text.
type List struct {
	Items []Value
	kind  listKind
	field int32
	// canGrow says that the capacity beyond Items is this list's own, for the next sum to take over.
	canGrow bool
}

func (l *List) isView() bool { return l.kind >= kindKeys }

// A namespace is the only thing whose attributes can be set.
type namespace struct{ attributes *Dict }

// A function is a global one, or a method with its object.
type function struct {
	name string
	self Value
	run  builtin
}

func isNone(v Value) bool {
	_, ok := v.(Null)
	return ok
}

func isUndefined(v Value) bool {
	_, ok := v.(*undefined)
	return ok
}

// isGiven reports whether an optional argument is there, and is not None.
func isGiven(v Value) bool { return v != nil && !isNone(v) }

// isTrue takes a missing argument for false.
func isTrue(v Value) bool {
	switch v := v.(type) {
	case bool:
		return v
	case nil, Null, *undefined:
		return false
	case *Text:
		return v.s != ""
	case *List:
		return len(v.Items) > 0
	case *Dict:
		return len(v.entries) > 0
	case int:
		return v != 0
	case float64:
		return v != 0
	}
	return true
}

// asInt takes a bool too, as Python does.
func asInt(v Value) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

func asFloat(v Value) (float64, bool) {
	if n, ok := asInt(v); ok {
		return float64(n), true
	}
	f, ok := v.(float64)
	return f, ok
}

func isNumber(v Value) bool {
	switch v.(type) {
	case bool, int, float64, BigInt:
		return true
	}
	return false
}

func wantInt(v Value) int {
	n, ok := asInt(v)
	if !ok {
		panic(misuse("want an integer, got %s", v))
	}
	return n
}

func intOr(v Value, otherwise int) int {
	if v == nil {
		return otherwise
	}
	return wantInt(v)
}

func wantText(v Value) *Text {
	text, ok := v.(*Text)
	if !ok {
		panic(misuse("want a string, got %s", v))
	}
	return text
}

// misuse puts the types of values into a message, unless the cause is that one is undefined.
func misuse(format string, values ...Value) *Error {
	for _, v := range values {
		if u, ok := v.(*undefined); ok {
			return u.failure()
		}
		format = strings.Replace(format, "%s", typeName(v), 1)
	}
	return &Error{Cause: format}
}

func typeName(v Value) string {
	switch v := v.(type) {
	case Null:
		return "None"
	case *undefined:
		return "something undefined"
	case bool:
		return "a bool"
	case int:
		return "an integer"
	case BigInt:
		return "an integer of more than 64 bits"
	case float64:
		return "a float"
	case *Text:
		return "a string"
	case *List:
		return "a " + listKindNames[v.kind]
	case *Dict:
		return "a dict"
	case *namespace:
		return "a namespace"
	case *generator:
		return "a generator"
	case *loop:
		return "a loop"
	case *cycler:
		return "a cycler"
	case *macro:
		return "a macro"
	case *function:
		return "the function " + v.name
	}
	return "an unknown value"
}
