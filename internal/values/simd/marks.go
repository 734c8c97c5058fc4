package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// marksRoom is for the assembly, which writes eight offsets at a time.
	marksRoom = 8
	// marksStep is the most text for which room is made as if every byte were a mark.
	marksStep = 16 << 10
)

// AppendMarks appends the offset after each a, b or c in a text of under 4 GiB.
func AppendMarks(dst []uint32, text []byte, a, b, c byte) []uint32 {
	done := 0
	for hasAVX2 && done < len(text) {
		end := min(done+marksStep, len(text))
		if (end+63)&^63 > cap(text) {
			end &^= 63
		}
		if end == done {
			break
		}
		dst = slices.Grow(dst, end-done+marksRoom)
		dst, done = dst[:len(dst)+marksAVX2(dst[len(dst):cap(dst)], text[:end], done, a, b, c)], end
	}
	return appendMarksGo(dst, text, done, a, b, c)
}

// appendMarksGo finds the marks of 64 bytes at a time, so that how many each word has does not become a branch.
func appendMarksGo(dst []uint32, text []byte, i int, a, b, c byte) []uint32 {
	const lows, gather = 0x7f * ones, 0x0002040810204081
	nonZero := func(w uint64) uint64 { return (w&lows + lows) | w }
	for i+8 <= len(text) {
		base, marks := i+1, uint64(0)
		for shift := 0; shift < 64 && i+8 <= len(text); shift, i = shift+8, i+8 {
			w := binary.LittleEndian.Uint64(text[i:])
			others := nonZero(w^uint64(a)*ones) & nonZero(w^uint64(b)*ones) & nonZero(w^uint64(c)*ones)
			marks |= ^(others | lows) * gather >> 56 << (shift & 63)
		}
		for ; marks != 0; marks &= marks - 1 {
			dst = append(dst, uint32(base+bits.TrailingZeros64(marks)))
		}
	}
	for ; i < len(text); i++ {
		if text[i] == a || text[i] == b || text[i] == c {
			dst = append(dst, uint32(i+1))
		}
	}
	return dst
}
