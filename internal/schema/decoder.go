package schema

import (
	"context"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/support/display"
)

// Aliases can make a short file expand without end, so values and depth are counted.
const (
	maxNodes = 1_000_000
	maxDepth = 100
)

// A Decoder turns YAML nodes into Go values, noting each problem and going on.
type Decoder struct {
	ctx       context.Context
	file      string
	lines     []string
	vars      map[string]string
	stepKinds map[string]StepDecoder
	// key is the one whose value is being read.
	key      string
	problems Problems
	// budget is how many more values may be read. It is negative once a limit has been passed.
	budget int
	depth  int
	// namesSize is the bytes read from files of names.
	namesSize int64
}

func (d *Decoder) position(n *yaml.Node) Position { return Position{d.file, n.Line, n.Column} }

// Problem notes what is wrong with a node.
func (d *Decoder) Problem(n *yaml.Node, format string, args ...any) {
	if d.budget >= 0 {
		d.problems.Add(d.position(n), format, args...)
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// resolve follows an alias. Past the limits it gives null, which ends any descent.
func (d *Decoder) resolve(n *yaml.Node) *yaml.Node {
	d.budget -= 1 + len(n.Value)/64
	if d.budget < 0 || d.depth > maxDepth {
		d.budget = -1
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	if n.Kind == yaml.AliasNode {
		return d.resolve(n.Alias)
	}
	return n
}

// nest counts a level of depth until the returned function is called.
func (d *Decoder) nest() func() {
	d.depth++
	return func() { d.depth-- }
}

type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's entries in order, with those of merge keys.
func (d *Decoder) pairs(n *yaml.Node, what string) []pair {
	defer d.nest()()
	if n.Kind != yaml.MappingNode {
		d.Problem(n, "%s must be a mapping of keys to values", what)
		return nil
	}
	var own, merged []pair
	seen := map[string]bool{}
	for i := 0; i < len(n.Content) && d.budget >= 0; i += 2 {
		key, value := d.resolve(n.Content[i]), d.resolve(n.Content[i+1])
		switch {
		case key.Tag == "!!merge":
			for _, source := range d.items(value) {
				merged = append(merged, d.pairs(source, "what is merged")...)
			}
		case key.Kind != yaml.ScalarNode:
			d.Problem(key, "a key must be plain text")
		case seen[key.Value]:
			d.Problem(key, "%s is given twice", display.Quote(key.Value))
		default:
			seen[key.Value], own = true, append(own, pair{key, value})
		}
	}
	merged = slices.DeleteFunc(merged, func(p pair) bool {
		overridden := seen[p.key.Value]
		seen[p.key.Value] = true
		return overridden
	})
	return append(merged, own...)
}

// items returns a list's elements, or a lone value as a list of one.
func (d *Decoder) items(n *yaml.Node) []*yaml.Node {
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	items := make([]*yaml.Node, 0, len(n.Content))
	for i := 0; i < len(n.Content) && d.budget >= 0; i++ {
		items = append(items, d.resolve(n.Content[i]))
	}
	return items
}

// Keys maps each key that a mapping may have to what reads its value.
type Keys map[string]func(*yaml.Node)

// Fields reads a mapping of known Keys, and notes in at where each value stands.
func (d *Decoder) Fields(n *yaml.Node, what string, at Positions, prefix string, known Keys) {
	for _, p := range d.pairs(n, what) {
		if read := known[p.key.Value]; read != nil {
			at[prefix+p.key.Value] = d.position(p.value)
			d.key = p.key.Value
			read(p.value)
		} else if n.Style&yaml.FlowStyle != 0 && isNull(p.value) && strings.ContainsAny(p.key.Value, ")]") {
			d.Problem(p.key, "inside { } a comma ends a value, so put the expression in single quotes")
		} else {
			d.Problem(p.key, "%s", NotOneOf("key", p.key.Value, slices.Sorted(maps.Keys(known))))
		}
	}
}

// notBoth notes a problem at key if the mapping also has other.
func (d *Decoder) notBoth(at Positions, other, key string) {
	if at[key].Line > 0 && at[other].Line > 0 {
		d.problems.Add(at[key], "give %s or %s, not both", other, key)
	}
}

// expandedSize counts values with aliases followed, each node once, up to just past maxNodes.
func expandedSize(n *yaml.Node, sizes map[*yaml.Node]int) int {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if size, known := sizes[n]; known {
		return size
	}
	sizes[n] = maxNodes + 1 // for a node that holds itself
	size := 1
	for _, child := range n.Content {
		size = min(size+expandedSize(child, sizes), maxNodes+1)
	}
	sizes[n] = size
	return size
}
