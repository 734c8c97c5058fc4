package chat

import (
	"fmt"

	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

// The limits of one rendering. A step is a turn of a loop, a call of a macro, or a number of a range.
const (
	mostSteps = 1_000_000
	mostDepth = 100
	// mostBytes bounds the output, and any text that is added to or repeated.
	mostBytes = 64 << 20
)

// A block runs a body under the limits, between two texts.
type block struct {
	nodes.Wrapper
	before, after string
}

func limit(body *nodes.Wrapper) {
	body.Nodes = []nodes.Node{&nodes.ControlStructureBlock{Location: body.Location, ControlStructure: &block{Wrapper: *body}}}
}

// Execute implements the library's control structure.
func (b *block) Execute(r *exec.Renderer, _ *nodes.ControlStructureBlock) error {
	own := runOf(r.Environment)
	own.spend(1)
	own.depth++
	if own.depth > mostDepth {
		panic(fmt.Errorf("it nests more than %d deep", mostDepth))
	}
	_, _ = r.Output.Write([]byte(b.before)) // it is in memory
	err := nodes.Walk(r, &b.Wrapper)
	_, _ = r.Output.Write([]byte(b.after))
	own.depth--
	return err
}

// A run is one rendering. It stops by a panic, since the library takes some errors for undefined values.
type run struct {
	text         []byte
	steps, depth int
}

// runKey is no name that a template can write.
const runKey = "the run"

func runOf(e *exec.Environment) *run {
	own, _ := e.Context.Get(runKey)
	return own.(*run)
}

func (r *run) spend(steps int) {
	r.steps += min(steps, mostSteps+1)
	if r.steps > mostSteps {
		panic(fmt.Errorf("it takes more than %d steps", mostSteps))
	}
}

// Write implements io.Writer.
func (r *run) Write(text []byte) (int, error) {
	r.text = append(r.text, text...)
	if len(r.text) > mostBytes {
		panic(fmt.Errorf("it writes more than %d MiB", mostBytes>>20))
	}
	return len(text), nil
}

// boundedFilter is no name that a template can write.
const boundedFilter = "the bound"

// limitGrowth checks the operands of what makes a text or a list longer, since doubling takes few steps to fill any memory.
func limitGrowth(node *nodes.BinaryExpression) {
	bound := func(operand nodes.Expression, times ...nodes.Expression) nodes.Expression {
		call := &nodes.FilterCall{Token: node.Operator.Token, Name: boundedFilter, Args: times}
		return &nodes.FilteredExpression{Expression: operand, Filters: []*nodes.FilterCall{call}}
	}
	switch node.Operator.Token.Type {
	case tokens.Addition, tokens.Tilde:
		node.Left, node.Right = bound(node.Left), bound(node.Right)
	case tokens.Multiply:
		node.Left = bound(node.Left, node.Right)
	}
}

func bounded(_ *exec.Evaluator, in *exec.Value, arguments *exec.VarArgs) *exec.Value {
	times := 1
	if len(arguments.Args) > 0 {
		times = max(arguments.First().Integer(), 1)
	}
	if in.IsString() && len(in.String()) > mostBytes/times {
		panic(fmt.Errorf("it makes a text of more than %d MiB", mostBytes>>20))
	} else if in.IsList() && in.Len() > mostSteps {
		panic(fmt.Errorf("it makes a list of more than %d items", mostSteps))
	}
	return in
}
