package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// cellsRoom is for the assembly, which writes eight offsets at a time.
	cellsRoom = 8
	// longLine is the most for which room is made as if every byte were a separator.
	longLine = 1 << 16
)

// AppendCellStarts appends the offset after each separator in a line of under 4 GiB.
func AppendCellStarts(dst []uint32, line []byte, separator byte) []uint32 {
	if !hasAVX2 || len(line) > longLine || cap(line) < (len(line)+63)&^63 {
		return appendCellStartsGo(dst, line, separator)
	}
	dst = slices.Grow(dst, len(line)+cellsRoom)
	return dst[:len(dst)+cellStartsAVX2(dst[len(dst):cap(dst)], line, separator)]
}

// appendCellStartsGo marks the separators of 64 bytes at a time, so that how many each word has does not become a branch.
func appendCellStartsGo(dst []uint32, line []byte, separator byte) []uint32 {
	const lows, gather = 0x7f * ones, 0x0002040810204081
	i, pattern := 0, uint64(separator)*ones
	for i+8 <= len(line) {
		base, marks := i+1, uint64(0)
		for shift := 0; shift < 64 && i+8 <= len(line); shift, i = shift+8, i+8 {
			w := binary.LittleEndian.Uint64(line[i:]) ^ pattern
			marks |= ^((w&lows + lows) | w | lows) * gather >> 56 << (shift & 63)
		}
		for ; marks != 0; marks &= marks - 1 {
			dst = append(dst, uint32(base+bits.TrailingZeros64(marks)))
		}
	}
	for ; i < len(line); i++ {
		if line[i] == separator {
			dst = append(dst, uint32(i+1))
		}
	}
	return dst
}
