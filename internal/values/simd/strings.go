package simd

import (
	"encoding/binary"
	"math/bits"
)

// special marks the lanes that hold a quote, a backslash, a control character
// or a byte above ASCII. Only the lowest mark can be trusted.
func special(w uint64) uint64 {
	// Flipping bit 1 takes the quote to 0x20, just above the control characters.
	return ((w ^ 0x02*ones - 0x21*ones) | (w ^ '\\'*ones - ones) | w) & tops
}

// PlainRun returns the offset of the first byte from i on that a JSON string
// cannot simply copy, or len(text).
func PlainRun(text []byte, i int) int { return plainRun(text, i, hasAVX2) }

func plainRun(text []byte, i int, useAVX2 bool) int {
	for i+16 <= len(text) {
		pair := text[i : i+16]
		if marks := special(binary.LittleEndian.Uint64(pair)); marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
		if marks := special(binary.LittleEndian.Uint64(pair[8:])); marks != 0 {
			return i + 8 + bits.TrailingZeros64(marks)/8
		}
		// Keys end within these first bytes, and would not repay the call.
		i += 16
		if useAVX2 {
			i = plainRunAVX2(text, i)
		}
	}
	for i < len(text) && special(uint64(text[i]))&0x80 == 0 {
		i++
	}
	return i
}

// Unescape appends some of a JSON string from i on, and returns the offset after that. It takes plain bytes, characters
// of two or three bytes, and the escapes of one letter that the table has. It may stop anywhere between those, and never grows dst.
func Unescape(dst, text []byte, i int, escapes *[256]byte) ([]byte, int) {
	if !hasAVX2 || min(cap(dst)-len(dst), len(text)-i) < 64 {
		return dst, i
	}
	written, read := unescapeAVX2(dst[len(dst):cap(dst)], text[i:], escapes)
	return dst[:len(dst)+written], i + read
}
