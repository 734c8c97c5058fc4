package record

import (
	"bytes"

	"github.com/recordmill/recordmill/internal/values"
)

// isSeparated reports whether a string at the depth is cut into the node's innermost list.
func (n *node) isSeparated(depth int) bool { return n.feature.Separator != "" && depth == n.end-1 }

// separated reads the current token's text as a list of cells.
func (c *Converter) separated(n *node, depth int) *Error {
	list, text := &c.pieces, c.token.Text
	list.Reset()
	list.BeginList()
	for piece := range bytes.SplitSeq(text, values.View(n.feature.Separator)) {
		if len(text) > 0 {
			list.Add(values.Token{Kind: values.Cell, Text: piece})
		}
	}
	list.End()
	list.Next(&c.token)
	return c.list(list, n, depth, 0)
}
