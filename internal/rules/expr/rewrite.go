package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/parser"

	"github.com/recordmill/recordmill/internal/support/display"
)

// These functions stand in a tree for what CEL's checker would refuse. No user can write their names.
const (
	missingFunction = "@missing"
	nullFunction    = "@null"
)

// strictOperators maps the comparisons that take any two types while they are checked back to CEL's own.
var strictOperators = map[string]string{"@loose==": operators.Equals, "@loose!=": operators.NotEquals, "@loose_in": operators.In}

func isNull(e ast.Expr) bool { return e.Kind() == ast.LiteralKind && e.AsLiteral() == types.NullValue }

// rewrite readies a parsed expression for the checker, and notes what it reads. Bound holds the names of the macros' variables around it.
func (c *compilation) rewrite(e ast.Expr, bound []string) {
	if f := c.resolve(e, bound); f != nil {
		for leaf := f.first; leaf < f.last; leaf++ {
			c.reads = append(c.reads, leaf)
		}
		e.SetKindCase(c.path(f))
		return
	}
	switch e.Kind() {
	case ast.IdentKind:
		if _, isType := c.cel.CELTypeProvider().FindIdent(e.AsIdent()); !isType && !slices.Contains(bound, e.AsIdent()) {
			c.problem(e, "%s", c.unknownName(e.AsIdent()))
		}
	case ast.LiteralKind:
		if isNull(e) {
			e.SetKindCase(factory.NewCall(e.ID(), nullFunction))
		}
	case ast.SelectKind:
		if s := e.AsSelect(); s.IsTestOnly() && c.resolve(s.Operand(), bound) != nil {
			c.problem(e, "to ask whether a feature is there, compare it with null")
		}
		c.rewrite(e.AsSelect().Operand(), bound)
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		c.rewrite(loop.IterRange(), bound)
		c.rewrite(loop.AccuInit(), bound)
		for _, part := range []ast.Expr{loop.LoopCondition(), loop.LoopStep(), loop.Result()} {
			c.rewrite(part, append(slices.Clip(bound), loop.IterVar(), loop.AccuVar()))
		}
	case ast.CallKind:
		c.rewriteCall(e, bound)
	case ast.ListKind:
		for _, element := range e.AsList().Elements() {
			c.rewrite(element, bound)
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			c.rewrite(entry.AsMapEntry().Key(), bound)
			c.rewrite(entry.AsMapEntry().Value(), bound)
		}
	default:
		c.problem(e, "an expression cannot make messages")
	}
}

// resolve returns the feature that a name, features["name"], or a path through groups stands for, or nil.
func (c *compilation) resolve(e ast.Expr, bound []string) *field {
	switch {
	case e.Kind() == ast.IdentKind && !slices.Contains(bound, e.AsIdent()):
		return c.root.child(e.AsIdent())
	case e.Kind() == ast.SelectKind && !e.AsSelect().IsTestOnly():
		if group := c.resolve(e.AsSelect().Operand(), bound); group != nil && group.end == 0 {
			return group.child(e.AsSelect().FieldName())
		}
	}
	if key, ok := quotedName(e, bound); ok && c.byKey[key] != nil && c.byKey[key].start == 0 {
		return c.byKey[key]
	}
	return nil
}

// quotedName returns the name in features["name"].
func quotedName(e ast.Expr, bound []string) (string, bool) {
	if !isCall(e, operators.Index) || slices.Contains(bound, "features") {
		return "", false
	}
	args := operands(e)
	name, ok := args[1].AsLiteral().(types.String)
	return string(name), ok && args[0].Kind() == ast.IdentKind && args[0].AsIdent() == "features"
}

func (c *compilation) path(f *field) ast.Expr {
	if f.parent == c.root {
		return factory.NewIdent(c.newID(), f.variable())
	}
	return factory.NewSelect(c.newID(), c.path(f.parent), f.name)
}

func (c *compilation) rewriteCall(e ast.Expr, bound []string) {
	call, args := e.AsCall(), operands(e)
	name := call.FunctionName()
	if key, ok := quotedName(e, bound); ok {
		c.problem(args[1], "there is no feature %s%s", display.Quote(key), suggest(key, c.keys()))
		return
	}
	if call.IsMemberFunction() && args[0].Kind() == ast.IdentKind && c.cel.HasFunction(args[0].AsIdent()+"."+name) {
		args = args[1:] // as in math.abs(x), where math is no value
	} else if !c.cel.HasFunction(name) {
		c.problem(e, "%s", c.unknownFunction(name))
		return
	}
	if null := slices.IndexFunc(args, isNull); null >= 0 && (name == operators.Equals || name == operators.NotEquals) {
		args = args[1-null:][:1]
		test := factory.NewCall(c.newID(), missingFunction, args[0])
		if name == operators.NotEquals {
			test = factory.NewCall(c.newID(), operators.LogicalNot, test)
		}
		e.SetKindCase(test)
		name = missingFunction
	}
	for loose, strict := range strictOperators {
		if name == strict {
			e.SetKindCase(factory.NewCall(e.ID(), loose, args...))
		}
	}
	for _, arg := range args {
		c.rewrite(arg, bound)
	}
	if name == operators.Add {
		c.loosenObjects(args[0], args[1])
		c.loosenObjects(args[1], args[0])
	}
}

// loosenObjects lets a written list of objects be joined to a list of groups. The feature's rules then check each object.
func (c *compilation) loosenObjects(list, other ast.Expr) {
	// That is how a macro adds to its result.
	isAccumulator := other.Kind() == ast.IdentKind && other.AsIdent() == parser.HiddenAccumulatorName
	if list.Kind() != ast.ListKind || isAccumulator {
		return
	}
	for _, element := range list.AsList().Elements() {
		if element.Kind() == ast.MapKind {
			object := factory.NewMap(c.newID(), element.AsMap().Entries())
			element.SetKindCase(factory.NewCall(element.ID(), "dyn", object))
		}
	}
}
