package serializer

import (
	"encoding/binary"
	"math"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// A class is the set of rules by which a leaf takes a value.
type class uint8

const (
	integer class = iota
	boolean
	float
	byteString
	label
	timestamp
	boxSide
	fileContent
	jsonText
	partitionKey
)

var typeClasses = map[specs.Type]class{
	specs.Text: byteString, specs.ClassLabel: label, specs.BBox: boxSide, specs.Image: fileContent,
	specs.File: fileContent, specs.JSON: jsonText, specs.Timestamp: timestamp,
}

// A leaf gathers one feature's values for the current record, already in wire form.
type leaf struct {
	// values is the payload of a packed list, or the entries of a bytes list.
	values []byte
	tally  tally
	absent bool
	class  class
	// width is that of a float, as package values counts it.
	width uint8
	// flip is the top bit for uint64, whose values it puts in signed order.
	flip int64
	// least and most bound an integer, flipped.
	least, most int64
	// lengths holds the varint length of every list at each sequence depth.
	lengths [][]byte
	// extents holds the length at each later depth, once a list has shown it.
	extents []int

	// number is the leaf's place among the spec's.
	number int

	encoder *tensorEncoder
	labels  *labels
	box     *boxes
	time    *timeRules
	*node
	specs.Leaf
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

func newLeaf(n *node, spec specs.Leaf) *leaf {
	l := &leaf{node: n, Leaf: spec, lengths: make([][]byte, spec.SequenceRank), extents: make([]int, len(spec.Shape)-spec.SequenceRank)}
	bits := spec.DType.Bits()
	switch {
	case spec.DType == specs.Bool:
		l.class, l.most = boolean, 1
	case spec.DType == specs.BFloat16:
		l.class, l.width = float, values.BrainWidth
	case spec.DType == specs.Float64 && n.feature.Encoding == "":
		l.class, l.width = float, 32
	case spec.DType.IsFloat():
		l.class, l.width = float, uint8(bits)
	case spec.DType.IsBytes():
		l.class = byteString
	case spec.DType == specs.Uint64:
		l.flip, l.least, l.most = math.MinInt64, math.MinInt64, math.MaxInt64
	case spec.DType.IsUnsigned():
		l.most = 1<<bits - 1
	default:
		l.least = -1 << (bits - 1)
		l.most = ^l.least
	}
	if n.feature.Type != "" {
		l.class = typeClasses[n.feature.Type]
	}
	switch {
	case n.feature.Encoding != "":
		l.encoder = &tensorEncoder{size: bits / 8}
	case l.class == label:
		l.labels = newLabels(n.feature)
	case l.class == boxSide:
		l.box = &boxes{}
	case l.class == timestamp:
		l.time = newTimeRules(n.feature)
	}
	return l
}

func (l *leaf) reset() {
	l.values, l.absent = l.values[:0], false
	if l.tally.count, l.tally.sum = 0, 0; l.tally.irregular {
		l.tally = tally{}
	}
	for i := range l.lengths {
		l.lengths[i] = l.lengths[i][:0]
	}
	l.forgetExtents()
	if l.encoder != nil {
		l.encoder.shapes = l.encoder.shapes[:0]
	}
	if l.box != nil {
		l.box.sides = l.box.sides[:0]
	}
}

func (l *leaf) forgetExtents() {
	for i := range l.extents {
		l.extents[i] = specs.Unknown
	}
}

func (l *leaf) addRowLength(depth, length int) {
	l.lengths[depth] = binary.AppendUvarint(l.lengths[depth], uint64(length))
}

func (l *leaf) addLength(depth, length int) *Error {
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
func (l *leaf) putInt(v int64) {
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

func (l *leaf) putFloat(v float64) {
	stored := values.Narrow(v, l.width)
	switch {
	case math.IsNaN(v):
		stored, l.tally.irregular = math.Float64frombits(quietNaN), true
		l.tally.nan++
	case math.IsInf(stored, 0):
		l.tally.irregular = true
		if l.tally.infinite++; stored != v {
			l.tally.changed(overflowed)
		}
	default:
		if l.tally.addFloats(1, stored, stored, stored); stored != v && l.DType == specs.Float64 {
			l.tally.changed(lostDigits)
		}
	}
	if l.encoder != nil {
		l.encoder.put(floatBits(stored, l.width))
	} else {
		l.values = binary.LittleEndian.AppendUint32(l.values, math.Float32bits(float32(stored)))
	}
}

func (l *leaf) putBytes(v []byte) {
	size := int64(len(v))
	l.tally.addInts(1, size, size, float64(size))
	l.values = appendField(l.values, firstField, v)
}
