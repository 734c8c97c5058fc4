package simd

import (
	"math"
)

// A Block is 8 by 8 coefficients, row by row.
type Block [64]int16

// A Transform multiplies a block by one matrix along its rows, and by another down its columns.
// Weights have 14 bits after the point, and the values between the two products have 4.
type Transform struct {
	// across and down hold the weights of two neighbouring inputs side by side.
	across [4][8][2]int16
	down   [8][4][2]int16
	// width and height are those of the result.
	width, height int
}

const (
	weightBits  = 14
	betweenBits = 4
	resultBits  = weightBits + betweenBits
)

// NewTransform takes two matrices, each with a row of eight weights for each of its results.
func NewTransform(across, down [][8]float64) *Transform {
	t := &Transform{width: len(across), height: len(down)}
	for i := range 8 {
		for x := range across {
			t.across[i/2][x][i%2] = int16(math.Round(across[x][i] * (1 << weightBits)))
		}
		for y := range down {
			t.down[y][i/2][i%2] = int16(math.Round(down[y][i] * (1 << weightBits)))
		}
	}
	return t
}

// apply is the twin of the assembly's products. Sums wrap around as they do there.
func (t *Transform) apply(in *Block, out *[8][8]int32) {
	var between [8][8]int16
	dot := func(v *[8]int16, a, b, c, d *[2]int16) int32 {
		return int32(v[0])*int32(a[0]) + int32(v[1])*int32(a[1]) + int32(v[2])*int32(b[0]) + int32(v[3])*int32(b[1]) +
			int32(v[4])*int32(c[0]) + int32(v[5])*int32(c[1]) + int32(v[6])*int32(d[0]) + int32(v[7])*int32(d[1])
	}
	for y := range 8 {
		row := (*[8]int16)(in[8*y:])
		if *row == [8]int16{} {
			continue
		}
		for x := range t.width {
			const shift = weightBits - betweenBits
			between[x][y] = int16((dot(row, &t.across[0][x], &t.across[1][x], &t.across[2][x], &t.across[3][x]) + 1<<(shift-1)) >> shift)
		}
	}
	for y := range t.height {
		for x, w := 0, &t.down[y]; x < t.width; x++ {
			out[y][x] = dot(&between[x], &w[0], &w[1], &w[2], &w[3])
		}
	}
}

// ToPixels multiplies blocks by their steps, transforms them, and writes the results side by side, with 128 added.
// It may write up to 7 bytes past the end of each row. It leaves the blocks cleared.
func (t *Transform) ToPixels(dst []byte, stride int, blocks []Block, steps *Block) {
	_ = dst[(t.height-1)*stride+(len(blocks)-1)*t.width+7]
	if hasAVX2 {
		toPixelsAVX2(t, dst, stride, blocks, steps)
	} else {
		t.toPixelsGo(dst, stride, blocks, steps)
	}
}

func (t *Transform) toPixelsGo(dst []byte, stride int, blocks []Block, steps *Block) {
	var out [8][8]int32
	for i := range blocks {
		block := &blocks[i]
		for k := range block {
			block[k] *= steps[k]
		}
		t.apply(block, &out)
		*block = Block{}
		for y := range t.height {
			for x, row := 0, dst[y*stride+i*t.width:][:t.width]; x < len(row); x++ {
				row[x] = clampByte((out[y][x] + 257<<(resultBits-1)) >> resultBits)
			}
		}
	}
}

func clampByte(v int32) byte { return byte(min(max(v, 0), 255)) }

// A Quantizer divides each coefficient by its step.
type Quantizer [64]float32

// NewQuantizer takes the steps.
func NewQuantizer(steps *Block) *Quantizer {
	var q Quantizer
	for i, step := range steps {
		q[i] = 1 / float32(int(step)<<resultBits)
	}
	return &q
}

// FromPixels fills blocks from the pixels of 8 rows, less 128, with a transform of 8 by 8.
// Each block's mask gets a bit for each coefficient that is not 0.
func (t *Transform) FromPixels(blocks []Block, masks []uint64, src []byte, stride int, q *Quantizer) {
	_, _ = src[7*stride+8*len(blocks)-1], masks[len(blocks)-1]
	if hasAVX2 {
		fromPixelsAVX2(t, blocks, masks, src, stride, q)
	} else {
		t.fromPixelsGo(blocks, masks, src, stride, q)
	}
}

func (t *Transform) fromPixelsGo(blocks []Block, masks []uint64, src []byte, stride int, q *Quantizer) {
	var out [8][8]int32
	for i := range blocks {
		block := &blocks[i]
		for k := range block {
			block[k] = int16(src[k/8*stride+8*i+k%8]) - 128
		}
		t.apply(block, &out)
		masks[i] = 0
		for k := range block {
			if block[k] = int16(math.RoundToEven(float64(float32(out[k/8][k%8]) * q[k]))); block[k] != 0 {
				masks[i] |= 1 << k
			}
		}
	}
}
