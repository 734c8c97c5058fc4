package expr

import (
	"errors"
	"slices"
	"strings"
	_ "time/tzdata" // so that a worker without a database of zones gives the same hours

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	celfunctions "cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// costLimit is in the interpreter's units: about one for a step, or for ten bytes of text.
const costLimit = 1_000_000

var errTooCostly = errors.New("the expression is too much work for this record")

// guards refuse a call before it is made. The interpreter counts a cost only afterwards, when the memory has been taken.
var guards = func() map[string]func(args []ref.Val) error {
	all := map[string]func([]ref.Val) error{
		"replace":       func(args []ref.Val) error { return checkGrowth(args[0], count(args[0], args[1])*size(args[2])) },
		"regex.replace": func(args []ref.Val) error { return checkGrowth(args[0], size(args[0])*size(args[2])/4) },
		"join": func(args []ref.Val) error {
			return checkGrowth(args[0], deepSize(args[0])+size(args[0])*size(args[len(args)-1])*bit(len(args) > 1))
		},
		"format":   func(args []ref.Val) error { return checkGrowth(args[0], deepSize(args[1])) },
		"flatten":  func(args []ref.Val) error { return checkGrowth(args[0], deepSize(args[0])) },
		"distinct": func(args []ref.Val) error { return checkGrowth(args[0], size(args[0])*size(args[0])) },
		"split":    func(args []ref.Val) error { return checkAtMost(count(args[0], args[1]), mostPieces) },
		// Only the + of texts is guarded.
		operators.Add: func(args []ref.Val) error { return checkAtMost(size(args[0])+size(args[1]), mostJoined) },
	}
	for name := range timeParts {
		all[name] = func(args []ref.Val) error {
			if len(args) > 1 && args[1] == types.String("Local") {
				return errors.New(`the zone "Local" differs between machines; name one, such as "Europe/Paris"`)
			}
			return nil
		}
	}
	return all
}()

const (
	guardedPrefix = "@guarded_"
	mostGrowth    = 32 << 20
	// mostJoined bounds the bytes of a text that + makes, and mostPieces the list that split makes.
	mostJoined = 128 << 20
	mostPieces = 8 << 20
)

func isGuarded(name string) bool { return strings.HasPrefix(name, guardedPrefix) }

// needsCounting reports whether a part of an expression can take work out of all proportion to its operands.
func needsCounting(e ast.Expr) bool {
	if e.Kind() != ast.CallKind {
		return e.Kind() == ast.ComprehensionKind
	}
	name := e.AsCall().FunctionName()
	return name == "lists.range" || isGuarded(name) && !isCall(e, guardedPrefix+operators.Add, guardedPrefix+"split")
}

func size(v ref.Val) int64 {
	switch v := v.(type) {
	case types.String:
		return int64(len(v))
	case traits.Sizer:
		return int64(v.Size().(types.Int))
	}
	return 1
}

// deepSize stops counting past the limit, since a small list can hold a large one many times.
func deepSize(v ref.Val) (total int64) {
	list, ok := v.(traits.Lister)
	if !ok {
		return size(v)
	}
	for each := list.Iterator(); total <= mostGrowth && each.HasNext() == types.True; {
		total += 8 + deepSize(each.Next())
	}
	return total
}

func count(text, part ref.Val) int64 {
	s, _ := text.(types.String)
	p, _ := part.(types.String)
	return int64(strings.Count(string(s), string(p)))
}

func checkGrowth(input ref.Val, bytes int64) error { return checkAtMost(bytes, mostGrowth+size(input)) }

func checkAtMost(amount, most int64) error {
	if amount > most {
		return errTooCostly
	}
	return nil
}

func (e *Env) guardedFunctions() cel.ProgramOption {
	var guarded []*celfunctions.Overload
	declared := e.cel.Functions()
	for name, guard := range guards {
		bindings, _ := declared[name].Bindings() // the environment has been built from them
		own := bindings[slices.IndexFunc(bindings, func(b *celfunctions.Overload) bool { return b.Operator == name })]
		call := func(args ...ref.Val) ref.Val {
			switch err := guard(args); {
			case err != nil:
				return types.WrapErr(err)
			case len(args) == 1 && own.Unary != nil:
				return own.Unary(args[0])
			case len(args) == 2 && own.Binary != nil:
				return own.Binary(args[0], args[1])
			}
			return own.Function(args...)
		}
		guarded = append(guarded, &celfunctions.Overload{
			Operator: guardedPrefix + name, Function: call,
			Unary: func(a ref.Val) ref.Val { return call(a) }, Binary: func(a, b ref.Val) ref.Val { return call(a, b) },
		})
	}
	return cel.Functions(guarded...) //nolint:staticcheck // These have no declarations, since they are named after the check.
}

// guardedCosts prices the calls that the interpreter no longer knows by name.
type guardedCosts struct{}

func (guardedCosts) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	switch {
	case function == guardedPrefix+"distinct":
		return new(uint64(1 + size(args[0])*size(args[0])/50))
	case function == guardedPrefix+operators.Add:
		return new(uint64(1 + size(result)/10))
	case function == guardedPrefix+"split":
		return new(uint64(1 + size(args[0])/10 + size(result)))
	case function == "sum", function == "mean":
		return new(uint64(1 + size(args[0])/10))
	case isGuarded(function), slices.Contains([]string{"normalize", "hash", "hash_bucket", "sha256", "bucket"}, function):
		return new(uint64(1 + (size(args[0])+size(args[len(args)-1])+size(result))/100))
	}
	return nil
}
