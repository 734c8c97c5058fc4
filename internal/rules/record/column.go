package record

import (
	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/rules/picture"
	"github.com/recordmill/recordmill/internal/schema"
)

// A column joins a leaf to its part of a converter's batch, and holds what is known of the record being read.
type column struct {
	*leaf
	*batch.Column
	absent bool
	// seen is whether any record had the feature.
	seen bool
	// extents holds the length at each depth inside the sequence, once a list has shown it.
	extents []int
	// image is the header of the last that the feature read, and geometry says where its pixels went.
	image       imagehead.Head
	geometry    picture.Geometry
	lastCause   error
	lastWording string
}

func newColumn(l *leaf, data *batch.Column) column {
	c := column{leaf: l, Column: data, extents: make([]int, data.Dims)}
	c.forgetExtents()
	return c
}

func (l *column) forgetExtents() {
	for i := range l.extents {
		l.extents[i] = schema.Unknown
	}
}

// closeRecord ends the record being read.
func (l *column) closeRecord() {
	if len(l.extents) > 0 && !l.isEncoded {
		for _, extent := range l.extents {
			l.Shapes.Push(int64(extent))
		}
		l.forgetExtents()
	}
	l.Close(l.absent)
	l.absent = false
}

// dropRecord forgets the record being read.
func (l *column) dropRecord() {
	l.Truncate(len(l.Absent))
	l.forgetExtents()
	l.absent = false
}

// endTensor notes the shape of an encoded tensor. Inside an empty list no length shows.
func (l *column) endTensor() {
	for i, extent := range l.extents {
		l.Shapes.Push(int64(max(extent, l.Shape[l.SequenceRank+i], 0)))
	}
	l.forgetExtents()
}

func (l *column) addLength(depth, length int) *Error {
	if depth < len(l.Lengths) {
		l.Lengths[depth].Push(int64(length))
		return nil
	}
	extent := &l.extents[depth-len(l.Lengths)]
	if *extent != schema.Unknown && *extent != length {
		return l.fault(kindShape, "want %d values like the lists before it, got %d (rows that differ in length need sequence_rank: %d)",
			*extent, length, depth-l.start+1)
	}
	*extent = length
	return nil
}

// putInt stores an integer that is in range.
func (l *column) putInt(v int64)     { l.Ints = append(l.Ints, v) }
func (l *column) putFloat(v float64) { l.Floats = append(l.Floats, v) }
func (l *column) putBytes(v []byte)  { l.Texts.Add(v) }

func (c *Converter) noteChangeIf(happened bool, l *column, kind batch.ChangeKind) {
	if happened {
		c.noteChange(l, kind)
	}
}

// noteChange counts a value of the record being read that had to be changed.
func (c *Converter) noteChange(l *column, kind batch.ChangeKind) {
	record := len(l.Absent)
	c.Batch.Changes = append(c.Batch.Changes, batch.Change{Record: record, Column: l.first, Kind: kind})
}
