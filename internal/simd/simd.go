// Package simd holds the innermost loops of a build. All are written in Go, and most
// again with AVX2 for the processors that have it. The two give the same results,
// and the tests fuzz one against the other. The build tag purego leaves out the assembly.
//
// A function may read, but never use, the bytes between a slice's length and its capacity.
package simd

// Multiplying by ones puts a byte in every lane of a word; tops is each lane's top bit.
const (
	ones = 0x0101010101010101
	tops = 0x8080808080808080
)
