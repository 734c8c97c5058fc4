package record

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A fallback is a default as JSON text, for the whole value and for one element.
type fallback struct{ whole, element []byte }

// maxFill bounds the values that a scalar default is repeated to.
const maxFill = 1 << 20

func newFallback(n *node) fallback {
	text := n.feature.Default
	switch {
	case text == "":
		return fallback{}
	case n.start < n.end && text[0] == '[':
		return fallback{whole: []byte(text)}
	}
	f, count := fallback{element: []byte(text)}, 1
	for _, dim := range slices.Backward(n.dims[n.start:]) {
		count *= dim
		if dim < 1 || count > maxFill {
			return f
		}
		text = "[" + strings.Repeat(text+",", dim-1) + text + "]"
	}
	f.whole = []byte(text)
	return f
}

// settle gives whatever an instance lacks its default, leaves it out, or fails.
func (c *Converter) settle(n *node, depth int) *Error {
	switch {
	case c.nodes[n.number].filled == c.instance:
		return nil
	case c.nodes[n.number].touched == c.instance:
		if depth < n.end && !c.nodes[n.number].columnar {
			c.nodes[n.number].columnar, c.columnar = true, append(c.columnar, n)
		}
	case depth < n.start:
		return c.fillColumn(n, depth)
	case n.leaf != nil || depth < n.end || n.feature.Optional && depth == n.start:
		return c.replace(n, depth, c.nodes[n.number].null == c.instance)
	}
	for _, child := range n.children {
		if c.nodes[child.number].filled != c.instance {
			if fault := c.settle(child, depth); fault != nil {
				return fault
			}
		}
	}
	return nil
}

// replace stands in for one null or missing value.
func (c *Converter) replace(n *node, depth int, isNull bool) *Error {
	switch f := n.fallback; {
	case depth == n.start && f.whole != nil:
		return c.readDefault(n, depth, f.whole)
	case depth == n.end && f.element != nil:
		return c.readDefault(n, depth, f.element)
	case depth > n.start && depth < n.end && string(f.whole) == "[]":
		return c.readDefault(n, depth, f.whole)
	case depth == n.start && n.feature.Optional:
		for i := n.first; i < n.last; i++ {
			c.columns[i].absent = true
		}
		return nil
	case n.leaf == nil && depth == n.end:
		return c.settleEmpty(n, depth)
	case depth == n.end && isNull && n.feature.Type == schema.JSON:
		c.columns[n.first].putBytes(values.View("null"))
		return nil
	case depth == n.end && c.nodes[n.number].blank == c.instance && n.leaf.takesEmptyCell():
		c.columns[n.first].putBytes(nil)
		return nil
	}
	if n.isSeparated(depth) && c.nodes[n.number].blank == c.instance {
		return c.closeList(n, depth, 0)
	}
	return c.missing(n, depth, isNull)
}

func (c *Converter) settleEmpty(group *node, depth int) *Error {
	for _, child := range group.children {
		if fault := c.replace(child, depth, false); fault != nil {
			return fault
		}
	}
	return nil
}

func (c *Converter) missing(n *node, depth int, isNull bool) *Error {
	remedy := "set optional: true or a default"
	switch {
	case n.leaf != nil && n.leaf.class == partitionKey:
		remedy = "input.partition needs it"
	case n.feature.Default != "" && depth > 0 && depth == n.start:
		remedy = "no other list shows its length, so its group needs default: []"
	case depth < n.end && depth > 0:
		remedy = "default: [] would stand in for it"
	case depth > 0:
		remedy = "a gap in a list cannot be stored, so set a default"
	}
	switch {
	case isNull:
		return n.fault(kindMissing, "the value is null; %s", remedy)
	case c.nodes[n.number].blank == c.instance:
		return n.fault(kindMissing, "the cell is empty; %s", remedy)
	}
	path := n.feature.InputPath()
	if nearest, isClose := c.nearestUnused(path[len(path)-1]); isClose {
		remedy = "to read the field " + display.Quote(nearest) + " set from, or " + remedy
	}
	return n.fault(kindMissing, "the value is missing; %s", remedy)
}

// nearestUnused looks only at the record's own fields, so that a message does not depend on which records came before.
func (c *Converter) nearestUnused(name string) (nearest string, isClose bool) {
	candidates := c.recordUnused
	if c.file.cells != nil {
		candidates = c.table.unused
	}
	if len(candidates) == 0 {
		return "", false
	}
	if s := &c.suggestion; s.name != name || !slices.Equal(s.candidates, candidates) {
		s.name, s.candidates = name, append(s.candidates[:0], candidates...)
		s.nearest, s.isClose = display.Nearest(name, candidates)
	}
	return c.suggestion.nearest, c.suggestion.isClose
}

// A suggestion is the last answer of nearestUnused, which bad records tend to share.
type suggestion struct {
	name, nearest string
	candidates    []string
	isClose       bool
}

func (c *Converter) readDefault(n *node, depth int, text []byte) *Error {
	c.defaultText.Reset(text)
	c.defaultText.Next(&c.token)
	if fault := c.value(&c.defaultText, n, depth, 0); fault != nil {
		return fault
	}
	if err := c.defaultText.End(); err != nil {
		return n.fault(kindSyntax, "%v", err)
	}
	return nil
}

// checkDefaults tries each default as a value of its feature, and keeps those of scalars.
func (c *Converter) checkDefaults() (problems schema.Problems) {
	c.file.skipPaths = true
	c.root.each(func(n *node) {
		if n.feature.Default == "" {
			return
		}
		for i := n.first; i < n.last; i++ {
			c.columns[i].dropRecord()
		}
		var fault *Error
		if n.fallback.element != nil {
			fault = c.readDefault(n, n.end, n.fallback.element)
		} else if n.fallback.whole != nil {
			fault = c.readDefault(n, n.start, n.fallback.whole)
		}
		if fault != nil {
			fault.Index, fault.Cause = nil, "the default does not fit: "+fault.Cause
			problems = append(problems, schema.Problem{Position: n.feature.Position("default"), Message: fault.Error()})
		} else if l := &c.columns[n.first]; n.leaf != nil && n.end == 0 && l.Count() == 1 && len(c.Batch.Changes) == 0 {
			l.filler = &batch.New([]schema.Leaf{l.leaf.Leaf}).Columns[0]
			l.filler.AppendValues(l.Column, 0, 1)
		}
		c.Batch.Changes = nil
	})
	c.file.skipPaths = false
	return problems
}

// fillColumn stands in for a list that an object of lists lacks, as long as its neighbours.
func (c *Converter) fillColumn(n *node, depth int) *Error {
	if depth == n.start {
		return c.replace(n, depth, false)
	}
	group := n
	for group.start > depth {
		group = group.parent
	}
	// The neighbours are ahead of this node by just the lists that it lacks.
	done := len(c.columns[n.first].Lengths[depth].Open())
	for i := group.first; i < group.last; i++ {
		if lengths := c.columns[i].Lengths[depth].Open(); len(lengths) > done {
			length := lengths[done]
			for range length {
				if fault := c.fillColumn(n, depth+1); fault != nil {
					return fault
				}
			}
			return c.closeList(n, depth, int(length))
		}
	}
	if group.feature.Default != "" {
		return c.closeList(n, depth, 0)
	}
	return c.missing(n, n.start, false)
}

// checkEqualLists makes sure that the lists of an object of lists were equally long.
func (c *Converter) checkEqualLists(n *node) *Error {
	first := &c.columns[n.first]
	for i := n.first + 1; i < n.last; i++ {
		l := &c.columns[i]
		for depth := range n.end {
			if !slices.Equal(l.Lengths[depth].Open(), first.Lengths[depth].Open()) {
				return n.fault(kindShape, "the lists of %s and %s differ in length", display.Quote(first.Key), display.Quote(l.Key))
			}
		}
	}
	return nil
}
