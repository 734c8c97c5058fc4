package record

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// An Error says why a record does not fit the spec. Its fields are those of serializer.Error.
type Error struct {
	Feature            string
	Index              []int
	Kind, Cause, Value string
}

const (
	kindSyntax  = "syntax"
	kindMissing = "missing"
	kindType    = "type"
	kindRange   = "range"
	kindShape   = "shape"
	kindLabel   = "label"
	kindFile    = "file"
	kindField   = "field"
	kindSize    = "size"
)

func (e *Error) Error() string {
	var b strings.Builder
	if e.Feature != "" {
		b.WriteString("feature " + display.Quote(e.Feature))
		for _, i := range e.Index {
			fmt.Fprintf(&b, "[%d]", i)
		}
		b.WriteString(": ")
	}
	b.WriteString(e.Cause)
	if e.Value != "" {
		b.WriteString(": " + e.Value)
	}
	return b.String()
}

// A Wording words faults without their values. It keeps the last, since bad records tend to be alike.
type Wording struct {
	last Error
	text string
}

// Of returns the fault's message up to its value.
func (w *Wording) Of(e *Error) string {
	if e.Cause != w.last.Cause || e.Feature != w.last.Feature || !slices.Equal(e.Index, w.last.Index) {
		w.last = Error{Feature: e.Feature, Index: e.Index, Cause: e.Cause}
		w.text = w.last.Error()
	}
	return w.text
}

// TooLarge is the fault of a record whose Example would be above encode.MaxSize.
func TooLarge() *Error {
	return &Error{Kind: kindSize, Cause: "the record would be larger than 2 GiB, which no protocol buffer can be"}
}

func (n *node) fault(kind, format string, args ...any) *Error {
	return &Error{Feature: n.key, Kind: kind, Cause: fmt.Sprintf(format, args...)}
}

// wrongValue is a fault of a common kind, whose wording the column keeps.
func (l *column) wrongValue(cause error) *Error {
	if l.lastCause != cause {
		l.lastCause, l.lastWording = cause, fmt.Sprintf("want %s, but this is %v", l.wanted(), cause)
	}
	return &Error{Feature: l.key, Kind: kindType, Cause: l.lastWording}
}

// quoting adds the value at a mark.
func (e *Error) quoting(r values.Reader, mark int) *Error {
	e.Value = display.Excerpt(r.Source(mark))
	return e
}

// at puts a list's index in front, as the fault travels outwards.
func (e *Error) at(index int) *Error {
	e.Index = append([]int{index}, e.Index...)
	return e
}

func syntaxError(err error, text []byte) *Error {
	fault := &Error{Kind: kindSyntax, Cause: err.Error()}
	var syntax *jsonscan.SyntaxError
	if !errors.As(err, &syntax) {
		return fault
	}
	before := text[:syntax.Offset]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	place := fmt.Sprintf("column %d", syntax.Offset-lineStart+1)
	if lineStart > 0 {
		place = fmt.Sprintf("line %d of the record, %s", bytes.Count(before, []byte{'\n'})+1, place)
	}
	fault.Cause = "invalid JSON at " + place + ": " + syntax.Cause
	if syntax.Encoding {
		fault.Cause += " (" + textenc.Advice + ")"
	}
	// Start a little before the fault, which may lie far into a long record.
	fault.Value = display.Excerpt(text[max(lineStart, syntax.Offset-display.ExcerptLimit/2):])
	return fault
}

var kindNames = [...]string{
	values.Null: "null", values.Bool: "a bool", values.Time: "a time", values.String: "a string", values.Cell: "text",
	values.Bytes: "bytes", values.List: "a list", values.Object: "an object", values.JSON: "JSON text",
	values.Number: "a number", values.Decimal: "a number", values.Int: "a number", values.Uint: "a number", values.Float: "a number",
}

func (n *node) wrongType(want string, got values.Kind) *Error {
	return &Error{Feature: n.key, Kind: kindType, Cause: "want " + want + ", got " + kindNames[got]}
}
