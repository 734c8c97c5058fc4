package learn

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
)

// bounds are a feature's, ready to be searched.
type bounds struct {
	exact []number
	// keys has the different ones, and then keys that no number has. Buckets has how many bounds lie before each.
	keys    []uint64
	buckets []int64
	// starts counts the keys before each of some equal cells, from the key low on. No cell has as many as span.
	starts        [cells]uint32
	low           uint64
	shift, span   uint32
	hasRemainders bool
}

const cells = 1 << 10

func newBounds(exact []number) *bounds {
	b := &bounds{exact: exact}
	for i, bound := range exact {
		if i == 0 || bound.key != exact[i-1].key {
			b.keys, b.buckets = append(b.keys, bound.key), append(b.buckets, int64(i))
		}
		b.hasRemainders = b.hasRemainders || bound.remainder != 0
	}
	b.buckets = append(b.buckets, int64(len(exact)))
	if count := len(b.keys); count > 0 {
		// The first is often 0, whose key lies far from the others.
		b.low = b.keys[min(1, count-1)]
		b.shift = uint32(bits.Len64((b.keys[count-1] - b.low) / cells))
	}
	var sizes [cells]uint32
	for _, key := range b.keys {
		sizes[b.cellOf(key)]++
	}
	for cell := 1; cell < cells; cell++ {
		b.starts[cell] = b.starts[cell-1] + sizes[cell-1]
	}
	b.span = 1 << bits.Len32(slices.Max(sizes[:]))
	b.keys = append(b.keys, slices.Repeat([]uint64{math.MaxUint64}, int(b.span))...)
	return b
}

func (b *bounds) cellOf(key uint64) uint64 {
	return min((max(key, b.low)-b.low)>>(b.shift%64), cells-1)
}

// atMost returns how many bounds are at most a number.
func (b *bounds) atMost(n number) int64 {
	return int64(sort.Search(len(b.exact), func(i int) bool { return b.exact[i].compare(n) > 0 }))
}

// fill is atMost for each of some numbers. They all take each step of the search in their cells together, with
// no branch, so that the processor waits neither for a guess nor for the step before.
func (b *bounds) fill(buckets []int64, floats []float64, remainders []int64, keys []uint64) {
	buckets = buckets[:len(keys)]
	for i, v := range floats {
		keys[i] = min(keyOf(v), math.MaxUint64-1) // only a NaN is above that
		buckets[i] = int64(b.starts[b.cellOf(keys[i])])
	}
	if remainders != nil || b.hasRemainders {
		for i, key := range keys {
			n := number{key: key}
			if remainders != nil {
				n.remainder = remainders[i]
			}
			buckets[i] = b.atMost(n)
		}
		return
	}
	for step := int64(b.span / 2); step > 0; step /= 2 {
		probes := b.keys[step-1:]
		for i, key := range keys {
			_, isBelow := bits.Sub64(key, probes[buckets[i]], 0)
			buckets[i] += step & int64(isBelow-1)
		}
	}
	for i, place := range buckets {
		buckets[i] = b.buckets[place]
	}
}

func (a *applier) bucket(r *operator.Records, c *appliedColumn, from *batch.Column) {
	count := len(from.Floats)
	c.values.Ints = slices.Grow(c.values.Ints, count)[:count]
	a.keys = slices.Grow(a.keys[:0], count)[:count]
	c.bounds.fill(c.values.Ints, from.Floats, c.remainders(r), a.keys)
	ofMean := int64(0)
	if c.asked.Fill != "" {
		ofMean = c.bounds.atMost(number{key: keyOf(c.Mean)})
	}
	for i := range from.Floats {
		if isNumber(from, i) {
			continue
		}
		c.values.Ints[i] = 0
		switch isAbsent := from.IsScalar && from.Absent[i]; {
		case isAbsent && (c.asked.Fill == "" || c.done.Optional):
		case c.asked.Fill != "":
			c.values.Ints[i] = ofMean
			c.values.Absent[recordOf(from, i)] = false
		case from.IsScalar && c.asked.Optional:
			c.values.Absent[i] = true
		default:
			const cause = "NaN is in no bucket; fill: mean gives it that of the mean, and optional: true leaves a single value out"
			a.context.Reject(r, recordOf(from, i), &record.Error{Feature: c.read.Key, Kind: "range", Cause: cause, Value: "NaN"})
		}
	}
}
