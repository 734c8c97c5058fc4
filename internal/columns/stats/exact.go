package stats

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/recordmill/recordmill/internal/columns/batch"
)

// An ExactSum adds up finite floats and their squares without rounding, so that no order or grouping shows in the result.
type ExactSum struct {
	count      int64
	min, max   float64
	byExponent [2047]mantissaSums
	// exponents lists those that have been met, and isMet marks them.
	exponents []uint64
	isMet     [2047]bool
}

// mantissaSums holds those of the positive and the negative numbers, and of their squares.
type mantissaSums struct {
	signs   [2][2]uint64
	squares [3]uint64
}

// An ExactTotal has the sum in units of the least float64, and the squares in the square of that.
type ExactTotal struct {
	Count        int64
	Min, Max     float64
	Sum, Squares *big.Int
}

const leastExponent = -1074

// Add takes the values that a column has.
func (s *ExactSum) Add(column *batch.Column) {
	for i, v := range column.Floats {
		if !isFinite(v) || column.IsScalar && column.Absent[i] {
			continue
		}
		s.count++
		if s.count == 1 {
			s.min, s.max = v, v
		}
		s.min, s.max = min(s.min, v), max(s.max, v)
		pattern := math.Float64bits(v)
		exponent, mantissa := pattern>>52&0x7ff, pattern&(1<<52-1)
		if exponent > 0 {
			exponent, mantissa = exponent-1, mantissa|1<<52
		}
		if !s.isMet[exponent] {
			s.isMet[exponent] = true
			s.exponents = append(s.exponents, exponent)
		}
		sum, squares := &s.byExponent[exponent].signs[pattern>>63], &s.byExponent[exponent].squares
		var carry uint64
		sum[0], carry = bits.Add64(sum[0], mantissa, 0)
		sum[1] += carry
		high, low := bits.Mul64(mantissa, mantissa)
		squares[0], carry = bits.Add64(squares[0], low, 0)
		squares[1], carry = bits.Add64(squares[1], high, carry)
		squares[2] += carry
	}
}

// Varies reports whether two different numbers have been added.
func (s *ExactSum) Varies() bool { return s.count > 0 && s.min != s.max }

// Reset forgets what has been added, in far less time than a new sum takes.
func (s *ExactSum) Reset() {
	for _, exponent := range s.exponents {
		s.byExponent[exponent] = mantissaSums{}
		s.isMet[exponent] = false
	}
	s.exponents = s.exponents[:0]
	s.count = 0
}

// Total returns what has been added.
func (s *ExactSum) Total() ExactTotal {
	t, term := ExactTotal{s.count, s.min, s.max, new(big.Int), new(big.Int)}, new(big.Int)
	apply := func(total *big.Int, operation func(a, b *big.Int) *big.Int, words []uint64, shift uint64) {
		for i, word := range words {
			if word != 0 {
				operation(total, term.Lsh(term.SetUint64(word), uint(shift)+64*uint(i)))
			}
		}
	}
	for _, exponent := range s.exponents {
		own := &s.byExponent[exponent]
		apply(t.Sum, t.Sum.Add, own.signs[0][:], exponent)
		apply(t.Sum, t.Sum.Sub, own.signs[1][:], exponent)
		apply(t.Squares, t.Squares.Add, own.squares[:], 2*exponent)
	}
	return t
}

// Plus returns the total of both.
func (t ExactTotal) Plus(other ExactTotal) ExactTotal {
	if t.Count == 0 {
		return other
	} else if other.Count == 0 {
		return t
	}
	return ExactTotal{t.Count + other.Count, min(t.Min, other.Min), max(t.Max, other.Max), new(big.Int).Add(t.Sum, other.Sum), new(big.Int).Add(t.Squares, other.Squares)}
}

// Moments returns the mean and the population's standard deviation of one number or more.
// Rounding is by how many deviations the true mean exceeds the one that is returned.
func (t ExactTotal) Moments() (mean, std, rounding float64) {
	count := big.NewInt(t.Count)
	perCount := func(total *big.Float) float64 {
		quotient := new(big.Float).Quo(total, new(big.Float).SetInt(count))
		v, _ := quotient.SetMantExp(quotient, leastExponent).Float64()
		return v
	}
	precise := func(v *big.Int) *big.Float { return new(big.Float).SetPrec(256).SetInt(v) }
	spread := precise(new(big.Int).Sub(new(big.Int).Mul(t.Squares, count), new(big.Int).Mul(t.Sum, t.Sum)))
	spread.Sqrt(spread)
	mean, std = perCount(precise(t.Sum)), perCount(spread)
	if spread.Sign() > 0 {
		units, _ := new(big.Float).SetMantExp(big.NewFloat(mean), -leastExponent).Int(nil)
		rest := precise(units.Sub(t.Sum, units.Mul(units, count)))
		rounding, _ = rest.Quo(rest, spread).Float64()
	}
	return mean, std, rounding
}
