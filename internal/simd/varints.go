package simd

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// SmallLimit is the least number whose varint takes more than four bytes.
const SmallLimit = 1 << 28

// An IntSummary describes some numbers from 0 up to SmallLimit.
type IntSummary struct {
	Least, Most uint32
	Sum         uint64
}

// continuation holds the top bits of a varint, by the bits in its value.
var continuation = func() (table [33]struct{ bits, size uint32 }) {
	for width := range 29 {
		size := uint32(max(width+6, 7) / 7)
		table[width].bits, table[width].size = 0x808080>>(8*(4-size)), size
	}
	return table
}()

// SmallVarint encodes a number below SmallLimit without a branch on its size, which in token ids is a coin toss.
func SmallVarint(x uint32) (word uint32, size int) {
	form := continuation[bits.Len32(x)]
	x = x&0x3fff | x&0xfffc000<<2
	return x&0x7f007f | x&0x3f803f80<<1 | form.bits, int(form.size)
}

// AppendSmallVarints appends a varint for each number, or fails if any is negative or not below SmallLimit.
func AppendSmallVarints(dst []byte, list []int64) ([]byte, IntSummary, bool) {
	return appendSmallVarints(dst, list, hasAVX2)
}

func appendSmallVarints(dst []byte, list []int64, useAVX2 bool) (_ []byte, s IntSummary, ok bool) {
	end, allBits := len(dst), uint64(0)
	out := slices.Grow(dst, 4*len(list))[:end+4*len(list)]
	s.Least = math.MaxUint32
	if bulk := len(list) &^ 7; useAVX2 && bulk > 0 {
		var size int
		size, allBits = varintsAVX2(out[end:], list[:bulk], &s)
		end, list = end+size, list[bulk:]
	}
	least, most, sum := s.Least, s.Most, s.Sum
	for _, v := range list {
		least, most, sum, allBits = min(least, uint32(v)), max(most, uint32(v)), sum+uint64(v), allBits|uint64(v)
		word, size := SmallVarint(uint32(v))
		binary.LittleEndian.PutUint32(out[end:], word)
		end += size
	}
	if allBits >= SmallLimit {
		return out[:len(dst)], IntSummary{}, false
	}
	return out[:end], IntSummary{least, most, sum}, true
}
