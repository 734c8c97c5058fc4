package jpeg

import (
	"sync"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// cosines has that of each multiple of a sixteenth of pi, up to a right angle. They are written out, since math.Cos differs between processors.
var cosines = [9]float64{
	1, 0.9807852804032304, 0.9238795325112867, 0.8314696123025452, 0.7071067811865476,
	0.5555702330196023, 0.3826834323650898, 0.19509032201612833, 0,
}

// basis returns what a frequency adds to the sample at x.
func basis(x, frequency int) float64 {
	if frequency == 0 {
		return cosines[4] / 2
	}
	angle := (2*x + 1) * frequency % 32
	if angle = min(angle, 32-angle); angle > 8 {
		return -cosines[16-angle] / 2
	}
	return cosines[angle] / 2
}

const mostHalvings = 3

// inverseTransforms is by how often the width and the height are halved. A sample is then the mean of those that it stands for.
var inverseTransforms = sync.OnceValue(func() (all *[mostHalvings + 1][mostHalvings + 1]*simd.Transform) {
	matrix := func(halvings int) [][8]float64 {
		rows := make([][8]float64, 8>>halvings)
		for i := range 64 {
			rows[i/8>>halvings][i%8] += basis(i/8, i%8) / float64(int(1)<<halvings)
		}
		return rows
	}
	all = new([mostHalvings + 1][mostHalvings + 1]*simd.Transform)
	for x := range all {
		for y := range all[x] {
			all[x][y] = simd.NewTransform(matrix(x), matrix(y))
		}
	}
	return all
})

var forwardTransform = sync.OnceValue(func() *simd.Transform {
	matrix := make([][8]float64, 8)
	for i := range 64 {
		matrix[i/8][i%8] = basis(i%8, i/8)
	}
	return simd.NewTransform(matrix, matrix)
})

// zigzag has the place in a block of each coefficient, in the order of the file: to and fro along the diagonals.
var zigzag = func() (places [64]uint8) {
	k := 0
	for diagonal := range 15 {
		for i := max(diagonal-7, 0); i <= min(diagonal, 7); i++ {
			if places[k] = uint8(8*i + diagonal - i); diagonal%2 == 0 {
				places[k] = uint8(8*(diagonal-i) + i)
			}
			k++
		}
	}
	return places
}()
