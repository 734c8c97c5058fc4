package picture

import (
	"encoding/binary"
	"math"
	"slices"
)

// The filter is bicubic, and widens with the scale so that it also smooths. As in Pillow, rows are resized before
// columns, weights have 22 bits, and each pass rounds to bytes. Two sums share a word, each offset to stay positive.
const (
	weightBits = 22
	laneOffset = 1<<30 + 1<<(weightBits-1)
	zeroLanes  = laneOffset<<32 | laneOffset
)

// cubic converts each product, which keeps a compiler from fusing it with a sum on some processors.
func cubic(x float64) float64 {
	x = math.Abs(x)
	switch {
	case x < 1:
		return float64(float64((float64(1.5*x)-2.5)*x)*x) + 1
	case x < 2:
		return (float64((float64((x-5)*x)+8)*x) - 4) * -0.5
	}
	return 0
}

// A tap gives one new value from the old ones from first on.
type tap struct {
	first   int
	weights []uint64
}

// newTaps maps the stretch from start to end of so many old values onto so many new ones.
func newTaps(old int, start, end float64, size int) []tap {
	taps, scale := make([]tap, size), (end-start)/float64(size)
	width := max(scale, 1)
	all := make([]uint64, 0, size*(int(4*width)+2))
	var exact []float64
	for i := range taps {
		center := start + float64((float64(i)+0.5)*scale)
		first, after := max(int(center-float64(2*width)+0.5), 0), min(int(center+float64(2*width)+0.5), old)
		total := 0.0
		exact = exact[:0]
		for x := first; x < after; x++ {
			exact = append(exact, cubic((float64(x)-center+0.5)/width))
			total += exact[len(exact)-1]
		}
		for _, weight := range exact {
			all = append(all, uint64(int64(math.Round(weight/total*(1<<weightBits)))))
		}
		taps[i] = tap{first, all[len(all)-len(exact):]}
	}
	return taps
}

// clamped holds a byte for the top ten bits of a lane.
var clamped = func() (table [1 << (32 - weightBits)]byte) {
	for i := range table {
		table[i] = byte(min(max(i-1<<(30-weightBits), 0), 255))
	}
	return table
}()

func lanes(sums uint64) (low, high byte) {
	return clamped[uint32(sums)>>weightBits], clamped[sums>>(32+weightBits)]
}

// resizeRows takes four rows at a time, which share each weight.
func resizeRows(old plane, taps []tap) plane {
	p, spread := newPlane(old.height, len(taps)), make([][2]uint64, old.width)
	for y := 0; y < old.height; y += 4 {
		last := old.height - 1
		a, b, c, d := old.row(y), old.row(min(y+1, last)), old.row(min(y+2, last)), old.row(min(y+3, last))
		for x := range spread {
			spread[x] = [2]uint64{uint64(a[x]) | uint64(b[x])<<32, uint64(c[x]) | uint64(d[x])<<32}
		}
		a, b, c, d = p.row(y), p.row(min(y+1, last)), p.row(min(y+2, last)), p.row(min(y+3, last))
		for x, t := range taps {
			upper, lower, from := uint64(zeroLanes), uint64(zeroLanes), spread[t.first:][:len(t.weights)]
			for i, weight := range t.weights {
				upper, lower = upper+from[i][0]*weight, lower+from[i][1]*weight
			}
			a[x], b[x] = lanes(upper)
			c[x], d[x] = lanes(lower)
		}
	}
	return p
}

// resizeColumns takes eight columns at a time.
func resizeColumns(old plane, taps []tap) plane {
	const twoBytes = 0xff<<32 | 0xff
	p := newPlane(len(taps), old.width)
	// The last eight may reach past the last row's end.
	pix, row := append(slices.Clip(old.pix), make([]byte, 8)...), make([]byte, old.width+8)
	for y, t := range taps {
		for x := 0; x < old.width; x += 8 {
			s0, s1, s2, s3 := uint64(zeroLanes), uint64(zeroLanes), uint64(zeroLanes), uint64(zeroLanes)
			at := t.first*old.stride + x
			for _, weight := range t.weights {
				v := binary.LittleEndian.Uint64(pix[at : at+8])
				s0, s1, s2, s3 = s0+v&twoBytes*weight, s1+v>>8&twoBytes*weight, s2+v>>16&twoBytes*weight, s3+v>>24&twoBytes*weight
				at += old.stride
			}
			out := (*[8]byte)(row[x:])
			out[0], out[4] = lanes(s0)
			out[1], out[5] = lanes(s1)
			out[2], out[6] = lanes(s2)
			out[3], out[7] = lanes(s3)
		}
		copy(p.row(y), row)
	}
	return p
}

// resize also brings planes that cover several pixels to the image's size.
func (r *raster) resize(g Geometry) {
	// Colours are weighted by their alpha, or those of transparent pixels would bleed into the others.
	isWeighted := r.hasAlpha() && (g.height != r.height || g.width != r.width)
	if isWeighted {
		r.changeColours(share)
	}
	tapsFor := func(side, cover int, margin float64, size int) []tap {
		if whole := float64(side) / float64(cover); cover > 1 || margin > 0 || size != side {
			cut := float64(margin * whole)
			return newTaps((side+cover-1)/cover, cut, whole-cut, size)
		}
		return nil
	}
	var across, down []tap
	var last plane
	for i, p := range r.planes {
		if p.coverX != last.coverX || p.coverY != last.coverY {
			across, down, last = tapsFor(r.width, p.coverX, g.marginX, g.width), tapsFor(r.height, p.coverY, g.marginY, g.height), p
		}
		if across != nil {
			p = resizeRows(p, across)
		}
		if down != nil {
			p = resizeColumns(p, down)
		}
		r.planes[i] = p
	}
	r.height, r.width = g.height, g.width
	if isWeighted {
		r.changeColours(func(v, alpha byte) byte { return byte(min(255*uint(v)/max(uint(alpha), 1), 255)) })
	}
}

func (r *raster) changeColours(change func(v, alpha byte) byte) {
	r.eachRow(func(_ int, rows [4][]byte) {
		for x, alpha := range rows[3] {
			for c := 0; c < 3 && alpha < 255; c++ {
				rows[c][x] = change(rows[c][x], alpha)
			}
		}
	})
}
