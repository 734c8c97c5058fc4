//go:build !amd64 || purego

package simd

// With this false, nothing calls the functions below.
const hasAVX2 = false

func intsAVX2([]int64, []byte, int) (n, end int)                            { panic("no AVX2") }
func decimalsAVX2([]float64, []byte, *Span, int, byte) (n, end int)         { panic("no AVX2") }
func entrySizesAVX2(*ShortEntry, []int, []int, []bool) int                  { panic("no AVX2") }
func entriesAVX2(*ShortEntry, []byte, []int, *Payloads) int                 { panic("no AVX2") }
func intCellsAVX2([]int64, []byte, []Span, int64, int64) int                { panic("no AVX2") }
func plainRunAVX2([]byte, int) int                                          { panic("no AVX2") }
func marksAVX2([]uint32, []byte, int, byte, byte, byte) int                 { panic("no AVX2") }
func foldAVX2([]byte, []byte) int                                           { panic("no AVX2") }
func edgesAVX2([]uint32, []byte, int, uint64) int                           { panic("no AVX2") }
func leastProductsAVX2(_, _ *[ProductsAtOnce]uint32, _ []uint32)            { panic("no AVX2") }
func toPixelsAVX2(*Transform, []byte, int, []Block, *Block)                 { panic("no AVX2") }
func fromPixelsAVX2(*Transform, []Block, []uint64, []byte, int, *Quantizer) { panic("no AVX2") }
func weighRowsAVX2(_, _ []byte, _ int, _ []int32)                           { panic("no AVX2") }
func transposeAVX2([]byte, int, []byte, int, int)                           { panic("no AVX2") }
func convertAVX2(_ *ColourMatrix, _, _, _ []byte)                           { panic("no AVX2") }
func separateAVX2(_, _, _, _ []byte)                                        { panic("no AVX2") }
func varintsAVX2([]byte, []int64) (int, uint64)                             { panic("no AVX2") }
func summarizeIntsAVX2([]int64, *IntSummary)                                { panic("no AVX2") }
func summarizeFloatsAVX2([]byte, *FloatSummary)                             { panic("no AVX2") }
func narrowAVX2([]byte, []float64)                                          { panic("no AVX2") }
func shortsAVX2([]byte, []int64) uint64                                     { panic("no AVX2") }
func unescapeAVX2([]byte, []byte, *[256]byte) (int, int)                    { panic("no AVX2") }
func widenAVX2([]float64, []byte)                                           { panic("no AVX2") }
