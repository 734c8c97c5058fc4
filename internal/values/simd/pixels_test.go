package simd

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomBytes(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = [...]byte{0, 255, byte(random.Uint32())}[random.IntN(3)]
	}
	return data
}

func randomMatrix(random *rand.Rand, rows int) [][8]float64 {
	matrix := make([][8]float64, rows)
	for i := range 8 * rows {
		matrix[i/8][i%8] = random.Float64() - 0.5
	}
	return matrix
}

// Even coefficients that no image has, whose sums overflow, give the same pixels.
func TestTransformTwinsAgree(t *testing.T) {
	const stride = 40
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var steps Block
		blocks, bits := make([]Block, 1+random.IntN(4)), random.IntN(16)
		for k := range steps {
			steps[k] = 1 + int16(random.IntN(4))
			for i := range blocks {
				blocks[i][k] = int16(random.Uint32()) >> bits
			}
		}
		clear(blocks[0][8*random.IntN(9):])
		inverse := NewTransform(randomMatrix(random, 1<<random.IntN(4)), randomMatrix(random, 1<<random.IntN(4)))
		got, want := make([]byte, 8*stride), make([]byte, 8*stride)
		inverse.toPixelsGo(want, stride, slices.Clone(blocks), &steps)
		inverse.ToPixels(got, stride, blocks, &steps)
		for y, width := 0, inverse.width*len(blocks); y < 8; y++ {
			if !bytes.Equal(got[y*stride:][:width], want[y*stride:][:width]) || blocks[len(blocks)-1] != (Block{}) {
				t.Fatalf("row %d is %v, want %v", y, got[y*stride:][:width], want[y*stride:][:width])
			}
		}

		forward, pixels := NewTransform(randomMatrix(random, 8), randomMatrix(random, 8)), randomBytes(random, 8*stride)
		steps[5] = 255
		twins, masks, twinMasks := slices.Clone(blocks), make([]uint64, len(blocks)), make([]uint64, len(blocks))
		forward.FromPixels(blocks, masks, pixels, stride, NewQuantizer(&steps))
		forward.fromPixelsGo(twins, twinMasks, pixels, stride, NewQuantizer(&steps))
		if !slices.Equal(blocks, twins) || !slices.Equal(masks, twinMasks) {
			t.Fatalf("the blocks are %v with %x, want %v with %x", blocks, masks, twins, twinMasks)
		}
	}
}

func TestPixelTwinsAgree(t *testing.T) {
	const width, stride, height = 2 * PixelsAtOnce, 72, 16
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		rows, weights := randomBytes(random, height*stride), make([]int32, 1+random.IntN(height))
		for i := range weights {
			weights[i] = (random.Int32N(5<<20) - 1<<20) / int32(len(weights))
		}
		got, want := make([]byte, width), make([]byte, width)
		WeighRows(got, rows, stride, weights)
		if weighRowsGo(want, rows, stride, weights); !bytes.Equal(got, want) {
			t.Fatalf("the weights %v give %v, want %v", weights, got, want)
		}

		got, want = make([]byte, width*height), make([]byte, width*height)
		Transpose(got, height, rows, stride, width, height)
		transposeGo(want, height, rows, stride, width)
		for i := range got {
			if own := rows[i%height*stride+i/height]; got[i] != own || i%height < 8 && want[i] != own {
				t.Fatalf("pixel %d is transposed to %d and %d, want %d", i, got[i], want[i], own)
			}
		}

		var m ColourMatrix
		for i := range 12 {
			m[i/4][i%4] = random.Int32N(1<<18) - 1<<17
		}
		twin := slices.Clone(rows)
		m.Convert(rows[:width], rows[stride:], rows[2*stride:])
		if m.convertGo(twin[:width], twin[stride:], twin[2*stride:]); !bytes.Equal(rows, twin) {
			t.Fatalf("the matrix %v gives other colours", m)
		}
	}
}

func TestSeparate(t *testing.T) {
	triples := randomBytes(rand.New(rand.NewPCG(5, 6)), 3*21)
	rows := [3][]byte{make([]byte, 21), make([]byte, 21), make([]byte, 21)}
	Separate(rows[0], rows[1], rows[2], triples)
	for i, want := range triples {
		if got := rows[i%3][i/3]; got != want {
			t.Fatalf("byte %d is %d, want %d", i, got, want)
		}
	}
}
