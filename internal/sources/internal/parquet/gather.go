package parquet

import (
	"encoding/binary"
	"unsafe"
)

// gather copies the values at some indices to dst, and reports whether known has them all.
func gather(dst, known []byte, indices []int32, size int) bool {
	if size == 4 {
		return gather32(quads(dst), quads(known), indices)
	}
	count := uint(len(known) / size)
	// A whole word is moved for any size: the excess is overwritten, or lands in the padding.
	for i, index := range indices {
		if uint(index) >= count {
			return false
		}
		from, to := int(index)*size, i*size
		binary.LittleEndian.PutUint64(dst[to:to+8], binary.LittleEndian.Uint64(known[from:from+8]))
	}
	return true
}

func gather32(dst, known [][4]byte, indices []int32) bool {
	dst = dst[:len(indices)]
	for i, index := range indices {
		if uint(index) >= uint(len(known)) {
			return false
		}
		dst[i] = known[index]
	}
	return true
}

// quads views bytes four at a time, which spares a loop most checks of bounds.
func quads(data []byte) [][4]byte {
	return unsafe.Slice((*[4]byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/4)
}
