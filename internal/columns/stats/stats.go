package stats

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"
)

// Dataset is the content of statistics.json.
type Dataset struct {
	Splits map[string]*Split `json:"splits"`
}

// Split describes the records of one split.
type Split struct {
	Records  int64               `json:"records"`
	Features map[string]*Feature `json:"features"`
}

// Feature describes the values of one feature.
type Feature struct {
	Present int64 `json:"present"`
	Missing int64 `json:"missing"`
	// Values covers finite numbers, and Bytes the sizes of strings.
	Values   *Numbers `json:"values,omitempty"`
	Bytes    *Numbers `json:"bytes,omitempty"`
	NaN      int64    `json:"nan,omitempty"`
	Infinite int64    `json:"infinite,omitempty"`
	// Lengths has an entry for each dimension, null where its length is stated or no list was seen.
	Lengths []*Numbers       `json:"lengths,omitempty"`
	Labels  map[string]int64 `json:"labels,omitempty"`
	// Top lists the most frequent strings, as Strings has them. TopIsEstimate says that not every value was counted.
	Top           []Frequent `json:"top,omitempty"`
	TopIsEstimate bool       `json:"top_is_estimate,omitempty"`
	Strings       *Strings   `json:"strings,omitempty"`
}

// Numbers sums up a set of numbers. Mean and Sum are nil where the sum is beyond float64.
type Numbers struct {
	Count int64       `json:"count"`
	Min   json.Number `json:"min"`
	Max   json.Number `json:"max"`
	Mean  *float64    `json:"mean"`
	Sum   *float64    `json:"sum"`
	// Residue is what rounding took from Sum. It is kept only while merging.
	Residue float64 `json:"residue,omitempty"`
	// Std is that of the population. Squares adds up to the sum of squares, and is kept only while merging.
	Std     *float64  `json:"std,omitempty"`
	Squares []float64 `json:"squares,omitempty"`
	// Quantiles are estimated from Histogram.
	Quantiles map[string]float64 `json:"quantiles,omitempty"`
	Histogram *Histogram         `json:"histogram,omitempty"`
}

// Merge adds other's counts, and may keep parts of it.
func (d *Dataset) Merge(other Dataset) {
	for name, split := range other.Splits {
		if d.Splits == nil {
			d.Splits = map[string]*Split{}
		}
		if own := d.Splits[name]; own != nil {
			own.merge(split)
		} else {
			d.Splits[name] = split
		}
	}
}

func (s *Split) merge(other *Split) {
	s.Records += other.Records
	for key, feature := range other.Features {
		if own := s.Features[key]; own != nil {
			own.merge(feature)
		} else {
			s.Features[key] = feature
		}
	}
}

func (f *Feature) merge(other *Feature) {
	f.Present, f.NaN, f.Infinite = f.Present+other.Present, f.NaN+other.NaN, f.Infinite+other.Infinite
	if f.Bytes == nil {
		f.Strings = other.Strings
	} else if other.Bytes != nil {
		f.Strings = f.Strings.merged(other.Strings)
	}
	f.Values, f.Bytes = merged(f.Values, other.Values), merged(f.Bytes, other.Bytes)
	for depth, lengths := range other.Lengths {
		if depth == len(f.Lengths) {
			f.Lengths = append(f.Lengths, nil)
		}
		f.Lengths[depth] = merged(f.Lengths[depth], lengths)
	}
	for name, count := range other.Labels {
		if f.Labels == nil {
			f.Labels = make(map[string]int64, len(other.Labels))
		}
		f.Labels[name] += count
	}
}

func merged(a, b *Numbers) *Numbers {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	squares := slices.Concat(a.squares(), b.squares())
	a.Histogram = a.Histogram.merged(b.Histogram)
	if less(b.Min, a.Min) {
		a.Min = b.Min
	}
	if less(a.Max, b.Max) {
		a.Max = b.Max
	}
	total := sum{value: math.Inf(1)}
	if a.Sum != nil && b.Sum != nil {
		total = sum{*a.Sum, a.Residue + b.Residue}
		total.add(*b.Sum)
	}
	a.Count += b.Count
	a.setSum(total)
	a.setSquares(squares)
	return a
}

// less compares exactly: a float64 cannot tell large integers apart.
func less(a, b json.Number) bool {
	x, okX := new(big.Float).SetPrec(128).SetString(string(a))
	y, okY := new(big.Float).SetPrec(128).SetString(string(b))
	return a != b && okX && okY && x.Cmp(y) < 0
}

// Finish readies the counts for storing: every split gets every key, and the missing are worked out.
func (d *Dataset) Finish(keys []string) {
	for _, split := range d.Splits {
		for _, key := range keys {
			if split.Features[key] == nil {
				split.Features[key] = &Feature{}
			}
			f := split.Features[key]
			f.Missing, f.Top = split.Records-f.Present, nil
			if f.Strings != nil && f.Bytes != nil {
				f.Strings.resetPriorities()
				f.Top = f.Strings.top(f.Bytes.Count, f.IsEstimate())
			}
			f.TopIsEstimate = f.Top != nil && f.IsEstimate()
			for _, n := range append([]*Numbers{f.Values, f.Bytes}, f.Lengths...) {
				if n != nil {
					n.Residue, n.Squares, n.Quantiles = 0, nil, n.quantiles()
				}
			}
		}
	}
}
