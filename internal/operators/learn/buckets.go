package learn

import (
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
	// keys is filled up to a power of two, with at least one key that no number has.
	keys          []uint64
	hasRemainders bool
}

func newBounds(exact []number) *bounds {
	b := &bounds{exact: exact, keys: make([]uint64, 1<<bits.Len(uint(len(exact))))}
	for i := range b.keys {
		b.keys[i] = ^uint64(0)
	}
	for i, bound := range exact {
		b.keys[i] = bound.key
		b.hasRemainders = b.hasRemainders || bound.remainder != 0
	}
	return b
}

// atMost returns how many bounds are at most a number.
func (b *bounds) atMost(n number) int64 {
	return int64(sort.Search(len(b.exact), func(i int) bool { return b.exact[i].compare(n) > 0 }))
}

// fill is atMost for each of some numbers. They all take each step of the search together, with
// no branch, so that the processor waits neither for a guess nor for the step before.
func (b *bounds) fill(buckets []int64, floats []float64, remainders []int64, keys []uint64) {
	for i, v := range floats {
		keys[i] = keyOf(v)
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
	clear(buckets)
	buckets = buckets[:len(keys)]
	for step := int64(len(b.keys) / 2); step > 0; step /= 2 {
		probes := b.keys[step-1:]
		for i, key := range keys {
			_, isBelow := bits.Sub64(key, probes[buckets[i]], 0)
			buckets[i] += step & int64(isBelow-1)
		}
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
