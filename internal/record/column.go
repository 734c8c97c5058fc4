package record

import (
	"encoding/binary"
	"math"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// A column gathers one leaf's values for the current record, already in wire form.
type column struct {
	*leaf
	// values is the payload of a packed list, or the entries of a bytes list.
	values []byte
	tally  tally
	absent bool
	// seen is whether any record had the feature.
	seen bool
	// lengths holds the varint length of every list at each sequence depth.
	lengths [][]byte
	// extents holds the length at each later depth, once a list has shown it.
	extents []int
	encoder *tensorEncoder
	// sides holds a record's boxes as given, until the size of its image is known too.
	sides []float64
}

func newColumn(l *leaf) column {
	c := column{leaf: l, lengths: make([][]byte, l.SequenceRank), extents: make([]int, len(l.Shape)-l.SequenceRank)}
	if l.isEncoded {
		c.encoder = &tensorEncoder{size: l.DType.Bits() / 8}
	}
	return c
}

// A tally sums up one record's values for the statistics. A string counts as its length.
type tally struct {
	count       int64
	least, most int64
	sum         float64

	lowest, highest float64
	// These are rare, so irregular says whether any is above zero.
	irregular bool
	nan       int32
	infinite  int32
	changes   [changeKinds]int32
}

// The ways in which the rules may change a value. Each is counted in a warning.
const (
	overflowed = iota
	lostDigits
	clipped
	changeKinds
)

func (t *tally) changed(kind int) {
	t.irregular = true
	t.changes[kind]++
}

func (l *column) reset() {
	l.values, l.sides, l.absent = l.values[:0], l.sides[:0], false
	l.tally.count, l.tally.sum = 0, 0
	if l.tally.irregular {
		l.tally = tally{}
	}
	for i := range l.lengths {
		l.lengths[i] = l.lengths[i][:0]
	}
	l.forgetExtents()
	if l.encoder != nil {
		l.encoder.shapes = l.encoder.shapes[:0]
	}
}

func (l *column) forgetExtents() {
	for i := range l.extents {
		l.extents[i] = specs.Unknown
	}
}

func (l *column) addRowLength(depth, length int) {
	l.lengths[depth] = binary.AppendUvarint(l.lengths[depth], uint64(length))
}

func (l *column) addLength(depth, length int) *Error {
	if depth < len(l.lengths) {
		l.addRowLength(depth, length)
		return nil
	}
	extent := &l.extents[depth-len(l.lengths)]
	if *extent != specs.Unknown && *extent != length {
		return l.fault(kindShape, "want %d values like the lists before it, got %d (rows that differ in length need sequence_rank: %d)",
			*extent, length, depth-l.start+1)
	}
	*extent = length
	return nil
}

func (t *tally) addInts(count, least, most int64, sum float64) {
	if t.count > 0 {
		least, most = min(least, t.least), max(most, t.most)
	}
	t.count, t.least, t.most, t.sum = t.count+count, least, most, t.sum+sum
}

func (t *tally) addFloats(count int64, lowest, highest, sum float64) {
	if t.count == 0 || lowest < t.lowest {
		t.lowest = lowest
	}
	if t.count == 0 || highest > t.highest {
		t.highest = highest
	}
	t.count, t.sum = t.count+count, t.sum+sum
}

// putInt stores an integer that is in range.
func (l *column) putInt(v int64) {
	size := float64(v)
	if l.flip != 0 {
		size = float64(uint64(v))
	}
	l.tally.addInts(1, v^l.flip, v^l.flip, size)
	if l.encoder != nil {
		l.encoder.put(uint64(v))
	} else {
		l.values = binary.AppendUvarint(l.values, uint64(v))
	}
}

// quietNaN is the one NaN that is stored, so that the input's format does not show in the bytes.
const quietNaN = 0x7ff8 << 48

func (l *column) putFloat(v float64) {
	stored := values.Narrow(v, l.width)
	switch {
	case math.IsNaN(v):
		stored, l.tally.irregular = math.Float64frombits(quietNaN), true
		l.tally.nan++
	case math.IsInf(stored, 0):
		l.tally.irregular = true
		l.tally.infinite++
		if stored != v {
			l.tally.changed(overflowed)
		}
	default:
		l.tally.addFloats(1, stored, stored, stored)
		if stored != v && l.DType == specs.Float64 {
			l.tally.changed(lostDigits)
		}
	}
	if l.encoder != nil {
		l.encoder.put(floatBits(stored, l.width))
	} else {
		l.values = binary.LittleEndian.AppendUint32(l.values, math.Float32bits(float32(stored)))
	}
}

func (l *column) putBytes(v []byte) {
	size := int64(len(v))
	l.tally.addInts(1, size, size, float64(size))
	l.values = appendField(l.values, firstField, v)
}
