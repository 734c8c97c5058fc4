//go:build !purego

package simd

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// intsAVX2 puts list elements of up to 8 digits into dst while that has intsRoom left. It reads
// 8 bytes before start, and returns the offset of the comma or bracket after the last that it took.
//
//go:noescape
func intsAVX2(dst []int64, text []byte, start int) (n, end int)

// decimalsAVX2 fills dst with the leading numbers of as many cells or, if that is nil, of the list whose next element
// is at start. It may stop at any number. For a list, end is the offset of the comma or bracket after the last that it took.
//
//go:noescape
func decimalsAVX2(dst []float64, text []byte, cells *Span, start int, point byte) (n, end int)

// plainRunAVX2 may stop early, within 32 bytes of the end of text.
//
//go:noescape
func plainRunAVX2(text []byte, start int) int

// marksAVX2 reads whole blocks of 64 bytes from start on, at least one. It needs marksRoom more in dst than there is text.
//
//go:noescape
func marksAVX2(dst []uint32, text []byte, start int, a, b, c byte) int

// entrySizesAVX2 is ShortEntry.AddSizes for four records at a time. Ends has one more in front, which is where the first begins.
//
//go:noescape
func entrySizesAVX2(s *ShortEntry, sizes, ends []int, absent []bool) int

// entriesAVX2 stops at a payload that ends within Overshoot of the data's capacity.
//
//go:noescape
func entriesAVX2(s *ShortEntry, out []byte, next []int, p *Payloads) int

// intCellsAVX2 is AppendIntCells for four cells at a time, while each has at most 8 bytes and 8 more lie in the text.
//
//go:noescape
func intCellsAVX2(dst []int64, text []byte, cells []Span, least, most int64) int

// foldAVX2 takes at least 32 bytes, and may stop within 32 of their end.
//
//go:noescape
func foldAVX2(dst, text []byte) int

// edgesAVX2 reads whole blocks from start on, at least one. It needs marksRoom more in dst than there is text.
//
//go:noescape
func edgesAVX2(dst []uint32, text []byte, start int, isInRun uint64) int

// leastProductsAVX2 takes at least one value.
//
//go:noescape
func leastProductsAVX2(least, factors *[ProductsAtOnce]uint32, values []uint32)

// The loops over pixels take what the functions that call them do.

//go:noescape
func toPixelsAVX2(t *Transform, dst []byte, stride int, blocks []Block, steps *Block)

//go:noescape
func fromPixelsAVX2(t *Transform, blocks []Block, masks []uint64, src []byte, stride int, q *Quantizer)

//go:noescape
func weighRowsAVX2(dst, rows []byte, stride int, weights []int32)

//go:noescape
func transposeAVX2(dst []byte, dstStride int, src []byte, srcStride, width int)

//go:noescape
func convertAVX2(m *ColourMatrix, a, b, c []byte)

//go:noescape
func separateAVX2(a, b, c, triples []byte)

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
func shortsAVX2(packed []byte, list []int64) (bits uint64)

//go:noescape
func unescapeAVX2(out, text []byte, escapes *[256]byte) (written, read int)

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
