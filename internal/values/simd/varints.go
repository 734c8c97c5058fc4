package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// smallLimit is the least number whose varint takes more than four bytes, and wordLimit more than eight.
const (
	smallLimit = 1 << 28
	wordLimit  = 1 << 56
)

// wordVarint encodes a number below wordLimit without a branch on its size, which in token ids is a coin toss.
func wordVarint(x uint64) (word uint64, size int) {
	x = x&0xfffffff | x>>28<<32
	x = x&0x00003fff00003fff | x&0x0fffc0000fffc000<<2
	x += x & 0x3f803f803f803f80
	top := uint(bits.Len64(x|1) - 1)
	return x | tops&(1<<(top%64)-1), int(top/8 + 1)
}

// AppendVarints appends a varint for each number.
func AppendVarints(dst []byte, list []int64) []byte { return appendVarints(dst, list, hasAVX2) }

func appendVarints(dst []byte, list []int64, useAVX2 bool) []byte {
	if bulk := len(list) &^ 7; useAVX2 && bulk > 0 {
		dst = slices.Grow(dst, 4*bulk)
		if size, allBits := varintsAVX2(dst[len(dst):cap(dst)], list[:bulk]); allBits < smallLimit {
			dst, list = dst[:len(dst)+size], list[bulk:]
		}
	}
	for _, v := range list {
		if uint64(v) >= wordLimit {
			dst = binary.AppendUvarint(dst, uint64(v))
			continue
		}
		word, size := wordVarint(uint64(v))
		dst = binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+size]
	}
	return dst
}

// AppendEachVarint is AppendVarints, and puts where each varint ends into ends.
func AppendEachVarint(dst []byte, ends []int, list []int64) []byte {
	end, ends := len(dst), ends[:len(list)]
	if hasAVX2 && len(list) > 0 && uint64(list[0]) < smallLimit {
		for i, v := range list {
			end += int(9*uint32(bits.Len64(uint64(v)|1))+64) / 64
			ends[i] = end
		}
		return AppendVarints(dst, list)
	}
	out := slices.Grow(dst, binary.MaxVarintLen64*len(list))[:end+binary.MaxVarintLen64*len(list)]
	for i, v := range list {
		if uint64(v) < wordLimit {
			word, size := wordVarint(uint64(v))
			binary.LittleEndian.PutUint64(out[end:end+8], word)
			end += size
		} else {
			end += binary.PutUvarint(out[end:], uint64(v))
		}
		ends[i] = end
	}
	return out[:end]
}

// ReadVarints appends leading varints of up to eight bytes, as many as is quick, and returns the rest.
func ReadVarints(dst []int64, data []byte) (_ []int64, rest []byte) {
	start := 0
	if len(data) > 1<<20 {
		// Growing by steps would hold a long list several times.
		count := Window
		for _, c := range data {
			count += int(^c >> 7)
		}
		dst = slices.Grow(dst, count)
	}
	// The ends of 64 bytes are found at once, so that reading a varint does not wait for the one before.
	for start+Window+8 <= len(data) {
		const gather = 0x0002040810204081
		block, ends := (*[Window + 8]byte)(data[start:]), uint64(0)
		for i := 0; i < Window; i += 8 {
			ends |= ^binary.LittleEndian.Uint64(block[i:]) & tops * gather >> 56 << i
		}
		dst = slices.Grow(dst, Window)
		out, n, from := (*[Window]int64)(dst[len(dst):len(dst)+Window]), 0, uint(0)
		for ; ends != 0; ends, n = ends&(ends-1), n+1 {
			to := uint(bits.TrailingZeros64(ends)) + 1
			if to-from > 8 {
				break
			}
			w := binary.LittleEndian.Uint64(block[from%Window:])
			last := ^w & tops
			w &= (last ^ (last - 1)) &^ tops
			w -= w & 0x7f007f007f007f00 >> 1
			w = w&0x00003fff00003fff | w&0x3fff00003fff0000>>2
			out[n%Window], from = int64(w&0xfffffff|w>>32<<28), to
		}
		dst, start = dst[:len(dst)+n], start+int(from)
		if ends != 0 || n == 0 {
			break
		}
	}
	return dst, data[start:]
}
