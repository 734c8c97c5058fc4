package simd

import (
	"encoding/binary"
	"math"
	"slices"
)

// AppendShorts appends each number as a little-endian uint16, if all of them fit.
func AppendShorts(dst []byte, list []int64) (_ []byte, fit bool) {
	return appendShorts(dst, list, hasAVX2)
}

func appendShorts(dst []byte, list []int64, useAVX2 bool) (_ []byte, fit bool) {
	grown := slices.Grow(dst, 2*len(list))[:len(dst)+2*len(list)]
	out, bits := grown[len(dst):], uint64(0)
	if bulk := len(list) &^ 15; useAVX2 && bulk > 0 {
		bits = shortsAVX2(out, list[:bulk])
		out, list = out[2*bulk:], list[bulk:]
	}
	for i, v := range list {
		bits |= uint64(v)
		binary.LittleEndian.PutUint16(out[2*i:], uint16(v))
	}
	if bits > math.MaxUint16 {
		return dst, false
	}
	return grown, true
}
