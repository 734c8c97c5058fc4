package schema

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/support/display"
)

// A StepDecoder reads the settings of one kind of step, and notes where its keys stand.
type StepDecoder func(d *Decoder, node *yaml.Node, at Positions) (settings any)

func (d *Decoder) steps(node *yaml.Node) (steps []Step) {
	if node.Kind != yaml.SequenceNode {
		d.Problem(node, "steps must be a list, with a dash before each step")
		return nil
	}
	for _, item := range d.items(node) {
		if item.Kind != yaml.MappingNode || len(item.Content) != 2 {
			d.Problem(item, "a step is one key with its settings, such as dedup: true; put a dash before each")
			continue
		}
		for _, p := range d.pairs(item, "a step") {
			if problem := NotOneOf("step", p.key.Value, slices.Sorted(maps.Keys(d.stepKinds))); problem != "" {
				d.Problem(p.key, "%s", problem)
				continue
			}
			steps = append(steps, d.step(p.key.Value, p.value))
		}
	}
	return steps
}

func (d *Decoder) step(kind string, node *yaml.Node) Step {
	step := Step{Kind: kind, At: Positions{"": d.position(node)}}
	if decode := d.stepKinds[kind]; decode != nil {
		d.key = kind
		step.Settings = decode(d, node, step.At)
	} else {
		d.Problem(node, "a dataset's own spec has no steps")
	}
	return step
}

// shortStep reads a step that has a key of its own outside the list.
func shortStep[T any](d *Decoder, s *Spec, kind string, into *T) func(*yaml.Node) {
	return func(node *yaml.Node) {
		step := d.step(kind, node)
		*into, _ = step.Settings.(T)
		s.stepsAt[kind] = step.At
	}
}

// ShortStep returns a step that the spec has outside its list.
func (s *Spec) ShortStep(kind string, settings any) Step {
	return Step{Kind: kind, Settings: settings, At: s.stepsAt[kind]}
}

// Expression reads one, and fills in its variables. It finds each character in the file, past quotes, escapes and indentation.
func (d *Decoder) Expression(n *yaml.Node) Expression {
	if n.Kind != yaml.ScalarNode || strings.TrimSpace(n.Value) == "" {
		d.Problem(n, "want an expression here; put one that begins with [ or { in single quotes")
		return Expression{Text: "true"}
	}
	e, at := Expression{Text: n.Value}, d.position(n)
	switch {
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at.Line, at.Column = at.Line+1, 1
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		at.Column++
	}
	var line []rune
	for _, r := range n.Value {
		for ; !unicode.IsSpace(r) && at.Line <= len(d.lines); at.Line, at.Column, line = at.Line+1, 1, nil {
			if line == nil {
				line = []rune(d.lines[at.Line-1])
			}
			for at.Column <= len(line) && line[at.Column-1] != r {
				at.Column++
			}
			if at.Column <= len(line) {
				break
			}
		}
		if at.Line > len(d.lines) {
			break // an escape stood for the character
		}
		e.at = append(e.at, at)
		if !unicode.IsSpace(r) {
			at.Column++
		}
	}
	if e.at == nil {
		e.at = []Position{d.position(n)}
	}
	return d.withVariables(n, e)
}

// Rules reads a mapping of names to conditions. It notes where each name stands under "rule NAME".
func (d *Decoder) Rules(node *yaml.Node, what string, at Positions) []Rule {
	rules := []Rule{}
	for _, p := range d.pairs(node, what) {
		at["rule "+p.key.Value] = d.position(p.key)
		rules = append(rules, Rule{p.key.Value, d.Expression(p.value)})
	}
	return rules
}

// Entries visits a mapping whose keys are the user's own names.
func (d *Decoder) Entries(node *yaml.Node, what string, visit func(name string, at Position, value *yaml.Node)) {
	for _, p := range d.pairs(node, what) {
		visit(p.key.Value, d.position(p.key), p.value)
	}
}

// Count reads a whole number of 1 or more.
func (d *Decoder) Count(n *yaml.Node) int { return int(d.integer(n, 1, math.MaxInt32)) }

// Duration reads a positive time, such as 90s or 2h.
func (d *Decoder) Duration(n *yaml.Node) time.Duration {
	duration, _ := time.ParseDuration(d.Text(n))
	if duration <= 0 {
		d.Problem(n, "want a time such as 90s or 2h, got %s", display.Quote(n.Value))
	}
	return duration
}

// WithLength adds the keys of a Length.
func (d *Decoder) WithLength(l *Length, others Keys) Keys {
	maps.Copy(others, Keys{
		"max_length": func(n *yaml.Node) { l.Max = d.Count(n) },
		"truncate":   func(n *yaml.Node) { l.Truncate = d.Text(n) },
		"pad":        func(n *yaml.Node) { l.Pad = string(d.appendJSON(nil, n)) },
	})
	return others
}

// IsOn reads a key that is either true, false, or a mapping of its own keys.
func (d *Decoder) IsOn(n *yaml.Node, what string, at Positions, known Keys) bool {
	if n.Kind == yaml.ScalarNode {
		return d.Flag(n)
	}
	d.Fields(n, what, at, "", known)
	return true
}
