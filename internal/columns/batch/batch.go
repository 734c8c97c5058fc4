// Package batch holds some records as typed columns, one for each feature that has values.
//
// A batch stands between reading and encoding. Its values have met the spec's rules, and
// whatever else is done to records is a loop over its columns. It owns all that it holds.
package batch

import (
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
)

// A Batch is reused: it keeps its buffers when it is emptied.
type Batch struct {
	Columns []Column
	// Len is the number of records.
	Len int
	// Changes lists the values that reading had to change, which is rare.
	Changes []Change
}

// MostHeld is how many bytes of values a batch should have. It is small enough for a core's cache.
const MostHeld = 256 << 10

// A Change counts the values of one record and column that were changed in one way.
type Change struct {
	Record, Column int
	Kind           ChangeKind
	// Values is how many elements were cut from a sequence.
	Values int
}

// A ChangeKind is a way in which the rules may change a value, or in which it will not load as it seems. Each is counted in a warning.
type ChangeKind int

// The kinds of change.
const (
	Clipped ChangeKind = iota
	DeepPixels
	Turned
	OtherSize
	Truncated
	Unknown

	NarrowedPixels
	FirstFrame
	Flattened
	CroppedAway
	PointCroppedAway
	DeepSamples
	MixedDown
	Resampled
	TooLoud
	// RateUnstated is no change. Its Values is the sound's rate.
	RateUnstated
	// ByFFmpeg is none either. It says that the value came from that program.
	ByFFmpeg
	ChangeKinds
)

// New returns an empty batch with a column for each leaf.
func New(leaves []schema.Leaf) *Batch {
	b := &Batch{Columns: make([]Column, len(leaves))}
	for i, leaf := range leaves {
		b.Columns[i] = newColumn(leaf)
	}
	return b
}

// NewAlike returns an empty batch with the same columns.
func (b *Batch) NewAlike() *Batch {
	leaves := make([]schema.Leaf, len(b.Columns))
	for i := range b.Columns {
		leaves[i] = b.Columns[i].Leaf
	}
	return New(leaves)
}

// Truncate keeps only the first so many records, and nothing of one that was begun.
func (b *Batch) Truncate(records int) {
	for i := range b.Columns {
		b.Columns[i].Truncate(records)
	}
	b.Len = records
	b.Changes = slices.DeleteFunc(b.Changes, func(c Change) bool { return c.Record >= records })
}

// Append adds the given records of another batch, which must be in rising order.
func (b *Batch) Append(from *Batch, records []int) {
	for i := range b.Columns {
		b.Columns[i].Append(&from.Columns[i], records)
	}
	for _, change := range from.Changes {
		if i, found := slices.BinarySearch(records, change.Record); found {
			change.Record = b.Len + i
			b.Changes = append(b.Changes, change)
		}
	}
	b.Len += len(records)
}

// Join returns the records of some batches in a new one, with the first's columns. It makes room for all the
// values at once, since a slice that grows step by step leaves several times its size behind.
func Join(pieces ...*Batch) *Batch {
	joined := pieces[0].NewAlike()
	for i := range joined.Columns {
		joined.Columns[i].makeRoomFor(pieces, i)
	}
	for _, piece := range pieces {
		joined.AppendRange(piece, 0, piece.Len)
	}
	return joined
}

func (c *Column) makeRoomFor(pieces []*Batch, column int) {
	var ints, floats, texts, bytes int
	for _, piece := range pieces {
		from := &piece.Columns[column]
		ints += len(from.Ints)
		floats += len(from.Floats)
		texts += len(from.Texts.Ends)
		bytes += len(from.Texts.Values)
	}
	c.Ints = make([]int64, 0, ints)
	c.Floats = make([]float64, 0, floats)
	c.Texts = Lists[byte]{make([]byte, 0, bytes), make([]int, 0, texts)}
}

// Numbers returns 0, 1, 2 and so on, for so many records.
func Numbers(records int) []int {
	numbers := make([]int, records)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
