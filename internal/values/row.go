package values

// A Row is the cells of one record, one byte apart in Text.
type Row struct {
	Text []byte
	// Starts holds the offset of each cell, and of where one more would start.
	Starts []uint32
}

// Len returns the number of cells.
func (r *Row) Len() int { return len(r.Starts) - 1 }

// Cell returns cell i.
func (r *Row) Cell(i int) []byte { return r.Text[r.Starts[i] : r.Starts[i+1]-1] }

// Strings returns copies of the cells.
func (r *Row) Strings() []string {
	cells := make([]string, r.Len())
	for i := range cells {
		cells[i] = string(r.Cell(i))
	}
	return cells
}
