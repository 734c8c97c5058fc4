package record

import (
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/values"
)

// A RowFault says why a row was left out of the batch.
type RowFault struct {
	Row int
	Err *Error
}

// rowScratch holds what AddRows knows of each row.
type rowScratch struct {
	// faults has a row's fault if it has just one, and severalFaults if it has more.
	faults []*Error
	isBad  bool
	gaps   []bool
	kept   []int
	found  []RowFault
}

var severalFaults = new(Error)

func (s *rowScratch) fail(row int, fault *Error) {
	if s.faults[row] != nil {
		fault = severalFaults
	}
	s.faults[row], s.isBad = fault, true
}

// AddRows adds a table's rows from first up to end. It stops sooner if the batch grows large, and returns
// where it did, with the rows that were bad. Those are valid until the next call. The error is about the whole file.
func (c *Converter) AddRows(table *values.Columns, first, end int) (stop int, _ []RowFault, _ error) {
	if err := c.bindColumns(table.Table); err != nil {
		return first, nil, err
	}
	s, base := &c.rows, c.Batch.Len
	s.faults, s.isBad = slices.Grow(s.faults[:0], end-first)[:end-first], false
	clear(s.faults)
	if len(c.table.walked)+len(c.table.rest) > 0 {
		end = c.walkRows(table, first, end)
	}
	for _, f := range c.table.filled {
		c.fillRows(f.column, &table.Vectors[f.index], first, end)
	}
	c.Batch.Len, s.found = base+end-first, s.found[:0]
	if s.isBad {
		c.dropBadRows(table, first, end)
	}
	c.Held = 0
	for i := range c.columns {
		c.Held += c.columns[i].Size()
	}
	return end, s.found, nil
}

// walkRows reads, a row at a time, whatever is not filled a column at a time.
func (c *Converter) walkRows(table *values.Columns, first, end int) (stop int) {
	for row := first; row < end; row++ {
		fault, held := c.walkRow(table, row), 0
		if fault != nil {
			// As in readAgain, the fault may have been in a value that a later one replaces.
			for _, l := range c.table.rest {
				l.dropRecord()
			}
			c.dropChanges(c.Batch.Len + row - first)
			c.lastKeyWins = true
			fault, c.lastKeyWins = c.walkRow(table, row), false
		}
		for _, l := range c.table.rest {
			if fault != nil {
				l.dropRecord()
				l.absent = true
			}
			l.closeRecord()
			held += l.Size()
		}
		if fault != nil {
			c.rows.fail(row-first, fault)
		}
		if held > 4*batch.MostHeld {
			return row + 1
		}
	}
	return end
}

func (c *Converter) walkRow(table *values.Columns, row int) *Error {
	c.beginRecord()
	for _, f := range c.table.filled {
		c.nodes[f.column.number].filled = c.instance
	}
	return c.readRow(table, row, c.table.walked)
}

func (c *Converter) readRow(table *values.Columns, row int, bound []boundColumn) *Error {
	for _, b := range bound {
		if b.binding == nil {
			return c.unknownField(values.View(table.Table.Columns[b.index]), c.root.fields)
		}
		if fault := c.field(table.Vectors[b.index].Reader(row, &c.file.tape), b.binding, 0); fault != nil {
			return fault
		}
	}
	return c.endRecord()
}

// dropBadRows words the faults. A row with several is walked again as a whole, so that the first is told.
func (c *Converter) dropBadRows(table *values.Columns, first, end int) {
	s, base := &c.rows, c.Batch.Len-(end-first)
	s.kept = s.kept[:0]
	for record := range base {
		s.kept = append(s.kept, record)
	}
	for i, fault := range s.faults[:end-first] {
		if fault == severalFaults {
			fault, _ = errors.AsType[*Error](c.readAgain(func() *Error {
				c.beginRecord()
				return c.readRow(table, first+i, c.table.bound)
			}))
		}
		if fault != nil {
			s.found = append(s.found, RowFault{first + i, fault})
		}
		if fault == nil || c.KeepsBadRows {
			s.kept = append(s.kept, base+i)
		}
	}
	c.Batch.Keep(s.kept)
}
