package record

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/simd"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// numbers takes the leading elements of a list at the given depth in bulk, where they are
// plain numbers or rows of them, and returns how many. It leaves any fault for the walk to word.
func (l *column) numbers(r values.Reader, depth int) int {
	switch {
	case l.encoder != nil && l.SequenceRank > depth:
		return 0 // the elements are tensors of their own
	case depth+1 == l.end && l.class == float:
		return l.floatList(r)
	case depth+1 == l.end && l.class == integer:
		return l.intList(r)
	case depth+2 == l.end && l.class == integer:
		return l.intRows(r, depth+1)
	}
	return 0
}

func (l *column) intList(r values.Reader) int {
	mark := r.Mark()
	list := r.Ints()
	if !l.putInts(list) {
		r.Rewind(mark)
		return 0
	}
	return len(list)
}

func (l *column) intRows(r values.Reader, depth int) (count int) {
	for {
		mark := r.Mark()
		flat, lengths := r.IntRows(count)
		if len(lengths) == 0 || !l.putRows(flat, lengths, depth) {
			r.Rewind(mark)
			return count
		}
		count += len(lengths)
		if len(flat)+len(lengths) < values.RowsAtOnce {
			return count
		}
	}
}

// putRows stores all the lists, or none if any has a fault.
func (l *column) putRows(flat []int64, lengths []int, depth int) bool {
	if l.dims[depth] == specs.Unknown && depth < len(l.lengths) {
		if !l.putInts(flat) {
			return false
		}
		for _, length := range lengths {
			l.addRowLength(depth, length)
		}
		return true
	}
	// Here all must be as long as the first. Noting its length again would do no harm.
	return depth >= len(l.lengths) && slices.Min(lengths) == slices.Max(lengths) && (l.dims[depth] == specs.Unknown || l.dims[depth] == lengths[0]) &&
		l.addLength(depth, lengths[0]) == nil && l.putInts(flat)
}

// putInts stores all the numbers, or none if any is out of range.
func (l *column) putInts(list []int64) bool {
	if len(list) == 0 {
		return true
	}
	if l.encoder == nil {
		if packed, s, ok := simd.AppendSmallVarints(l.values, list); ok && int64(s.Most) <= l.most {
			l.values = packed
			l.tally.addInts(int64(len(list)), int64(s.Least)^l.flip, int64(s.Most)^l.flip, float64(s.Sum))
			return true
		}
	}
	if least, most := slices.Min(list), slices.Max(list); least < 0 && l.flip != 0 || least < l.least || most > l.most {
		return false
	}
	for _, v := range list {
		l.putInt(v)
	}
	return true
}

func (l *column) floatList(r values.Reader) int {
	isPlain := l.DType == specs.Float32 && l.encoder == nil
	if packed := r.Float32s(); len(packed) > 0 {
		if !isPlain || !l.keepFinite(append(l.values, packed...)) {
			for value := range slices.Chunk(packed, 4) {
				l.putFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(value))))
			}
		}
		return len(packed) / 4
	}
	list := r.Floats()
	if len(list) == 0 || !isPlain || !l.keepFinite(appendNarrowed(l.values, list)) {
		for _, v := range list {
			l.putFloat(v)
		}
	}
	return len(list)
}

func appendNarrowed(dst []byte, list []float64) []byte {
	grown := slices.Grow(dst, 4*len(list))[:len(dst)+4*len(list)]
	out := grown[len(dst):]
	for i, v := range list {
		binary.LittleEndian.PutUint32(out[4*i:4*i+4], math.Float32bits(float32(v)))
	}
	return grown
}

// keepFinite takes l.values with more float32 values after them, unless any of those is not finite.
func (l *column) keepFinite(grown []byte) bool {
	added := grown[len(l.values):]
	s := simd.SummarizeFloats(added)
	if math.IsNaN(s.Sum) || math.IsInf(s.Sum, 0) {
		return false
	}
	l.values = grown
	l.tally.addFloats(int64(len(added)/4), float64(s.Least), float64(s.Most), s.Sum)
	return true
}

// byteList reads a Go []byte or a binary column as a list of uint8.
func (c *Converter) byteList(l *column, depth int) *Error {
	if l.encoder != nil && l.SequenceRank == l.end {
		return l.wrongType("a list", values.Bytes)
	}
	for _, v := range c.token.Text {
		l.putInt(int64(v))
	}
	return c.closeList(l.node, depth, len(c.token.Text))
}
