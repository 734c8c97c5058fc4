package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"
)

// FoldedASCII has the small letter for each letter, each digit itself, and 0 for the rest.
var FoldedASCII = func() (table [utf8.RuneSelf]byte) {
	for c := range table {
		if unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) {
			table[c] = byte(unicode.ToLower(rune(c)))
		}
	}
	return table
}()

// AppendFolded appends the FoldedASCII of a text's bytes up to the first that is no ASCII, and returns the rest.
func AppendFolded(dst, text []byte) (_, rest []byte) {
	dst = slices.Grow(dst, len(text))
	room, done := dst[len(dst):][:len(text)], 0
	if hasAVX2 && len(text) >= 32 {
		done = foldAVX2(room, text)
	}
	done += foldGo(room[done:], text[done:])
	return dst[:len(dst)+done], text[done:]
}

func foldGo(dst, text []byte) int {
	for i, c := range text {
		if c >= utf8.RuneSelf {
			return i
		}
		dst[i] = FoldedASCII[c]
	}
	return len(text)
}

// EdgesBlock is what the length of the text of AppendEdges must be a multiple of.
const EdgesBlock = 64

// AppendEdges appends where each run of bytes other than 0 begins and ends, in a text of under 4 GiB that ends with a 0.
func AppendEdges(dst []uint32, text []byte) []uint32 {
	if !hasAVX2 {
		return appendEdgesGo(dst, text)
	}
	for done := 0; done < len(text); done += marksStep {
		end := min(done+marksStep, len(text))
		dst = slices.Grow(dst, end-done+marksRoom)
		dst = dst[:len(dst)+edgesAVX2(dst[len(dst):cap(dst)], text[:end], done, uint64(len(dst)&1))]
	}
	return dst
}

func appendEdgesGo(dst []uint32, text []byte) []uint32 {
	const lows, gather = 0x7f * ones, 0x0002040810204081
	isInRun := uint64(0)
	for base := 0; base < len(text); base += EdgesBlock {
		filled := uint64(0)
		for i := 0; i < EdgesBlock; i += 8 {
			w := binary.LittleEndian.Uint64(text[base+i:])
			filled |= ((w&lows + lows) | w) & tops * gather >> 56 << i
		}
		for edges := filled ^ (filled<<1 | isInRun); edges != 0; edges &= edges - 1 {
			dst = append(dst, uint32(base+bits.TrailingZeros64(edges)))
		}
		isInRun = filled >> 63
	}
	return dst
}

// ProductsAtOnce is how many factors LowerToProducts takes.
const ProductsAtOnce = 64

// LowerToProducts lowers each of least to the smallest product of its factor and any of the values. Products wrap around.
func LowerToProducts(least, factors *[ProductsAtOnce]uint32, values []uint32) {
	if hasAVX2 && len(values) > 0 {
		leastProductsAVX2(least, factors, values)
	} else {
		leastProductsGo(least, factors, values)
	}
}

func leastProductsGo(least, factors *[ProductsAtOnce]uint32, values []uint32) {
	for i := 0; i < ProductsAtOnce; i += 4 {
		a, b, c, d := least[i], least[i+1], least[i+2], least[i+3]
		own := (*[4]uint32)(factors[i:])
		for _, v := range values {
			a, b = min(a, v*own[0]), min(b, v*own[1])
			c, d = min(c, v*own[2]), min(d, v*own[3])
		}
		copy(least[i:], []uint32{a, b, c, d})
	}
}
