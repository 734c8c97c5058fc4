// Package jinja renders chat templates as Jinja2 does in the sandbox of transformers, and knows where each piece of the
// text came from. What it cannot do exactly is an error that names the construct.
//
// [Parse] makes a tree whose variables are resolved to slots. A [Machine] walks it, with values that behave as Python's.
// Inside the package an error is a panic with an [*Error], which Parse and [Machine.Render] return.
package jinja

import (
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
)

// A Template never changes, and goroutines share it.
type Template struct {
	body block
	root *scope
	// globals has the names that the template may take from its caller.
	globals []string
	// HasGeneration says that it has generation blocks.
	HasGeneration bool
}

// Reads reports whether the template may take a name from its caller.
func (t *Template) Reads(name string) bool { return slices.Contains(t.globals, name) }

// An Error says why a template cannot be read or rendered.
type Error struct {
	Line  int
	Cause string
	// Undefined has the name of a value, if the cause is that it is undefined.
	Undefined string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, display.Escape(e.Cause)) }

// fail leaves the line to catch.
func fail(format string, arguments ...any) {
	panic(failure(format, arguments...))
}

func failure(format string, arguments ...any) *Error {
	return &Error{Cause: fmt.Sprintf(format, arguments...)}
}

// lacking is for what Jinja2 does and this package does not.
func lacking(format string, arguments ...any) *Error {
	return failure(format+" is not supported", arguments...)
}

func catch(err *error, line *int) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		cause.Line = *line
		cause.Undefined = strings.Clone(cause.Undefined)
		*err = cause
	default:
		panic(cause)
	}
}

// Parse reads a template with trim_blocks, lstrip_blocks, loop controls and generation blocks.
func Parse(source string) (_ *Template, err error) {
	tokens, err := lex(source)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens, template: &Template{}}
	defer catch(&err, &p.line)
	p.template.root = p.openFunction()
	p.template.body, _ = p.blockUntil()
	if len(p.unknown) > 0 {
		return nil, p.unknown[0]
	}
	p.template.globals = resolve(p.template.root)
	if slices.Contains(p.template.globals, "self") {
		panic(lacking("the variable self"))
	}
	return p.template, nil
}
