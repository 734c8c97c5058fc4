package simd

import (
	"bytes"
	"unsafe"
)

// asBytes lets package bytes, which has vector loops, look through flags.
func asBytes(flags []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags))
}

// CountTrue returns how many flags are set.
func CountTrue(flags []bool) int { return bytes.Count(asBytes(flags), []byte{1}) }

// CountLeadingFalse returns how many flags come before the first that is set.
func CountLeadingFalse(flags []bool) int {
	if first := bytes.IndexByte(asBytes(flags), 1); first >= 0 {
		return first
	}
	return len(flags)
}
