// Package window says which stretches of a sequence a window makes records of, for the steps that take that key.
package window

import (
	"cmp"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
)

// Decode reads the keys of a window.
func Decode(d *schema.Decoder, node *yaml.Node, at schema.Positions) (w schema.Window) {
	d.Fields(node, "a window", at, "window.", schema.Keys{
		"size":     func(n *yaml.Node) { w.Size = d.Count(n) },
		"stride":   func(n *yaml.Node) { w.Stride = d.Count(n) },
		"min_size": func(n *yaml.Node) { w.MinSize = d.Count(n) },
		"prefixes": func(n *yaml.Node) { w.Prefixes = d.Flag(n) },
	})
	if w.Size == 0 {
		d.Problem(node, "a window needs a size")
	}
	return w
}

// Check notes the problems of a step's window.
func Check(site *operator.Site, w schema.Window) {
	switch {
	case w == schema.Window{}:
	case w.Size < 1 || w.Stride < 0 || w.MinSize < 0:
		site.Problem("window", "its size, stride and min_size are 1 or more")
	case w.MinSize > w.Size:
		site.Problem("window.min_size", "it cannot be more than the size, %d", w.Size)
	}
}

// Length returns that of all the windows, or schema.Unknown if some may be shorter.
func Length(w schema.Window) int {
	if shortest(w) < w.Size {
		return schema.Unknown
	}
	return w.Size
}

// Overlaps reports whether an element can be in two windows.
func Overlaps(w schema.Window) bool {
	return w.Stride > 0 && w.Stride < w.Size || w.Prefixes && shortest(w) < w.Size
}

func shortest(w schema.Window) int {
	if w.Prefixes {
		return max(w.MinSize, 1)
	}
	return cmp.Or(w.MinSize, w.Size)
}

// A Cursor gives one sequence's windows in order. The sequence may still be growing.
type Cursor struct {
	window schema.Window
	// start is that of the next window. end is that of the last, and so never falls.
	start, end int
}

// NewCursor stands before the first window.
func NewCursor(w schema.Window) Cursor { return Cursor{window: w} }

// Start returns the first element that a later window may have.
func (c *Cursor) Start() int { return c.start }

// Next returns the next window that lies within so many elements. IsWhole says that no more will come.
func (c *Cursor) Next(length int, isWhole bool) (start, end int, ok bool) {
	w := c.window
	start, end = c.start, c.start+w.Size
	if prefix := max(c.end+1, shortest(w)); w.Prefixes && start == 0 && prefix < w.Size {
		if prefix <= length {
			c.end = prefix
		}
		return 0, prefix, prefix <= length
	}
	if end > length {
		if !isWhole || w.Prefixes || length <= c.end || length-start < shortest(w) {
			return 0, 0, false
		}
		end = length
	}
	c.start, c.end = start+cmp.Or(w.Stride, w.Size), end
	return start, end, true
}

// Count returns how many windows a sequence of some length has.
func Count(w schema.Window, length int) (count int) {
	for c := NewCursor(w); ; count++ {
		if _, _, ok := c.Next(length, true); !ok {
			return count
		}
	}
}
