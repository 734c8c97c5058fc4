// Package components finds the connected components of a graph that is larger than memory.
//
// It uses the two "star" operations of Kiveris and others (2014) in turn. Each is one sort of the links, and keeps the components.
// In the end every node is linked only to the least of its component. A chain of n nodes takes about log n turns.
package components

import (
	"cmp"
	"context"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// Layout is that of links between nodes, which are numbers of 0 or more.
var Layout = spill.Ints(2, 2)

// A Finder has the means to sort.
type Finder struct {
	Ctx             context.Context
	Folder          *parts.Folder
	SortSize, FanIn int
}

// Find takes sorted runs of links, each from the larger node to the smaller. It visits, in order,
// the least node of each component with each of the others.
func (f Finder) Find(links []parts.Run, visit func(least, other int64) error) (err error) {
	current := &table{runs: links, folder: f.Folder.Scratch()}
	for {
		if current, err = f.rewrite(current, linkSmallerToLeast); err != nil {
			return err
		}
		if isDone, err := f.hasOnlyStars(current); err != nil {
			return err
		} else if isDone {
			return f.use(current, func(c *spill.Cursor) error {
				return linkLargerToLeast(c, func(a, b int64) error { return visit(b, a) })
			})
		}
		if current, err = f.rewrite(current, linkLargerToLeast); err != nil {
			return err
		}
	}
}

type addLink func(from, to int64) error

// linkSmallerToLeast takes links to smaller nodes. It links each node and all its smaller neighbours to the least of those, both ways.
func linkSmallerToLeast(c *spill.Cursor, add addLink) (err error) {
	for c.Valid() && err == nil {
		node, least := c.Int(0), c.Int(1)
		err = cmp.Or(add(node, least), add(least, node))
		for previous := least; c.Valid() && c.Int(0) == node && err == nil; c.Next() {
			if neighbour := c.Int(1); neighbour != previous {
				err, previous = cmp.Or(add(neighbour, least), add(least, neighbour)), neighbour
			}
		}
	}
	return err
}

// linkLargerToLeast takes links both ways. It links each node's larger neighbours to the least of it and its neighbours.
func linkLargerToLeast(c *spill.Cursor, add addLink) (err error) {
	for c.Valid() && err == nil {
		node := c.Int(0)
		least := min(node, c.Int(1))
		for previous := node; c.Valid() && c.Int(0) == node && err == nil; c.Next() {
			if neighbour := c.Int(1); neighbour > previous {
				err, previous = add(neighbour, least), neighbour
			}
		}
	}
	return err
}

// hasOnlyStars takes links both ways, and reports whether a node with a smaller neighbour never has another.
func (f Finder) hasOnlyStars(t *table) (bool, error) {
	c := f.open(t.runs)
	node, first := int64(-1), int64(0)
	for ; c.Valid(); c.Next() {
		if c.Int(0) != node {
			node, first = c.Int(0), c.Int(1)
		} else if first < node && c.Int(1) != first {
			return false, c.Close()
		}
	}
	return true, c.Close()
}
