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

// smallVarint encodes a number below SmallLimit without a branch on its size, which in token ids is a coin toss.
func smallVarint(x uint32) (word uint32, size int) {
	x += x &^ (1<<21 - 1)
	x += x &^ (1<<14 - 1)
	x += x &^ (1<<7 - 1)
	top := uint(bits.Len32(x|1) - 1)
	return x | 0x808080&(1<<(top%32)-1), int(top/8 + 1)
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
		word, size := smallVarint(uint32(v))
		binary.LittleEndian.PutUint32(out[end:], word)
		end += size
	}
	if allBits >= SmallLimit {
		return out[:len(dst)], IntSummary{}, false
	}
	return out[:end], IntSummary{least, most, sum}, true
}
