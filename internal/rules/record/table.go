package record

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A tableMatch is the match between one table's columns and the features.
type tableMatch struct {
	table *values.Table
	bound []boundColumn
	// The scalars that just one column gives are filled from it. The walked columns give the rest.
	filled []filledColumn
	walked []boundColumn
	rest   []*column
	unused []string
	// mayBeNull has the first byte of each word for a missing cell.
	mayBeNull       [256]bool
	numberMayBeNull bool
}

type filledColumn struct {
	index  int
	column *column
}

// A boundColumn without a binding is one that the spec refuses.
type boundColumn struct {
	index   int
	binding *binding
}

func (c *Converter) isMissingCell(cell []byte, isText bool) bool {
	if !isText {
		cell = bytes.TrimSpace(cell)
	}
	return len(cell) == 0 || c.file.table().IsNull(cell, isText)
}

// isText reports whether words such as NA are values of the node, and not signs of a missing one.
func (n *node) isText() bool {
	return n.leaf != nil && (n.start == n.end || n.feature.Separator != "") && n.leaf.DType.IsBytes() && n.leaf.class != learnedName
}

// takesEmptyCell reports whether an empty cell is the empty string where a value is required.
func (l *leaf) takesEmptyCell() bool { return l.class == byteString }

// cellIsJSON reports whether a cell must be read as JSON to fill the node.
func (n *node) cellIsJSON(cell []byte, depth int) bool {
	return n.leaf == nil || depth < n.end && !n.isSeparated(depth) && !n.isSoundAt(depth) || n.leaf.DType == schema.Bytes && bytes.HasPrefix(cell, []byte(`{"b64"`))
}

func (c *Converter) cellTape(cell []byte) *values.Tape {
	c.file.tape.Reset()
	c.file.tape.Add(values.Token{Kind: values.Cell, Text: cell})
	return &c.file.tape
}

// bindColumns matches a table's columns to the features by name. Its error is about the whole file.
func (c *Converter) bindColumns(table *values.Table) error {
	c.file.cells = table
	if c.table.table == table {
		return nil
	}
	c.table = tableMatch{}
	bind := c.bindCells
	if table.IsTyped {
		bind = c.bindExactly
	}
	if err := bind(table); err != nil {
		return err
	}
	for _, word := range table.NullWords(false) {
		if word != "" {
			c.table.mayBeNull[word[0]] = true
			c.table.numberMayBeNull = c.table.numberMayBeNull || strings.ContainsAny(word, "0123456789")
		}
	}
	c.table.table = table
	c.divideColumns()
	return nil
}

// bindExactly matches names as an object's keys are matched: of two that are the same, the last wins.
func (c *Converter) bindExactly(table *values.Table) error {
	last := map[string]int{}
	for i, name := range table.Columns {
		last[name] = i
	}
	for i, name := range table.Columns {
		b := c.root.fields.bindings[name]
		if b != nil && last[name] == i || b == nil && c.unknownField([]byte(name), c.root.fields) != nil {
			c.table.bound = append(c.table.bound, boundColumn{i, b})
		}
	}
	if c.needsAllColumns {
		return c.checkColumnsSuffice(table)
	}
	return nil
}

// divideColumns finds the columns that can be read without the rest of their rows.
func (c *Converter) divideColumns() {
	givers, isFilled := map[*node]int{}, map[*leaf]bool{}
	c.eachGiven(func(n *node) { givers[n]++ })
	needsRow := func(n *node) bool {
		if n.leaf == nil || n.end > 0 || givers[n] > 1 || n.leaf.class == fileContent || n.leaf.isImageSize {
			return true
		}
		for group := n.parent; group != c.root; group = group.parent {
			if givers[group] > 0 || group.feature.Optional || group.feature.Default != "" {
				return true
			}
		}
		return false
	}
	for _, b := range c.table.bound {
		if b.binding == nil || b.binding.inner != nil || slices.ContainsFunc(b.binding.nodes, needsRow) {
			c.table.walked = append(c.table.walked, b)
			continue
		}
		for _, n := range b.binding.nodes {
			c.table.filled, isFilled[n.leaf] = append(c.table.filled, filledColumn{b.index, &c.columns[n.first]}), true
		}
	}
	for i, l := range c.leaves {
		if !isFilled[l] {
			c.table.rest = append(c.table.rest, &c.columns[i])
		}
	}
}

// eachGiven visits a node once for each column, or field of the file's path, that gives it.
func (c *Converter) eachGiven(visit func(*node)) {
	var cover func(*binding)
	cover = func(b *binding) {
		for _, n := range b.nodes {
			visit(n)
		}
		for _, inner := range b.inner {
			for _, deeper := range inner.bindings {
				cover(deeper)
			}
		}
	}
	for _, column := range c.table.bound {
		if column.binding != nil {
			cover(column.binding)
		}
	}
	for _, field := range c.file.pathFields {
		cover(field.binding)
	}
}

// bindCells matches names loosely, as people write them in a header.
func (c *Converter) bindCells(table *values.Table) error {
	fields := c.foldedFields
	byFold := map[string][]int{}
	for i, name := range table.Columns {
		byFold[values.FoldName(name)] = append(byFold[values.FoldName(name)], i)
	}
	for i, name := range table.Columns {
		fold, before := values.FoldName(name), len(c.table.bound)
		for _, field := range fields[fold] {
			chosen, err := chooseColumn(table.Columns, byFold[fold], field)
			if err != nil {
				return err
			}
			// Of two fields that differ only in case, a column that is exactly one is not also the other.
			if chosen == i && (name == field || !slices.Contains(fields[fold], name)) {
				c.table.bound = append(c.table.bound, boundColumn{i, c.root.fields.bindings[field]})
			}
		}
		if len(c.table.bound) == before && name != "" {
			c.table.unused = append(c.table.unused, name)
			if fault := c.unknownField([]byte(name), c.root.fields); fault != nil {
				return fault
			}
		}
	}
	return c.checkColumnsSuffice(table)
}

// chooseColumn returns which of the columns with like names is the field.
func chooseColumn(names []string, alike []int, field string) (int, error) {
	exact := slices.DeleteFunc(slices.Clone(alike), func(i int) bool { return names[i] != field })
	switch {
	case len(exact) == 1:
		return exact[0], nil
	case len(alike) == 1:
		return alike[0], nil
	case len(exact) > 1:
		return 0, fmt.Errorf("columns %d and %d are both named %s; rename one, or read the second as %s", exact[0]+1, exact[1]+1, display.Quote(field), display.Quote(field+"_2"))
	}
	return 0, fmt.Errorf("the columns %s and %s could each be the field %s; set from to the exact name of one",
		display.Quote(names[alike[0]]), display.Quote(names[alike[1]]), display.Quote(field))
}

// checkColumnsSuffice finds a required feature that no row of the table could fill.
func (c *Converter) checkColumnsSuffice(table *values.Table) error {
	covered := map[*node]bool{}
	c.eachGiven(func(n *node) { covered[n] = true })
	for i, l := range c.leaves {
		mayLack := !c.needsAllColumns || i >= c.stored
		n := l.node
		for n != c.root && !covered[n] {
			if mayLack && (n.feature.Optional || n.feature.Default != "") {
				break
			}
			n = n.parent
		}
		if n == c.root {
			return c.lacksColumn(l, table)
		}
	}
	if len(covered) == 0 && len(c.leaves) > 0 {
		return fmt.Errorf("no feature reads any of the columns %s; for a file with no header set input.columns", display.Excerpt(strings.Join(table.Columns, ", ")))
	}
	return nil
}

func (c *Converter) lacksColumn(l *leaf, table *values.Table) error {
	names := slices.Concat(table.Columns, table.Unread)
	known := "the columns are " + display.Excerpt(strings.Join(names, ", "))
	switch {
	case table.IsTyped:
	case c.needsAllColumns:
		known += "; for a file with no header set columns"
	default:
		known += "; for a file with no header set input.columns"
	}
	return fmt.Errorf("feature %s: no column is named %s%s (%s)",
		display.Quote(l.Key), display.Quote(l.inputName()), display.Suggest(l.inputName(), names), known)
}
