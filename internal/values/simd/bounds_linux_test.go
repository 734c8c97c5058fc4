package simd

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"
)

// fence returns a page between two that may not be touched.
func fence(t *testing.T) []byte {
	size := os.Getpagesize()
	pages, err := syscall.Mmap(-1, 0, 3*size, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		t.Cleanup(func() { _ = syscall.Munmap(pages) })
		err = syscall.Mprotect(pages[size:2*size], syscall.PROT_READ|syscall.PROT_WRITE)
	}
	if err != nil {
		t.Fatal(err)
	}
	return pages[size : 2*size : 2*size]
}

// last returns the last n values of a page.
func last[T any](page []byte, n int) []T {
	all := unsafe.Slice((*T)(unsafe.Pointer(&page[0])), len(page)/int(unsafe.Sizeof(*new(T))))
	return all[len(all)-n:]
}

// A loop that leaves its slices' capacity ends this test with a fault.
func TestLoopsStayWithinCapacity(t *testing.T) {
	in, out := fence(t), fence(t)
	for size := range 200 {
		for _, text := range [][]byte{in[:size:size], last[byte](in, size)} {
			for _, pattern := range []string{"1,", ",", "x", "1", "-1e-1,", "é€"} {
				copy(text, strings.Repeat(pattern, size))
				for start := range min(size, 12) {
					AppendInts(last[int64](out, intsRoom+size%40)[:0], text, start)
					PlainRun(text, start)
					Unescape(last[byte](out, size-start)[:0], text, start, new([256]byte))
					AppendIntCells(last[int64](out, 4)[:0], text, slices.Repeat([]Span{{uint32(size - start - 1), 1}}, 4), 0, 9)
					AppendFloats(last[float64](out, size)[:0], text, start)
					AppendFloatCells(last[float64](out, 2)[:0], text, []Span{{uint32(start), 1}, {uint32(size - start - 1), uint32(start + 1)}}, '.')
				}
				starts := AppendMarks(last[uint32](out, size+marksRoom)[:0], text, ',', '"', '\n')
				if len(starts) != strings.Count(string(text), ",") {
					t.Fatalf("%q has cells at %v", text, starts)
				}
			}
			AppendFolded(last[byte](out, size)[:0], text)
			AppendEdges(last[uint32](out, size+marksRoom)[:0], text[size%EdgesBlock:])
			SummarizeFloats(text[:size&^3])
			AppendWidened(last[float64](out, size/4)[:0], text[:size&^3])
		}
		list := last[int64](in, size)
		for i := range list {
			list[i] = smallLimit - 1
		}
		AppendVarints(last[byte](out, 4*size)[:0], list)
		SummarizeInts(list)
		AppendShorts(last[byte](out, 2*size)[:0], list)
		AppendNarrowed(last[byte](out, 4*size)[:0], last[float64](in, size))
	}
}
