// Package stats counts what a feature's values are like, and merges such counts.
package stats

import (
	"encoding/json"
	"math"
	"math/bits"
	"strconv"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// sum carries its own rounding error, so that the order in which threads finish does not show in a mean.
type sum struct{ value, residue float64 }

func (s sum) plus(v float64) sum {
	total := s.value + v
	added := total - s.value
	return sum{total, s.residue + ((s.value - (total - added)) + (v - added))}
}

func (s *sum) add(v float64) { *s = s.plus(v) }

// plusSum adds another, with its error.
func (s sum) plusSum(other sum) sum { return s.plus(other.value).plus(other.residue) }

// product is exact.
func product(a, b float64) sum {
	rounded := float64(a * b)
	return sum{rounded, math.FMA(a, b, -rounded)}
}

// A wideSum is an unsigned integer, lowest word first.
type wideSum [3]uint64

func (w *wideSum) add(high, low uint64) {
	var carry uint64
	w[0], carry = bits.Add64(w[0], low, 0)
	w[1], carry = bits.Add64(w[1], high, carry)
	w[2] += carry
}

// terms returns floats that add up to it exactly.
func (w *wideSum) terms() (terms []float64) {
	for i, word := range w {
		terms = append(terms, math.Ldexp(float64(uint32(word)), 64*i), math.Ldexp(float64(word>>32), 64*i+32))
	}
	return terms
}

// Ints counts whole numbers. Unsigned ones are counted with their top bit flipped, which keeps their order.
type Ints struct {
	Count    int64
	Min, Max int64
	sum      sum
	squares  wideSum
}

// Add counts n numbers with the given extremes and total.
func (c *Ints) Add(n, least, most int64, total float64) {
	if c.Count == 0 {
		c.Min, c.Max = least, most
	}
	c.Count, c.Min, c.Max = c.Count+n, min(c.Min, least), max(c.Max, most)
	c.sum.add(total)
}

// AddAll counts a list of numbers, which are the bits of uint64 values if isUnsigned.
func (c *Ints) AddAll(list []int64, isUnsigned bool) {
	flip := int64(0)
	if isUnsigned {
		flip = math.MinInt64
	}
	if len(list) == 0 {
		return
	}
	s := simd.SummarizeInts(list)
	if largest := float64(max(s.Most, ^s.Least)) + 1; largest*largest*float64(len(list)) < 1<<61 && (s.Least >= 0 || !isUnsigned) {
		c.squares.add(0, uint64(s.Squares))
	} else {
		c.addLargeSquares(list, isUnsigned)
	}
	if limit := math.MaxInt64 / int64(len(list)); s.Most <= limit && s.Least >= -limit && (s.Least >= 0 || !isUnsigned) {
		// The sum has not wrapped around, and each half of it is exact as a float.
		c.Add(int64(len(list)), s.Least^flip, s.Most^flip, float64(s.Sum>>32<<32))
		c.sum.add(float64(uint32(s.Sum)))
		return
	}
	for _, v := range list {
		high := float64(v >> 32 << 32)
		if isUnsigned {
			high = float64(uint64(v) >> 32 << 32)
		}
		c.Add(1, v^flip, v^flip, high)
		c.sum.add(float64(uint32(v)))
	}
}

func (c *Ints) addLargeSquares(list []int64, isUnsigned bool) {
	for _, v := range list {
		if v < 0 && !isUnsigned {
			v = -v
		}
		c.squares.add(bits.Mul64(uint64(v), uint64(v)))
	}
}

// Numbers returns the counts in the form that is stored, or nil if there are none.
func (c *Ints) Numbers(flipped bool) *Numbers {
	return numbers(c.Count, c.sum, c.squares.terms(), c.Min, c.Max, func(v int64) string {
		if flipped {
			return strconv.FormatUint(uint64(v)^1<<63, 10)
		}
		return strconv.FormatInt(v, 10)
	})
}

// Floats counts finite floats.
type Floats struct {
	Count        int64
	Min, Max     float64
	sum, squares sum
}

// Add counts n numbers with the given extremes and total.
func (c *Floats) Add(n int64, least, most, total float64) {
	if c.Count == 0 || least < c.Min {
		c.Min = least
	}
	if c.Count == 0 || most > c.Max {
		c.Max = most
	}
	c.Count += n
	c.sum.add(total)
}

// Numbers returns the counts of floats of the given width in the form that is stored, or nil.
func (c *Floats) Numbers(width uint8) *Numbers {
	// Adding zero turns -0 into 0, which otherwise would depend on which came first.
	return numbers(c.Count, c.sum, []float64{c.squares.value, c.squares.residue}, c.Min, c.Max, func(v float64) string { return string(values.AppendFloat(nil, v+0, width)) })
}

func numbers[T any](count int64, total sum, squares []float64, least, most T, format func(T) string) *Numbers {
	if count == 0 {
		return nil
	}
	n := &Numbers{Count: count, Min: json.Number(format(least)), Max: json.Number(format(most))}
	n.setSum(total)
	n.setSquares(squares)
	return n
}

func (n *Numbers) setSum(total sum) {
	rounded := sum{value: total.value}
	rounded.add(total.residue)
	n.Sum, n.Mean, n.Residue = nil, nil, 0
	if mean := rounded.value / float64(n.Count); !math.IsInf(mean, 0) && !math.IsNaN(mean) {
		n.Sum, n.Mean, n.Residue = &rounded.value, &mean, rounded.residue
	}
}
