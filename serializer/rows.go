package serializer

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// columns is the match between one table's columns and the features.
type columns struct {
	table *values.Table
	bound []boundColumn
	// folded maps the folded name of each input field to the names that have it.
	folded map[string][]string
	flat   *flatRows
}

type boundColumn struct {
	index   int
	binding *binding
}

func (s *Serializer) isMissingCell(cell []byte, isText bool) bool {
	if !isText {
		cell = bytes.TrimSpace(cell)
	}
	return len(cell) == 0 || s.file.table().IsNull(cell, isText)
}

// isText reports whether words such as NA are values of the node, and not signs of a missing one.
func (n *node) isText() bool {
	return n.leaf != nil && n.start == n.end && n.leaf.DType.IsBytes()
}

// takesEmptyCell reports whether an empty cell is the empty string where a value is required.
func (l *leaf) takesEmptyCell() bool { return l.class == byteString }

// cellIsJSON reports whether a cell must be read as JSON to fill the node.
func (n *node) cellIsJSON(cell []byte, depth int) bool {
	return n.leaf == nil || depth < n.end || n.leaf.DType == specs.Bytes && bytes.HasPrefix(cell, []byte(`{"b64"`))
}

func (s *Serializer) cellTape(cell []byte) *values.Tape {
	s.file.tape.Reset()
	s.file.tape.Add(values.Token{Kind: values.Cell, Text: cell})
	return &s.file.tape
}

func (c *converter) FoldedFields() map[string][]string {
	if c.columns.folded == nil {
		c.columns.folded = map[string][]string{}
		for _, name := range slices.Sorted(maps.Keys(c.root.fields.bindings)) {
			c.columns.folded[values.FoldName(name)] = append(c.columns.folded[values.FoldName(name)], name)
		}
	}
	return c.columns.folded
}

func (c *converter) BindColumns(table *values.Table) error {
	if c.file.cells = table; c.columns.table == table {
		return nil
	}
	fields := c.FoldedFields()
	c.columns = columns{folded: fields}
	byFold := map[string][]int{}
	for i, name := range table.Columns {
		byFold[values.FoldName(name)] = append(byFold[values.FoldName(name)], i)
	}
	for i, name := range table.Columns {
		fold, before := values.FoldName(name), len(c.columns.bound)
		for _, field := range fields[fold] {
			chosen, err := chooseColumn(table.Columns, byFold[fold], field)
			if err != nil {
				return err
			}
			// Of two fields that differ only in case, a column that is exactly one is not also the other.
			if chosen == i && (name == field || !slices.Contains(fields[fold], name)) {
				c.columns.bound = append(c.columns.bound, boundColumn{i, c.root.fields.bindings[field]})
			}
		}
		if len(c.columns.bound) == before && name != "" {
			if fault := c.unknownField([]byte(name), c.root.fields); fault != nil {
				return fault
			}
		}
	}
	if err := c.checkColumnsSuffice(table); err != nil {
		return err
	}
	c.columns.table, c.columns.flat = table, c.flatRowsFor(c.columns.bound)
	return nil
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
		return 0, fmt.Errorf("columns %d and %d are both named %s; rename one", exact[0]+1, exact[1]+1, display.Quote(field))
	}
	return 0, fmt.Errorf("the columns %s and %s could each be the field %s; set from to the exact name of one",
		display.Quote(names[alike[0]]), display.Quote(names[alike[1]]), display.Quote(field))
}

// checkColumnsSuffice finds a required feature that no row of the table could fill.
func (c *converter) checkColumnsSuffice(table *values.Table) error {
	covered := map[*node]bool{}
	var cover func(*binding)
	cover = func(b *binding) {
		for _, n := range b.nodes {
			covered[n] = true
		}
		for _, inner := range b.inner {
			for _, deeper := range inner.bindings {
				cover(deeper)
			}
		}
	}
	for _, column := range c.columns.bound {
		cover(column.binding)
	}
	for _, field := range c.file.pathFields {
		cover(field.binding)
	}
	for _, l := range c.leaves {
		n := l.node
		for n != c.root && !covered[n] && !n.feature.Optional && n.feature.Default == "" {
			n = n.parent
		}
		if n == c.root {
			return fmt.Errorf("feature %s: no column is named %s%s (the columns are %s; for a file with no header set input.columns)",
				display.Quote(l.Key), display.Quote(l.inputName()), display.Suggest(l.inputName(), table.Columns), display.Excerpt(strings.Join(table.Columns, ", ")))
		}
	}
	if len(covered) == 0 {
		return fmt.Errorf("no feature reads any of the columns %s; for a file with no header set input.columns", display.Excerpt(strings.Join(table.Columns, ", ")))
	}
	return nil
}

func (c *converter) AppendRow(dst []byte, row *values.Row) ([]byte, error) {
	if c.columns.flat != nil {
		if out, ok := c.columns.flat.appendCells(dst, row); ok {
			c.lastFlat = c.columns.flat
			return out, nil
		}
	}
	c.beginRecord()
	for _, column := range c.columns.bound {
		if fault := c.field(c.cellTape(row.Cell(column.index)), column.binding, 0); fault != nil {
			return dst, fault
		}
	}
	return c.write(dst, c.endRecord())
}
