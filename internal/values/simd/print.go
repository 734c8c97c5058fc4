package simd

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// AppendDecimal is strconv.AppendInt in base 10. Up to eight digits take no branch on how many they are.
func AppendDecimal(dst []byte, v int64) []byte {
	if uint64(v) >= 1e8 {
		return strconv.AppendInt(dst, v, 10)
	}
	// Each step halves every lane of the word: to four digits, to two, to one.
	w := uint64(v)/1e4 | uint64(v)%1e4<<32
	high := w * 10486 >> 20 & 0x7f0000007f
	w = high | (w-100*high)<<16
	high = w * 103 >> 10 & 0x000f000f000f000f
	w = high | (w-10*high)<<8
	zeros := bits.TrailingZeros64(w|1<<56) &^ 7
	return binary.LittleEndian.AppendUint64(dst, (w|'0'*ones)>>zeros)[:len(dst)+8-zeros/8]
}
