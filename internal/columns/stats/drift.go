package stats

import (
	"maps"
	"math"
	"slices"
)

// The measures of drift.
const (
	ShareDifference = "share_difference"
	KSDistance      = "ks_distance"
)

// Drift says how far apart two distributions are, from 0 to 1. Measure is "" if their statistics cannot be compared.
func Drift(a, b *Feature) (drift float64, measure string) {
	sharesA, sharesB := a.Shares(), b.Shares()
	switch {
	case sharesA != nil && sharesB != nil && len(sharesA)+len(sharesB) > 0:
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(sharesA)), maps.Keys(sharesB)) {
			drift = max(drift, math.Abs(sharesA[name]-sharesB[name]))
		}
		measure = ShareDifference
	case sharesA == nil && sharesB == nil && a.histogram() != nil && b.histogram() != nil:
		drift, measure = distance(a.histogram(), b.histogram()), KSDistance
	}
	// Rounding in the sums must not take a figure past a limit that it equals.
	return math.Round(drift*1e9) / 1e9, measure
}

// Shares returns that of each class or frequent string, or nil if the feature has none.
func (f *Feature) Shares() map[string]float64 {
	switch {
	case f == nil:
	case len(f.Labels) > 0:
		shares, total := map[string]float64{}, f.Labelled()
		for name, count := range f.Labels {
			shares[name] = float64(count) / float64(total)
		}
		return shares
	case f.Strings != nil && f.Bytes != nil:
		return f.Strings.Shares()
	}
	return nil
}

// Labelled counts a label's values. They are more than those in Labels where rare learned classes are left out.
func (f *Feature) Labelled() (total int64) {
	for _, count := range f.Labels {
		total += count
	}
	if f.Values != nil {
		return max(total, f.Values.Count)
	}
	return total
}

func (f *Feature) histogram() *Histogram {
	if f == nil || f.Values == nil || f.Values.Histogram == nil || len(f.Values.Histogram.keys) == 0 {
		return nil
	}
	return f.Values.Histogram
}

// distance is that of Kolmogorov and Smirnov, taken at the edges of the coarser histogram's buckets, where both shares are known.
func distance(a, b *Histogram) (largest float64) {
	shift, steps := max(a.shift, b.shift), map[uint64]float64{}
	for side, h := range []*Histogram{a, b} {
		sign, total := float64(1-2*side), int64(0)
		for _, weight := range h.weights {
			total += weight
		}
		for i, key := range h.keys {
			steps[key>>(shift-h.shift)] += sign * float64(h.weights[i]) / float64(total)
		}
	}
	apart := 0.0
	for _, key := range slices.Sorted(maps.Keys(steps)) {
		apart += steps[key]
		largest = max(largest, math.Abs(apart))
	}
	return largest
}
