package chat

import (
	"reflect"

	structures "github.com/nikolalohinski/gonja/v2/builtins/control_structures"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

// adapt changes a parsed template, from its leaves up. It goes by reflection, since the library can walk no expression.
func adapt(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		if none, ok := v.Interface().(*nodes.None); ok && none.Location.Val == "None" {
			// The library takes it for an undefined name.
			v.Set(reflect.ValueOf(&nodes.Name{Name: &tokens.Token{Type: tokens.Name, Val: "none", Line: none.Location.Line}}))
		}
		adapt(v.Elem())
	case reflect.Pointer:
		if !v.IsNil() && v.Type() != reflect.TypeFor[*tokens.Token]() {
			adaptNode(v)
		}
	case reflect.Slice:
		for i := range v.Len() {
			adapt(v.Index(i))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			value := reflect.New(v.Type().Elem()).Elem()
			value.Set(v.MapIndex(key))
			adapt(value)
			v.SetMapIndex(key, value)
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && v.CanAddr(); i++ {
			adapt(reflect.NewAt(v.Field(i).Type(), v.Field(i).Addr().UnsafePointer()).Elem())
		}
	}
}

func adaptNode(pointer reflect.Value) {
	if call, ok := pointer.Interface().(*nodes.Call); ok {
		call.Parent = nil // it is also below Func
	}
	adapt(pointer.Elem())
	switch node := pointer.Interface().(type) {
	case *nodes.Call:
		// The library forgets whose method it is after a parenthesis.
		if method, ok := node.Func.(*nodes.GetAttribute); ok {
			node.Parent = method.Node
		}
	case *nodes.BinaryExpression:
		limitGrowth(node)
	case *nodes.Output:
		for _, printed := range []*nodes.Expression{&node.Expression, &node.Alternative} {
			if *printed != nil {
				*printed = &nodes.FilteredExpression{Expression: *printed, Filters: []*nodes.FilterCall{{Token: node.Start, Name: "string"}}}
			}
		}
	case *structures.ForControlStructure:
		limit(node.BodyWrapper)
	case *structures.MacroControlStructure:
		limit(node.Wrapper)
	}
}
