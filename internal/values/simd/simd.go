// Package simd holds the innermost loops of a build. All are written in Go, and most
// again with AVX2 for the processors that have it. The two give the same results,
// and the tests fuzz one against the other. The build tag purego leaves out the assembly.
//
// A function may read, but never use, the bytes between a slice's length and its capacity.
package simd

import (
	"encoding/binary"
	"math/bits"
)

// Multiplying by ones puts a byte in every lane of a word; tops is each lane's top bit.
const (
	ones = 0x0101010101010101
	tops = 0x8080808080808080
)

// digitWord is eight bytes of text, with '0' taken from each.
type digitWord uint64

// loadDigits reads the first eight bytes of text.
func loadDigits(text []byte) digitWord { return digitWord(binary.LittleEndian.Uint64(text) ^ '0'*ones) }

// width returns eight times the count of leading digits.
func (w digitWord) width() uint { return uint(bits.TrailingZeros64(uint64(w+0x76*ones|w)&tops)) &^ 7 }

// value returns the number in the low width bits. None make 0.
func (w digitWord) value(width uint) uint64 { return (w << (64 - width)).whole() }

// isMinus returns 1 for a minus sign and else 0. A sign is a coin toss, so it must not be a branch.
func isMinus(c byte) uint { return (uint(c^'-') - 1) >> (bits.UintSize - 1) }

// exactly returns the number in the first n bytes, if they are all digits. None make 0.
func (w digitWord) exactly(n uint) (v uint64, ok bool) {
	w <<= 64 - 8*n
	return w.whole(), (w+0x76*ones|w)&tops == 0
}

func (w digitWord) whole() uint64 {
	w = (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	w = (w * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return uint64(w * (10000<<32 + 1) >> 32)
}

// Window is how many bytes the readers of numbers in Go look at.
const Window = 64

var (
	integerPowers = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}
	floatPowers   = [16]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}
)

// windowAt returns the bytes from i on. Near the end of data it returns a copy in padded, filled up with zeros.
func windowAt(data []byte, i int, padded *[Window]byte) *[Window]byte {
	if i+Window <= len(data) {
		return (*[Window]byte)(data[i:])
	}
	*padded = [Window]byte{}
	copy(padded[:], data[i:])
	return padded
}
