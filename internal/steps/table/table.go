// Package table holds a lookup's table in memory: a typed column for each feature, and an index of the keys.
package table

import (
	"bytes"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/batch"
	"github.com/recordmill/recordmill/internal/record"
)

// A Table never changes once it is loaded.
type Table struct {
	// Values has one for each of the programs that it was read with.
	Values []*Values
	keys   *batch.Column
	// slots is an open hash table of each key's first row plus one. Next is the same for the row that follows each, if keys repeat.
	slots, next []int32
}

// Values are one feature of all the rows. A row that does not fit it is bad only for a record that looks it up.
type Values struct {
	*batch.Batch
	Faults  map[int]*record.Error
	Changed map[int][]batch.Change
}

// IsPlain reports whether a row's value was taken as it was.
func (v *Values) IsPlain(row int) bool {
	return len(v.Faults)+len(v.Changed) == 0 || v.Faults[row] == nil && v.Changed[row] == nil
}

func (t *Table) slot(key []byte) *int32 {
	i, _ := bits.Mul64(xxhash.Sum64(key), uint64(len(t.slots)))
	for t.slots[i] != 0 && !bytes.Equal(t.keys.Texts.At(int(t.slots[i]-1)), key) {
		if i++; int(i) == len(t.slots) {
			i = 0
		}
	}
	return &t.slots[i]
}

// Find returns the first row with a key, or -1.
func (t *Table) Find(key []byte) int { return int(*t.slot(key)) - 1 }

// Next returns the next row with the same key, or -1.
func (t *Table) Next(row int) int {
	if t.next == nil {
		return -1
	}
	return int(t.next[row]) - 1
}

// index returns the first two rows that share a key, unless that is allowed.
func (t *Table) index(mayRepeat bool) (repeated []int) {
	rows := len(t.keys.Absent)
	t.slots = make([]int32, 2*rows+1)
	if mayRepeat {
		t.next = make([]int32, rows)
	}
	for row := rows - 1; row >= 0; row-- {
		if t.keys.Absent[row] {
			continue
		}
		slot := t.slot(t.keys.Texts.At(row))
		if mayRepeat {
			t.next[row] = *slot
		} else if *slot != 0 {
			repeated = []int{row, int(*slot - 1)}
		}
		*slot = int32(row + 1)
	}
	return repeated
}
