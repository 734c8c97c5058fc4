package plane

import (
	"math"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// A Filter weighs an old value by its distance from a new one. It widens with the scale, so that it also smooths.
// Its arithmetic converts each product, which keeps a compiler from fusing it with a sum on some processors.
type Filter struct {
	reach  float64
	weight func(distance float64) float64
}

// The filters. Cubic is Pillow's BICUBIC.
var (
	Cubic  = Filter{2, cubic}
	Linear = Filter{1, func(x float64) float64 { return max(1-x, 0) }}
	Box    = Filter{0.5, func(float64) float64 { return 1 }}
)

func cubic(x float64) float64 {
	switch {
	case x < 1:
		return float64(float64((float64(1.5*x)-2.5)*x)*x) + 1
	case x < 2:
		return (float64((float64((x-5)*x)+8)*x) - 4) * -0.5
	}
	return 0
}

// An Axis maps Old values to Size new ones. The first of those begins at Start, and each is Step long, counted in old ones.
type Axis struct {
	Old, Size   int
	Start, Step float64
}

// A tap gives one new value from the old ones from first on.
type tap struct {
	first   int
	weights []int32
}

// Taps are an axis's under a filter. They are nil if nothing changes.
type Taps []tap

// Taps works them out.
func (f Filter) Taps(a Axis) Taps {
	if a.Old == a.Size && a.Start == 0 && a.Step == 1 {
		return nil
	}
	taps, width := make(Taps, a.Size), max(a.Step, 1)
	reach := float64(f.reach * width)
	all := make([]int32, 0, a.Size*(int(2*reach)+2))
	var exact []float64
	for i := range taps {
		center := min(a.Start+float64((float64(i)+0.5)*a.Step), float64(a.Old))
		first, after := min(max(int(center-reach+0.5), 0), a.Old-1), min(int(center+reach+0.5), a.Old)
		total := 0.0
		exact = exact[:0]
		for x := first; x < after; x++ {
			exact = append(exact, f.weight(math.Abs((float64(x)-center+0.5)/width)))
			total += exact[len(exact)-1]
		}
		for _, weight := range exact {
			all = append(all, int32(math.Round(weight/total*(1<<simd.RowWeightBits))))
		}
		taps[i] = tap{first, all[len(all)-len(exact):]}
	}
	return taps
}

// Resize works as Pillow does: along the rows and then down the columns, and each pass rounds to bytes.
func (a *Arena) Resize(p Plane, across, down Taps) Plane {
	if across != nil {
		p = a.resizeRows(p, across)
	}
	if down != nil {
		old := p
		p = a.New(len(down), old.Width)
		weigh(p, old, down)
	}
	p.CoverX, p.CoverY = 1, 1
	return p
}

func weigh(p, old Plane, taps Taps) {
	for y, t := range taps {
		simd.WeighRows(p.PaddedRow(y), old.Pix[t.first*old.Stride:], old.Stride, t.weights)
	}
}

// resizeRows turns a strip of rows on its side, where they can be weighed together.
func (a *Arena) resizeRows(old Plane, taps Taps) Plane {
	const strip = 64
	p := a.New(old.Height, len(taps))
	before, after := a.New(old.Width, min(strip, old.Height)), a.New(p.Width, min(strip, old.Height))
	for y := 0; y < old.Height; y += strip {
		after.Width = roundUp(min(strip, old.Height-y), 8)
		simd.Transpose(before.Pix, before.Stride, old.Pix[y*old.Stride:], old.Stride, roundUp(old.Width, 8), after.Width)
		weigh(after, before, taps)
		simd.Transpose(p.Pix[y*p.Stride:], p.Stride, after.Pix, after.Stride, after.Width, roundUp(p.Width, 8))
	}
	return p
}

// Nearest resizes by taking the old value under the middle of each new one.
func (a *Arena) Nearest(old Plane, across, down Axis) Plane {
	p, columns := a.New(down.Size, across.Size), across.middles()
	for y, from := range down.middles() {
		row, oldRow := p.Row(y), old.Row(from)
		for x, column := range columns {
			row[x] = oldRow[column]
		}
	}
	return p
}

// middles adds up the steps as Pillow does, so that a middle on a border falls to the same side.
func (a Axis) middles() []int {
	places, middle := make([]int, a.Size), a.Start+float64(a.Step*0.5)
	for i := range places {
		places[i] = min(int(middle), a.Old-1)
		middle += a.Step
	}
	return places
}
