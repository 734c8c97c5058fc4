package stats

import (
	"math"
	"math/big"
	"strconv"
)

// deviationDigits leaves out those in which the order of adding floats could show.
const deviationDigits = 10

// precise adds up some terms, or returns nil if one is not finite. It has room for the exact sum of
// the squares of any integers, all of whose digits count where large ids lie close together.
func precise(terms ...float64) *big.Float {
	total := new(big.Float).SetPrec(256)
	for _, term := range terms {
		if !isFinite(term) {
			return nil
		}
		total.Add(total, big.NewFloat(term))
	}
	return total
}

// squares returns terms that add up to the sum of squares, or NaN for statistics from before they had a deviation.
func (n *Numbers) squares() []float64 {
	switch {
	case n.Squares != nil:
		return n.Squares
	case n.Std == nil || n.Sum == nil:
		return []float64{math.NaN()}
	}
	return append(terms(n.squareOfSumPerCount()), *n.Std**n.Std*float64(n.Count))
}

// terms returns floats that add up to v, and uses v up.
func terms(v *big.Float) (terms []float64) {
	for range 5 {
		term, _ := v.Float64()
		terms = append(terms, term)
		if !isFinite(term) || v.Sub(v, big.NewFloat(term)).Sign() == 0 {
			break
		}
	}
	return terms
}

func (n *Numbers) squareOfSumPerCount() *big.Float {
	v := precise(*n.Sum, n.Residue)
	return v.Quo(v.Mul(v, v), big.NewFloat(float64(n.Count)))
}

// setSquares must follow setSum.
func (n *Numbers) setSquares(squareTerms []float64) {
	n.Std, n.Squares = nil, nil
	squares := precise(squareTerms...)
	if n.Sum == nil || squares == nil {
		return
	}
	spread, _ := new(big.Float).Sub(squares, n.squareOfSumPerCount()).Float64()
	std, squareTerms := math.Sqrt(max(spread, 0)/float64(n.Count)), terms(squares)
	if !isFinite(std) || !isFinite(squareTerms[0]) {
		return
	}
	std, _ = strconv.ParseFloat(strconv.FormatFloat(std, 'g', deviationDigits, 64), 64)
	if n.Min == n.Max {
		std = 0
	}
	n.Std, n.Squares = &std, squareTerms
}
