//go:build !purego

package simd

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// intsAVX2 puts list elements of up to 8 digits into dst while that has intsRoom left. It reads
// 8 bytes before start, and returns the offset of the comma or bracket after the last that it took.
//
//go:noescape
func intsAVX2(dst []int64, text []byte, start int) (n, end int)

// plainRunAVX2 may stop early, within 32 bytes of the end of text.
//
//go:noescape
func plainRunAVX2(text []byte, start int) int

// marksAVX2 reads whole blocks of 64 bytes from start on, at least one. It needs marksRoom more in dst than there is text.
//
//go:noescape
func marksAVX2(dst []uint32, text []byte, start int, a, b, c byte) int

// The rest take a multiple of 8 numbers, and at least that.

//go:noescape
func varintsAVX2(dst []byte, list []int64) (size int, allBits uint64)

//go:noescape
func summarizeIntsAVX2(list []int64, summary *IntSummary)

//go:noescape
func summarizeFloatsAVX2(packed []byte, summary *FloatSummary)

//go:noescape
func narrowAVX2(packed []byte, list []float64)

//go:noescape
func widenAVX2(list []float64, packed []byte)

// varintShuffles squeezes four varints out of their four bytes each, and varintSizes has the
// size of the result. Bits i and 4+i of an index are the size of varint i, less one.
//
//nolint:unused // The assembly reads them.
var varintShuffles, varintSizes = func() (shuffles [256][16]byte, sizes [256]byte) {
	for index := range 256 {
		for i := range 4 {
			for b := range 1 + index>>i&1 + index>>(4+i)&1*2 {
				shuffles[index][sizes[index]] = byte(4*i + b)
				sizes[index]++
			}
		}
	}
	return shuffles, sizes
}()
