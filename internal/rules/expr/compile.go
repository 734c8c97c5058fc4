package expr

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Program is a checked expression. It never changes, and goroutines share it.
type Program struct {
	// Reads holds the numbers of the leaves that it needs, in order.
	Reads []int
	// Demands has the keys of the features without which a condition is false, since it says "x != null" of them.
	Demands []string

	env         *Env
	ast         *ast.AST
	interpreter cel.Program
	// constants holds the value of each largest part that names nothing.
	constants map[int64]ref.Val
}

// A compilation is one expression on its way to being a Program.
type compilation struct {
	*Env
	source   schema.Expression
	subject  string
	tree     *ast.AST
	nextID   int64
	reads    []int
	problems schema.Problems
}

var factory = ast.NewExprFactory()

// Condition compiles an expression that is true or false. Subject begins the message of each problem.
func (e *Env) Condition(source schema.Expression, subject string) (*Program, schema.Problems) {
	return e.compile(source, subject, func(c *compilation, root ast.Expr) {
		if t := c.typeOf(root); t.Kind() != types.BoolKind && t.Kind() != types.DynKind {
			c.problemAt(0, "a rule must be true or false, and this is %s; compare it with something, such as != null", describe(t))
		}
	})
}

// Number compiles an expression whose result is one number.
func (e *Env) Number(source schema.Expression, subject string) (*Program, schema.Problems) {
	return e.compile(source, subject, func(c *compilation, root ast.Expr) {
		if t := c.typeOf(root); !slices.Contains([]types.Kind{types.IntKind, types.UintKind, types.DoubleKind, types.DynKind}, t.Kind()) {
			c.problemAt(0, "it must be a number, and this is %s; size(x) gives the length of a list or a text", describe(t))
		}
	})
}

// Value compiles the value of the feature with the given key.
func (e *Env) Value(source schema.Expression, key string) (*Program, schema.Problems) {
	return e.compile(source, "feature "+display.Quote(key), func(c *compilation, root ast.Expr) { c.checkFits(root, e.last[key]) })
}

func (e *Env) compile(source schema.Expression, subject string, checkResult func(*compilation, ast.Expr)) (*Program, schema.Problems) {
	c := &compilation{Env: e, source: source, subject: subject}
	if utf8.RuneCountInString(source.Text) > maxLength {
		c.problemAt(0, "an expression has at most %s characters; cut it into features with store: false", display.Number(maxLength))
		return nil, c.problems
	}
	parsed, issues := e.cel.Parse(source.Text)
	if issues.Err() != nil {
		c.explainSyntax(issues.Errors()[0])
		return nil, c.problems
	}
	c.tree = parsed.NativeRep()
	c.nextID = ast.MaxID(c.tree)
	demands := c.demands(c.tree.Expr())
	c.rewrite(c.tree.Expr(), nil)
	if c.problems != nil {
		return nil, c.problems
	}
	checked, issues := e.cel.Check(parsed)
	if issues.Err() != nil {
		c.explainTypes(issues.Errors()[0])
		return nil, c.problems
	}
	c.tree = checked.NativeRep()
	ast.PostOrderVisit(c.tree.Expr(), ast.NewExprVisitor(c.settle))
	checkResult(c, c.tree.Expr())
	slices.Sort(c.reads)
	p := &Program{Reads: slices.Compact(c.reads), Demands: demands, env: e, ast: c.tree, constants: map[int64]ref.Val{}}
	p.interpreter = c.plan(c.tree.Expr())
	c.fold(c.tree.Expr(), p.constants)
	if c.problems != nil {
		return nil, c.problems
	}
	return p, nil
}

// demands takes an expression as it was parsed.
func (c *compilation) demands(e ast.Expr) (keys []string) {
	if !isCall(e, operators.LogicalAnd, operators.NotEquals) {
		return nil
	}
	args := operands(e)
	if isCall(e, operators.LogicalAnd) {
		return append(c.demands(args[0]), c.demands(args[1])...)
	}
	if null := slices.IndexFunc(args, isNull); null >= 0 {
		if f := c.resolve(args[1-null], nil); f != nil {
			keys = append(keys, f.key)
		}
	}
	return keys
}

func (c *compilation) problemAt(index int, format string, args ...any) {
	c.problems = append(c.problems, schema.Problem{Position: c.source.Position(index), Message: c.subject + ": " + fmt.Sprintf(format, args...)})
}

func (c *compilation) problem(e ast.Expr, format string, args ...any) {
	place, _ := c.tree.SourceInfo().GetOffsetRange(e.ID())
	c.problemAt(int(place.Start), format, args...)
}

func (c *compilation) typeOf(e ast.Expr) *types.Type { return c.tree.GetType(e.ID()) }

func (c *compilation) newID() int64 {
	c.nextID++
	return c.nextID
}

func isCall(e ast.Expr, functions ...string) bool {
	return e.Kind() == ast.CallKind && slices.Contains(functions, e.AsCall().FunctionName())
}

// operands returns a call's arguments, after its target if it has one.
func operands(e ast.Expr) []ast.Expr {
	call := e.AsCall()
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return call.Args()
}

func contains(e ast.Expr, matches func(ast.Expr) bool) (found bool) {
	ast.PreOrderVisit(e, ast.NewExprVisitor(func(part ast.Expr) { found = found || matches(part) }))
	return found
}

// settle gives a checked call the form that is run.
func (c *compilation) settle(e ast.Expr) {
	if e.Kind() != ast.CallKind {
		return
	}
	name, args := e.AsCall().FunctionName(), operands(e)
	if name == "hash_bucket" {
		if buckets, ok := args[1].AsLiteral().(types.Int); ok && buckets < 1 {
			c.problem(args[1], tooFewBuckets)
		}
	}
	if operator, isLoose := strictOperators[name]; isLoose {
		c.checkComparable(e, operator, args)
		name = operator
	} else if guards[name] != nil && (name != operators.Add || isText(c.typeOf(e))) {
		name = guardedPrefix + name
	} else {
		return
	}
	e.SetKindCase(factory.NewCall(e.ID(), name, args...))
	c.tree.SetReference(e.ID(), ast.NewFunctionReference(name))
}

func (c *compilation) checkComparable(e ast.Expr, operator string, args []ast.Expr) {
	left, right := c.typeOf(args[0]), c.typeOf(args[1])
	if operator == operators.In {
		if right.Kind() != types.ListKind && right.Kind() != types.MapKind && right.Kind() != types.DynKind {
			c.problem(e, `in needs a list, and this is %s; to look inside a string write s.contains("text")`, describe(right))
		}
		if len(right.Parameters()) == 0 {
			return
		}
		right = right.Parameters()[0]
	}
	areNumbers := isNumber(left) && isNumber(right)
	if !areNumbers && left.Kind() != right.Kind() && left.Kind() != types.DynKind && right.Kind() != types.DynKind {
		c.problem(e, "%s is never equal to %s%s", describe(left), describe(right), c.conversionAdvice(typeName(left), typeName(right)))
	}
}

func isText(t *types.Type) bool { return t.Kind() == types.StringKind || t.Kind() == types.BytesKind }

func isNumber(t *types.Type) bool {
	return t.Kind() == types.IntKind || t.Kind() == types.UintKind || t.Kind() == types.DoubleKind
}

// plan makes the interpreter's program for a part of the expression.
func (c *compilation) plan(e ast.Expr) cel.Program {
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize), c.guardedFunctions()}
	// Counting the cost is slow, and without loops or guarded calls the work is in proportion to the record.
	if contains(e, needsCounting) {
		options = append(options, cel.CostLimit(costLimit), cel.CostTracking(guardedCosts{}))
	}
	program, err := c.cel.PlanProgram(ast.NewCheckedAST(ast.NewAST(e, c.tree.SourceInfo()), c.tree.TypeMap(), c.tree.ReferenceMap()), options...)
	if err != nil {
		c.problem(e, "%s", display.Escape(err.Error()))
	}
	return program
}

func (c *compilation) fold(e ast.Expr, constants map[int64]ref.Val) {
	if e.Kind() == ast.LiteralKind {
		constants[e.ID()] = e.AsLiteral()
		return
	}
	if !contains(e, func(part ast.Expr) bool { return part.Kind() == ast.IdentKind || isCall(part, nullFunction) }) {
		if program := c.plan(e); program != nil {
			value, _, err := program.Eval(cel.NoVars())
			if err != nil {
				c.problem(e, "%s", explainFailure(err))
			}
			constants[e.ID()] = value
		}
		return
	}
	for _, child := range ast.NavigateExpr(c.tree, e).Children() {
		c.fold(child, constants)
	}
}
