package record

import (
	"bytes"
	"slices"

	"github.com/recordmill/recordmill/internal/values"
)

// isSeparated reports whether a string at the depth is cut into the node's innermost list.
func (n *node) isSeparated(depth int) bool { return n.feature.Separator != "" && depth == n.end-1 }

// separated reads the current token's text as a list of cells.
func (c *Converter) separated(n *node, depth int) *Error {
	list, text := &c.pieces, c.token.Text
	list.Reset()
	list.BeginList()
	hasGaps := n.leaf != nil && slices.Contains([]class{integer, float, floatRemainder, boolean}, n.leaf.class)
	for piece := range bytes.SplitSeq(text, values.View(n.feature.Separator)) {
		switch {
		case len(text) == 0:
		case hasGaps && c.isMissingPiece(piece):
			list.Add(values.Token{Kind: values.Null})
		default:
			list.Add(values.Token{Kind: values.Cell, Text: piece})
		}
	}
	list.End()
	list.Next(&c.token)
	return c.list(list, n, depth, 0)
}

// isMissingPiece spares most numbers the search among the words for a missing cell.
func (c *Converter) isMissingPiece(piece []byte) bool {
	endsInDigit := len(piece) > 0 && piece[len(piece)-1]-'0' <= 9
	return (!endsInDigit || c.file.table().Nulls != nil) && c.isMissingCell(piece, false)
}
