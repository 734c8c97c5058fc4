package lookup

import (
	"math"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/textset"
	"github.com/recordmill/recordmill/internal/rules/record"
)

// A Table is in memory: a typed column for each feature, and an index of the keys. It never changes once it is loaded.
type Table struct {
	// Values has one for each of the programs that it was read with.
	Values []*Values
	// Guesses words what was guessed about its files, such as an encoding, for the first file that each was made about.
	Guesses []string
	keys    textset.Set
	// first has the first row of each key. If keys repeat, next has the row that follows each, or -1.
	first, next []int32
}

// Values are some features of all the rows. A row that does not fit them is bad only for a record that looks it up.
type Values struct {
	*batch.Batch
	Faults  map[int]*record.Error
	Changed map[int][]batch.Change
	// largestRow is about how many bytes the largest row takes, at most.
	largestRow int
}

// IsPlain reports whether a row's value was taken as it was.
func (v *Values) IsPlain(row int) bool {
	return len(v.Faults)+len(v.Changed) == 0 || v.Faults[row] == nil && v.Changed[row] == nil
}

// Find returns the first row with a key, or -1.
func (t *Table) Find(key []byte) int {
	if number := t.keys.Find(key); number >= 0 {
		return int(t.first[number])
	}
	return -1
}

// findAll appends what Find gives for each of a column's keys.
func (t *Table) findAll(rows []int64, keys *batch.Column) []int64 {
	switch keys.Kind {
	case batch.Text:
		rows = t.keys.FindAll(rows, keys.Texts.Values, keys.Texts.Ends)
	case batch.Int:
		rows = t.keys.FindWords(append(rows, keys.Ints...))
	default:
		for _, v := range keys.Floats {
			rows = append(rows, int64(math.Float64bits(v+0))) // -0 is 0
		}
		rows = t.keys.FindWords(rows)
	}
	if len(t.first) == 0 || int(t.first[len(t.first)-1]) == len(t.first)-1 {
		return rows // each key has the number of its row
	}
	for i, number := range rows {
		if number >= 0 {
			rows[i] = int64(t.first[number])
		}
	}
	return rows
}

// Next returns the next row with the same key, or -1.
func (t *Table) Next(row int) int {
	if t.next == nil {
		return -1
	}
	return int(t.next[row])
}
