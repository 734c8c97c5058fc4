package schema

import (
	"maps"
	"math"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// expression finds each character of the text in the file, past quotes, escapes and indentation.
func (d *decoder) expression(n *yaml.Node) Expression {
	if n.Kind != yaml.ScalarNode || strings.TrimSpace(n.Value) == "" {
		d.problem(n, "want an expression here; put one that begins with [ or { in single quotes")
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
	return e
}

func (d *decoder) rules(node *yaml.Node, what string, at positions, keyOf func(string) string) []Rule {
	rules := []Rule{}
	for _, p := range d.pairs(node, what) {
		at[keyOf(p.key.Value)], rules = d.position(p.key), append(rules, Rule{p.key.Value, d.expression(p.value)})
	}
	return rules
}

func (d *decoder) count(n *yaml.Node) int { return int(d.integer(n, 1, math.MaxInt32)) }

// withLength adds the keys of a Length.
func (d *decoder) withLength(l *Length, others keys) keys {
	maps.Copy(others, keys{
		"max_length": func(n *yaml.Node) { l.Max = d.count(n) },
		"truncate":   func(n *yaml.Node) { l.Truncate = d.text(n) },
		"pad":        func(n *yaml.Node) { l.Pad = string(d.appendJSON(nil, n)) },
	})
	return others
}

func (d *decoder) lookups(node *yaml.Node, at positions) (lookups []Lookup) {
	for _, p := range d.pairs(node, "input.lookups") {
		l := Lookup{Name: p.key.Value}
		at[lookupKey(l.Name)] = d.position(p.key)
		known := d.formatKeys(&l.Input)
		maps.Copy(known, keys{
			"by":   func(n *yaml.Node) { l.By = d.text(n) },
			"key":  func(n *yaml.Node) { l.Key = d.text(n) },
			"many": func(n *yaml.Node) { l.Many = d.flag(n) },
		})
		d.fields(p.value, "a lookup", at, lookupKey(l.Name)+".", known)
		lookups = append(lookups, l)
	}
	return lookups
}

// isOn reads a step that is either true, false, or a mapping of its keys.
func (d *decoder) isOn(n *yaml.Node, what string, at positions, known keys) bool {
	if n.Kind == yaml.ScalarNode {
		return d.flag(n)
	}
	d.fields(n, what, at, what+".", known)
	return true
}

func (d *decoder) dedup(n *yaml.Node, at positions) *Dedup {
	dedup := new(Dedup)
	if !d.isOn(n, "dedup", at, keys{"by": func(n *yaml.Node) { dedup.By = d.texts(n) }}) {
		return nil
	}
	return dedup
}

func (d *decoder) learn(n *yaml.Node, at positions) *Learn {
	learn := new(Learn)
	known := keys{
		"max_classes": func(n *yaml.Node) { learn.MaxClasses = d.count(n) },
		"min_count":   func(n *yaml.Node) { learn.MinCount = d.count(n) },
	}
	if !d.isOn(n, "learn", at, known) {
		return nil
	}
	return learn
}

func (d *decoder) group(node *yaml.Node, at positions) *Group {
	g := new(Group)
	d.fields(node, "group", at, "group.", d.withLength(&g.Length, keys{
		"by":       func(n *yaml.Node) { g.By = d.texts(n) },
		"order_by": func(n *yaml.Node) { g.OrderBy = d.text(n) },
		"into":     func(n *yaml.Node) { g.Into = d.text(n) },
		"rlds":     func(n *yaml.Node) { g.RLDS = d.flag(n) },
		"window": func(n *yaml.Node) {
			d.fields(n, "a window", at, "group.window.", keys{
				"size":   func(n *yaml.Node) { g.Window.Size = d.count(n) },
				"stride": func(n *yaml.Node) { g.Window.Stride = d.count(n) },
			})
			if g.Window.Size == 0 {
				d.problem(n, "a window needs a size")
			}
		},
	}))
	return g
}

func (d *decoder) pack(node *yaml.Node, at positions) *Pack {
	p := new(Pack)
	d.fields(node, "pack", at, "pack.", keys{
		"length": func(n *yaml.Node) { p.Length = d.count(n) },
		"method": func(n *yaml.Node) { p.Whole = d.choice(n, "method", "concat", "whole") == "whole" },
	})
	return p
}
