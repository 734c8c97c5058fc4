package stats

import (
	"math"
	"strconv"
)

// deviationDigits leaves out those in which the order of the additions could show.
const deviationDigits = 10

// squares is NaN where it is not known, as in statistics from before they had a deviation.
func (n *Numbers) squares() sum {
	switch count := float64(n.Count); {
	case len(n.Squares) == 2:
		return sum{n.Squares[0], n.Squares[1]}
	case n.Std == nil || n.Sum == nil:
		return sum{value: math.NaN()}
	default:
		return n.squareOfSumPerCount().plus(*n.Std * *n.Std * count)
	}
}

func (n *Numbers) squareOfSumPerCount() sum {
	square, count := product(*n.Sum, *n.Sum).plus(2**n.Sum*n.Residue), float64(n.Count)
	quotient := square.value / count
	return sum{quotient, (math.FMA(-quotient, count, square.value) + square.residue) / count}
}

// setSquares must follow setSum.
func (n *Numbers) setSquares(squares sum) {
	n.Std, n.Squares = nil, nil
	if n.Sum == nil {
		return
	}
	center := n.squareOfSumPerCount()
	spread := squares.plusSum(sum{-center.value, -center.residue})
	std := math.Sqrt(max(spread.value+spread.residue, 0) / float64(n.Count))
	if !isFinite(std) {
		return
	}
	if std, _ = strconv.ParseFloat(strconv.FormatFloat(std, 'g', deviationDigits, 64), 64); n.Min == n.Max {
		std = 0
	}
	n.Std, n.Squares = &std, []float64{squares.value, squares.residue}
}
