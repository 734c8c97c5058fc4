package stats

import (
	"math/bits"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// Histograms and frequent strings come from a sample, since every value would cost more than converting it does. A file's first
// records are all in it. From there its share halves each time that the file doubles, down to a floor, and each record
// that is taken stands for those that are not. That depends only on where a record stands, never on how the work was cut.
const (
	WholeBytes = 1 << 18
	WholeRows  = 4 << 10
	mostLevel  = 10
	// mostOfAList is how many of one record's values are taken, and mostSketched how many of a spec's features.
	mostOfAList  = 16
	mostSketched = 500
)

// Marks say where a batch's records stand.
type Marks struct {
	// File and Positions tell each record from all others.
	File      int
	Positions []int64
	// Depths says how far into its file each is, if its position does not. Up to Whole, all are in the sample.
	Depths []int64
	Whole  int64
}

// Pick makes m the marks of some records of a batch.
func (m *Marks) Pick(from *Marks, records []int) {
	*m = Marks{from.File, m.Positions[:0], m.Depths[:0], from.Whole}
	for _, record := range records {
		m.Positions = append(m.Positions, from.Positions[record])
		if len(from.Depths) > 0 {
			m.Depths = append(m.Depths, from.Depths[record])
		}
	}
}

type sampled struct {
	record int
	weight int64
	random uint64
}

func scramble(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	x = (x ^ x>>29) * 0xbf58476d1ce4e5b9
	return x ^ x>>32
}

func (m *Marks) appendSample(dst []sampled, records int) []sampled {
	depths, level := m.Depths, 0
	free, file := bits.Len64(uint64(m.Whole))-1, scramble(uint64(m.File)+1)
	if len(depths) == 0 {
		depths = m.Positions
	}
	for record, position := range m.Positions[:records] {
		if m.Whole > 0 {
			level = min(bits.Len64(uint64(depths[record])>>free), mostLevel)
		}
		if random := scramble(uint64(position) + file); random&(1<<level-1) == 0 {
			dst = append(dst, sampled{record, 1 << level, random >> mostLevel})
		}
	}
	return dst
}

// sketches are what the sample shows of one feature.
type sketches struct {
	values, length Histogram
	strings        Strings
}

func (k *sketches) addSample(column *batch.Column, sample []sampled) {
	leaf := &column.Leaf
	hasValues := leaf.DType != schema.Bytes && leaf.Feature.Type != schema.ClassLabel
	for _, s := range sample {
		if column.Absent[s.record] {
			continue
		}
		if leaf.SequenceRank > 0 {
			k.length.add(float64(column.Length(s.record)), s.weight)
		}
		start, end, stride := column.Start(s.record), column.Start(s.record+1), 1
		if end-start > mostOfAList {
			stride = (end - start + mostOfAList - 1) / mostOfAList
			start += int(s.random % uint64(stride))
		}
		for i := start; i < end && hasValues; i += stride {
			switch weight := s.weight * int64(stride); {
			case column.Kind == batch.Text:
				k.strings.add(column.Texts.At(i), weight, scramble(s.random+uint64(i-start)))
			case column.Kind == batch.Float:
				k.values.add(values.Narrow(column.Floats[i], column.Width), weight)
			case leaf.DType == schema.Uint64:
				k.values.add(float64(uint64(column.Ints[i])), weight)
			default:
				k.values.add(float64(column.Ints[i]), weight)
			}
		}
	}
}

func (k *sketches) attachTo(f *Feature, leaf schema.Leaf) {
	if f.Values != nil && leaf.Feature.Type != schema.ClassLabel {
		f.Values.Histogram = &k.values
	}
	if len(f.Lengths) > 0 && f.Lengths[0] != nil && leaf.SequenceRank > 0 {
		f.Lengths[0].Histogram = &k.length
	}
	if f.Bytes != nil && leaf.DType == schema.String {
		f.Strings = &k.strings
	}
}

// IsEstimate reports whether a feature's shares of strings, or its histogram of values, rest on only some of its values.
func (f *Feature) IsEstimate() bool {
	switch {
	case f == nil, len(f.Labels) > 0:
		return false
	case f.Strings != nil && f.Bytes != nil:
		return f.Strings.isEstimate() || f.Strings.total() != f.Bytes.Count
	case f.histogram() == nil:
		return false
	}
	// The weights of a sample seldom add up to the count, unless they are those of long lists.
	total := int64(0)
	for _, weight := range f.histogram().weights {
		total += weight
	}
	return total != f.Values.Count || f.Values.Count > mostOfAList*f.Present
}
