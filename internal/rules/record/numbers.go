package record

import (
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// numbers takes the leading elements of a list at the given depth in bulk, where they are
// plain numbers or rows of them, and returns how many. It leaves any fault for the walk to word.
func (c *Converter) numbers(r values.Reader, l *column, depth int) (count int) {
	mark, before := r.Mark(), l.Count()
	switch {
	case l.class == timestamp && l.time.epoch == "" && c.readsCell(r):
		return 0
	case depth+1 == l.end && l.class == float:
		l.Floats = r.AppendFloats(l.Floats)
		return len(l.Floats) - before
	case depth+1 == l.end && l.takesInts():
		l.Ints = r.AppendInts(l.Ints)
		if l.holdsAll(l.Ints[before:]) {
			return len(l.Ints) - before
		}
	case depth+2 == l.end && l.takesInts() && (!l.isEncoded || l.SequenceRank != depth+1):
		l.Ints, c.lengths = r.AppendIntRows(l.Ints, c.lengths[:0])
		if len(c.lengths) > 0 && l.holdsAll(l.Ints[before:]) && l.addRowLengths(depth+1, c.lengths) {
			return len(c.lengths)
		}
	default:
		return 0
	}
	l.Ints = l.Ints[:before]
	r.Rewind(mark)
	return 0
}

// takesInts reports whether the leaf stores an integer as it is, if that lies within intRange.
func (l *leaf) takesInts() bool {
	switch l.class {
	case label:
		return l.labels.byID == nil && !l.labels.hasNumerals
	case timestamp:
		return !l.time.isDigits && l.time.epoch != excelEpoch
	}
	return l.class == integer || l.class == boolean
}

// intRange returns the int64 values that the leaf can hold.
func (l *leaf) intRange() (least, most int64) {
	switch {
	case l.class == label:
		return unlabelled, l.labels.count - 1
	case l.flip != 0:
		return 0, math.MaxInt64
	}
	return l.least, l.most
}

func (l *leaf) holdsAll(list []int64) bool {
	least, most := l.intRange()
	if least == math.MinInt64 {
		return true
	}
	s := simd.SummarizeInts(list)
	return s.Least >= least && s.Most <= most
}

// addRowLengths notes the lengths of all the lists, or of none if any does not fit.
func (l *column) addRowLengths(depth int, lengths []int64) bool {
	isRagged, stated := depth < len(l.Lengths), l.dims[depth]
	// Unless the rows may differ, all must be as long as the first.
	if (!isRagged || stated != schema.Unknown) &&
		(slices.Min(lengths) != slices.Max(lengths) || stated != schema.Unknown && int64(stated) != lengths[0]) {
		return false
	}
	if isRagged {
		l.Lengths[depth].Values = append(l.Lengths[depth].Values, lengths...)
		return true
	}
	return l.addLength(depth, int(lengths[0])) == nil
}

// byteList reads a Go []byte or a binary column as a list of uint8.
func (c *Converter) byteList(l *column, depth int) *Error {
	if l.isEncoded && l.SequenceRank == l.end {
		return l.wrongType("a list", values.Bytes)
	}
	l.Ints = slices.Grow(l.Ints, len(c.token.Text))
	for _, v := range c.token.Text {
		l.putInt(int64(v))
	}
	return c.closeList(l.node, depth, len(c.token.Text))
}
