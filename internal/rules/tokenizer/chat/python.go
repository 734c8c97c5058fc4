package chat

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/exec"
)

// pythonEnvironment is the library's, changed where it differs from Jinja under transformers.
// It has no strftime_now, so that a dataset does not depend on the day.
func pythonEnvironment() *exec.Environment {
	e := &exec.Environment{
		Context: exec.NewContext(map[string]any{"none": none, "range": numberRange, "raise_exception": raise}),
		Filters: exec.NewFilterSet(map[string]exec.FilterFunction{}).Update(builtins.Filters).Update(exec.NewFilterSet(filters)),
		Tests:   exec.NewTestSet(map[string]exec.TestFunction{}).Update(builtins.Tests),
		Methods: builtins.Methods,
	}
	for _, name := range []string{"namespace", "dict", "joiner", "cycler"} {
		function, _ := builtins.GlobalFunctions.Get(name)
		e.Context.Set(name, function)
	}
	for name, holds := range tests {
		e.Tests.Update(exec.NewTestSet(map[string]exec.TestFunction{
			name: func(_ *exec.Context, in *exec.Value, _ *exec.VarArgs) (bool, error) { return holds(in), nil },
		}))
	}
	e.Methods.Str = exec.NewMethodSet(textMethods())
	e.Methods.Dict = exec.NewMethodSet(map[string]exec.Method[map[string]any]{
		"items":  listing(func(p *exec.Pair) any { return list{p.Key.Interface(), p.Value.Interface()} }),
		"keys":   listing(func(p *exec.Pair) any { return p.Key.Interface() }),
		"values": listing(func(p *exec.Pair) any { return p.Value.Interface() }),
		"get": func(_ map[string]any, self *exec.Value, arguments *exec.VarArgs) (any, error) {
			if value, ok := self.GetItem(arguments.First().String()); ok {
				return value.Interface(), nil
			} else if len(arguments.Args) > 1 {
				return arguments.Args[1].Interface(), nil
			}
			return none, nil
		},
	})
	return e
}

func textMethods() map[string]exec.Method[string] {
	methods := map[string]exec.Method[string]{}
	for name := range strings.FieldsSeq("capitalize count endswith find format isalnum isalpha isdigit isspace join lower partition " +
		"removeprefix removesuffix replace rfind rpartition rsplit split splitlines startswith title upper") {
		if method, ok := builtins.Methods.Str.Get(name); ok {
			methods[name] = method
		}
	}
	for name, trim := range map[string]func(string, func(rune) bool) string{"strip": strings.TrimFunc, "lstrip": strings.TrimLeftFunc, "rstrip": strings.TrimRightFunc} {
		methods[name] = func(text string, _ *exec.Value, arguments *exec.VarArgs) (any, error) {
			return trim(text, stripped(arguments)), nil
		}
	}
	return methods
}

// stripped tells the characters of the argument, or else Python's white space.
func stripped(arguments *exec.VarArgs) func(rune) bool {
	if given := arguments.First(); given.IsString() {
		return func(r rune) bool { return strings.ContainsRune(given.String(), r) }
	}
	return func(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }
}

func isNone(v *exec.Value) bool {
	_, ok := v.Interface().(noneType)
	return ok
}

func isSequence(v *exec.Value) bool { return v.IsIterable() || v.IsNil() }

var tests = map[string]func(*exec.Value) bool{
	"none":     isNone,
	"iterable": isSequence,
	"sequence": isSequence,
	"boolean":  func(v *exec.Value) bool { return v.IsBool() && !isNone(v) },
	"true":     func(v *exec.Value) bool { return v.IsBool() && v.IsTrue() },
	"false":    func(v *exec.Value) bool { return v.IsBool() && !v.IsTrue() && !isNone(v) },
}

func listing(item func(*exec.Pair) any) exec.Method[map[string]any] {
	return func(_ map[string]any, self *exec.Value, _ *exec.VarArgs) (any, error) {
		items := list{}
		for _, pair := range pairsOf(self) {
			items = append(items, item(pair))
		}
		return items, nil
	}
}

var filters = map[string]exec.FilterFunction{
	"string": filter(func(in *exec.Value, _ *exec.VarArgs) any { return textOf(in) }),
	"trim": filter(func(in *exec.Value, arguments *exec.VarArgs) any {
		return strings.TrimFunc(textOf(in), stripped(arguments))
	}),
	"items": filter(func(in *exec.Value, _ *exec.VarArgs) any {
		if !in.IsDict() && !in.IsNil() {
			return errors.New("items takes an object")
		}
		items := list{}
		for _, pair := range pairsOf(in) {
			items = append(items, list{pair.Key.Interface(), pair.Value.Interface()})
		}
		return items
	}),
	"tojson":      filter(toJSON),
	boundedFilter: bounded,
	"random":      filter(func(*exec.Value, *exec.VarArgs) any { return errors.New("random would make each build differ") }),
}

func filter(apply func(in *exec.Value, arguments *exec.VarArgs) any) exec.FilterFunction {
	return func(_ *exec.Evaluator, in *exec.Value, arguments *exec.VarArgs) *exec.Value {
		if in.IsError() {
			return in
		}
		return exec.AsValue(apply(in, arguments))
	}
}

func raise(arguments *exec.VarArgs) *exec.Value {
	panic(fmt.Errorf("it says %q", arguments.First().String()))
}

func numberRange(e *exec.Evaluator, arguments *exec.VarArgs) list {
	bounds, numbers := []int{0, 0, 1}, list{}
	for i, argument := range arguments.Args {
		bounds[i] = argument.Integer()
	}
	if len(arguments.Args) == 1 {
		bounds[0], bounds[1] = 0, bounds[0]
	}
	for n, step := bounds[0], bounds[2]; step > 0 && n < bounds[1] || step < 0 && n > bounds[1]; n += step {
		runOf(e.Environment).spend(1)
		numbers = append(numbers, n)
	}
	return numbers
}
