package simd

import (
	"encoding/binary"
)

const (
	// PixelsAtOnce is what the length of a row must be a multiple of.
	PixelsAtOnce = 32
	// RowWeightBits is how many bits a weight of WeighRows has after the point.
	RowWeightBits = 22
)

// WeighRows fills dst with a weighted sum of as many rows as there are weights, of which there is at least one.
func WeighRows(dst, rows []byte, stride int, weights []int32) {
	_, _ = dst[PixelsAtOnce-1], rows[(len(weights)-1)*stride+len(dst)-1]
	if hasAVX2 {
		weighRowsAVX2(dst, rows, stride, weights)
	} else {
		weighRowsGo(dst, rows, stride, weights)
	}
}

// weighRowsGo keeps two sums in a word, each offset to stay positive.
func weighRowsGo(dst, rows []byte, stride int, weights []int32) {
	const offset, twoBytes = 1 << 30, 0xff<<32 | 0xff
	const zero = (offset + 1<<(RowWeightBits-1)) * (1<<32 + 1)
	for x := 0; x < len(dst); x += 8 {
		s0, s1, s2, s3 := uint64(zero), uint64(zero), uint64(zero), uint64(zero)
		for i, own := range weights {
			v, weight := binary.LittleEndian.Uint64(rows[i*stride+x:]), uint64(own)
			s0, s1 = s0+v&twoBytes*weight, s1+v>>8&twoBytes*weight
			s2, s3 = s2+v>>16&twoBytes*weight, s3+v>>24&twoBytes*weight
		}
		for i, sums := range [4]uint64{s0, s1, s2, s3} {
			dst[x+i] = clampByte((int32(sums) - offset) >> RowWeightBits)
			dst[x+i+4] = clampByte((int32(sums>>32) - offset) >> RowWeightBits)
		}
	}
}

// Transpose makes the columns of some rows the rows of dst. Width and height are multiples of 8, and at least that.
func Transpose(dst []byte, dstStride int, src []byte, srcStride, width, height int) {
	_, _ = dst[(width-1)*dstStride+height-1], src[(height-1)*srcStride+width-1]
	for y := 0; y < height; y += 8 {
		if hasAVX2 {
			transposeAVX2(dst[y:], dstStride, src[y*srcStride:], srcStride, width)
		} else {
			transposeGo(dst[y:], dstStride, src[y*srcStride:], srcStride, width)
		}
	}
}

// transposeGo takes 8 rows.
func transposeGo(dst []byte, dstStride int, src []byte, srcStride, width int) {
	swap := func(a, b *uint64, shift uint, mask uint64) {
		t := (*a>>shift ^ *b) & mask
		*a, *b = *a^t<<shift, *b^t
	}
	var rows [8]uint64
	for x := 0; x < width; x += 8 {
		for y := range rows {
			rows[y] = binary.LittleEndian.Uint64(src[y*srcStride+x:])
		}
		for y := range 4 {
			swap(&rows[y], &rows[y+4], 32, 0x00000000ffffffff)
		}
		for _, y := range [...]int{0, 1, 4, 5} {
			swap(&rows[y], &rows[y+2], 16, 0x0000ffff0000ffff)
		}
		for y := 0; y < 8; y += 2 {
			swap(&rows[y], &rows[y+1], 8, 0x00ff00ff00ff00ff)
			binary.LittleEndian.PutUint64(dst[(x+y)*dstStride:], rows[y])
			binary.LittleEndian.PutUint64(dst[(x+y+1)*dstStride:], rows[y+1])
		}
	}
}

// A ColourMatrix has, for each new channel, the weights of the three old ones and then an offset. All have 16 bits after the point.
type ColourMatrix [3][4]int32

// Convert changes three rows of one length in place.
func (m *ColourMatrix) Convert(a, b, c []byte) {
	_, _, _ = a[PixelsAtOnce-1], b[len(a)-1], c[len(a)-1]
	if hasAVX2 {
		convertAVX2(m, a, b, c)
	} else {
		m.convertGo(a, b, c)
	}
}

func (m *ColourMatrix) convertGo(a, b, c []byte) {
	for x := range a {
		first, second, third := int32(a[x]), int32(b[x]), int32(c[x])
		channel := func(w *[4]int32) byte { return clampByte((first*w[0] + second*w[1] + third*w[2] + w[3]) >> 16) }
		a[x], b[x], c[x] = channel(&m[0]), channel(&m[1]), channel(&m[2])
	}
}

// Separate deals the bytes of a row of triples to three rows of one length.
func Separate(a, b, c, triples []byte) {
	_, _, _ = b[:len(a)], c[:len(a)], triples[:3*len(a)]
	done := 0
	if hasAVX2 && len(a) >= 8 {
		done = len(a) &^ 7
		separateAVX2(a[:done], b, c, triples)
	}
	for x := done; x < len(a); x++ {
		a[x], b[x], c[x] = triples[3*x], triples[3*x+1], triples[3*x+2]
	}
}
