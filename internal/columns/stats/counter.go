package stats

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A Counter adds up batches, a column at a time. It is for one goroutine.
type Counter struct {
	leaves []schema.Leaf
	sample []sampled
	splits []*splitCounts

	ints, sizes []int64
	floats      []float64
	narrowed    []byte
}

type splitCounts struct {
	records int64
	leaves  []leafCounts
}

type leafCounts struct {
	present       int64
	ints          Ints
	floats        Floats
	nan, infinite int64
	lengths       []Ints
	// labels counts each class at one more than its index, and rareLabels those beyond commonLabels.
	labels     []int64
	rareLabels map[int64]int64
	sketches
}

const commonLabels = 4 << 10

// NewCounter returns a Counter for batches whose first columns are the leaves'.
func NewCounter(leaves []schema.Leaf) *Counter { return &Counter{leaves: leaves} }

// Add counts a batch as records of the split with the given number.
func (c *Counter) Add(split int, b *batch.Batch, marks *Marks) {
	if split >= len(c.splits) {
		c.splits = append(c.splits, make([]*splitCounts, split+1-len(c.splits))...)
	}
	if c.splits[split] == nil {
		c.splits[split] = &splitCounts{leaves: make([]leafCounts, len(c.leaves))}
	}
	total := c.splits[split]
	total.records += int64(b.Len)
	c.sample = marks.appendSample(c.sample[:0], b.Len)
	for i := range min(len(c.leaves), mostSketched) {
		total.leaves[i].addSample(&b.Columns[i], c.sample)
	}
	for i := range c.leaves {
		c.addColumn(&total.leaves[i], &b.Columns[i])
	}
}

func (c *Counter) addColumn(counts *leafCounts, column *batch.Column) {
	present := len(column.Absent)
	if column.Leaf.Optional {
		present -= simd.CountTrue(column.Absent)
	}
	if present == 0 {
		return
	}
	counts.present += int64(present)
	ints, floats := column.Ints, column.Floats
	if column.Kind == batch.Text {
		c.sizes = appendSizes(c.sizes[:0], column.Texts.Ends)
		ints = c.sizes
	}
	if column.IsScalar && present < len(column.Absent) {
		ints, floats = onlyPresent(&c.ints, ints, column.Absent), onlyPresent(&c.floats, floats, column.Absent)
	}
	counts.ints.AddAll(ints, column.Leaf.DType == schema.Uint64)
	if column.Kind == batch.Float {
		c.addFloats(counts, column, floats)
	}
	if column.Leaf.Feature.Type == schema.ClassLabel {
		counts.addLabels(ints, column.Leaf.Feature.Learn != nil)
	}
	if !column.IsScalar {
		c.addLengths(counts, column)
	}
}

func bit(truth bool) int {
	if truth {
		return 1
	}
	return 0
}

func appendSizes(dst []int64, ends []int) []int64 {
	dst, start := slices.Grow(dst, len(ends))[:len(ends)], 0
	for i, end := range ends {
		dst[i], start = int64(end-start), end
	}
	return dst
}

func onlyPresent[T any](buffer *[]T, all []T, absent []bool) []T {
	kept, n := slices.Grow((*buffer)[:0], len(all))[:len(all)], 0
	for i, v := range all {
		kept[n] = v
		n += 1 - bit(absent[i])
	}
	*buffer = kept
	return kept[:n]
}

// addFloats sums each record in a fixed order, and the records with their rounding errors, so that the size of a batch does not show.
func (c *Counter) addFloats(counts *leafCounts, column *batch.Column, floats []float64) {
	if column.Width != 32 || column.Leaf.DType == schema.Float64 {
		counts.addEachFloat(column, floats)
		return
	}
	c.narrowed = simd.AppendNarrowed(c.narrowed[:0], floats)
	if !column.IsScalar {
		start := 0
		for _, end := range column.Ends {
			if s := simd.SummarizeFloats(c.narrowed[4*start : 4*end]); !isFinite(s.Sum) {
				counts.addEachFloat(column, floats[start:end])
			} else if end > start {
				counts.floats.Add(int64(end-start), float64(s.Least), float64(s.Most), s.Sum)
				counts.floats.squares.add(s.Squares)
			}
			start = end
		}
		return
	}
	s := simd.SummarizeFloats(c.narrowed)
	if !isFinite(s.Sum) {
		counts.addEachFloat(column, floats)
		return
	}
	counts.floats.Add(int64(len(floats)), float64(s.Least), float64(s.Most), 0)
	total, squares := counts.floats.sum, counts.floats.squares
	for rest := c.narrowed; len(rest) >= 4; rest = rest[4:] {
		v := float64(math.Float32frombits(binary.LittleEndian.Uint32(rest)))
		total, squares = total.plus(v), squares.plus(v*v)
	}
	counts.floats.sum, counts.floats.squares = total, squares
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func (c *leafCounts) addEachFloat(column *batch.Column, floats []float64) {

	for _, v := range floats {
		switch stored := values.Narrow(v, column.Width); {
		case isFinite(stored):
			c.floats.Add(1, stored, stored, stored)
			if column.Width <= 32 {
				c.floats.squares.add(stored * stored)
			} else {
				c.floats.squares = c.floats.squares.plusSum(product(stored, stored))
			}

		case math.IsNaN(v):
			c.nan++
		default:
			c.infinite++

		}
	}
}

// mostLearnedLabels is how many classes of a learned label are counted. They are its most frequent.
const mostLearnedLabels = 1000

func (c *leafCounts) addLabels(indices []int64, isLearned bool) {
	for _, index := range indices {
		if index >= mostLearnedLabels && isLearned {
			continue
		} else if index >= commonLabels {
			if c.rareLabels == nil {
				c.rareLabels = map[int64]int64{}
			}
			c.rareLabels[index]++
			continue
		}
		if int(index+1) >= len(c.labels) {
			c.labels = append(c.labels, make([]int64, int(index+2)-len(c.labels))...)
		}
		c.labels[index+1]++
	}
}

func (c *Counter) addLengths(counts *leafCounts, column *batch.Column) {
	if counts.lengths == nil {
		counts.lengths = make([]Ints, len(column.Leaf.Shape))
	}
	for depth, stated := range column.Leaf.Shape {
		if stated != schema.Unknown {
			continue
		}
		if depth < len(column.Lengths) {
			counts.lengths[depth].AddAll(column.Lengths[depth].Values, false)
			continue
		}
		c.ints = c.ints[:0]
		for i := depth - len(column.Lengths); i < len(column.Shapes.Values); i += column.Dims {
			if length := column.Shapes.Values[i]; length != schema.Unknown {
				c.ints = append(c.ints, length)
			}
		}
		counts.lengths[depth].AddAll(c.ints, false)
	}
}

// Take returns what has been counted since the last call. Splits names the splits by number.
func (c *Counter) Take(splits []string) Dataset {
	found := Dataset{Splits: map[string]*Split{}}
	for number, total := range c.splits {
		if total == nil || total.records == 0 {
			continue
		}
		split := &Split{Records: total.records, Features: make(map[string]*Feature, len(c.leaves))}
		for i, leaf := range c.leaves {
			split.Features[leaf.Key] = total.leaves[i].feature(leaf)
		}
		found.Splits[splits[number]] = split
	}
	c.splits = nil
	return found
}

func (c *leafCounts) feature(leaf schema.Leaf) *Feature {
	f := &Feature{Present: c.present, NaN: c.nan, Infinite: c.infinite}
	switch {
	case leaf.DType.IsFloat():
		f.Values = c.floats.Numbers(batch.StoredWidth(leaf))
	case leaf.DType.IsBytes():
		f.Bytes = c.ints.Numbers(false)
	default:
		f.Values = c.ints.Numbers(leaf.DType == schema.Uint64)
	}
	for i := 0; i < len(c.lengths) && schema.CountUnknown(leaf.Shape[i:]) > 0; i++ {
		f.Lengths = append(f.Lengths, c.lengths[i].Numbers(false))
	}
	c.attachTo(f, leaf)
	addLabel := func(index, count int64) {
		if f.Labels == nil {
			f.Labels = make(map[string]int64, len(c.labels)+len(c.rareLabels))
		}
		if index >= 0 && leaf.Feature.Names != nil {
			f.Labels[leaf.Feature.Names[index]] += count
		} else {
			f.Labels[strconv.FormatInt(index, 10)] += count
		}
	}
	for i, count := range c.labels {
		if count > 0 {
			addLabel(int64(i-1), count)
		}
	}
	for index, count := range c.rareLabels {
		addLabel(index, count)
	}
	return f
}
