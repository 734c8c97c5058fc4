package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
)

// A Position is a place in a spec's file. It is zero for a spec made in Go.
type Position struct {
	File         string
	Line, Column int
}

// Positions holds where each key's value stands, and under "" the mapping's own name.
type Positions map[string]Position

// Of returns where a key's value stands, or else where the mapping does.
func (p Positions) Of(key string) Position { return cmp.Or(p[key], p[""]) }

// splitKey is the key in a spec's Positions for the name of a split.
func splitKey(name string) string { return "split " + name }

func lookupKey(name string) string { return "input.lookups." + name }

// Position returns where one of the feature's keys stands, or else where the feature does.
func (f *Feature) Position(key string) Position { return f.at.Of(key) }

// A Problem is one thing wrong with a spec.
type Problem struct {
	Position
	Message string
}

func (p Problem) Error() string {
	if p.Line == 0 {
		return p.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", display.Escape(p.File), p.Line, p.Column, p.Message)
}

// Problems is the error for a wrong spec: all that is wrong with it, a line each.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// Err returns the problems in the order of the file and without repeats, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ps)
}

// Add notes one more.
func (ps *Problems) Add(at Position, format string, args ...any) {
	*ps = append(*ps, Problem{at, fmt.Sprintf(format, args...)})
}

// NotOneOf words the problem of a word outside a set, or returns "".
func NotOneOf[T ~string](what string, word T, known []T) string {
	if slices.Contains(known, word) {
		return ""
	}
	names := make([]string, len(known))
	for i, name := range known {
		names[i] = string(name)
	}
	advice := cmp.Or(display.Suggest(string(word), names), "; want one of "+strings.Join(names, ", "))
	return fmt.Sprintf("unknown %s %s%s", what, display.Quote(string(word)), advice)
}
