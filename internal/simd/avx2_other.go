//go:build !amd64 || purego

package simd

// With this false, nothing calls the functions below.
const hasAVX2 = false

func intsAVX2([]int64, []byte, int) (n, end int)                        { panic("no AVX2") }
func plainRunAVX2([]byte, int) int                                      { panic("no AVX2") }
func cellStartsAVX2([]uint32, []byte, byte) int                         { panic("no AVX2") }
func varintsAVX2([]byte, []int64, *IntSummary) (int, uint64)            { panic("no AVX2") }
func summarizeFloatsAVX2([]byte, *FloatSummary)                         { panic("no AVX2") }
func entriesAVX2([]byte, []Form, []byte, []uint32, []uint32) (int, int) { panic("no AVX2") }
