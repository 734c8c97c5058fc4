// Package block is the form of a batch between two stages: exact, quick to write and read, and never published.
//
// A block is the number of its records, and then each column:
//
//	gaps     a byte that is 1 if any record lacks the feature, and then a byte for each record
//	values   ints, floats, or lists of bytes
//	ends     the number of values in each record, as ints, unless the column is scalar
//	lengths  lists of ints for each sequence dimension, and for the shapes if the column has any
//
// Counts are varints. Ints are their count, the least of them in 8 bytes, and a width of 0, 1, 2, 4 or 8;
// then each follows in that many bytes, less the least. Ints that repeat have instead the width 255, and then the values
// and the lengths of their runs as ints. Floats are their count and a width of 4 or 8, and then
// each in that width. Lists are their lengths as ints, and then all their values.
package block

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"unsafe"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/support/memory"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// An Encoder holds one goroutine's buffer.
type Encoder struct {
	lengths, runValues, runLengths []int64
	// w and err are set while a block is written.
	w   io.Writer
	err error
}

// Write is Append for a file, with a buffer that it returns. Large texts go there without a copy.
func (e *Encoder) Write(w io.Writer, buffer []byte, columns []*batch.Column, records int) ([]byte, error) {
	e.w, e.err = w, nil
	buffer = e.Append(buffer[:0], columns, records)
	e.write(buffer)
	e.w = nil
	return buffer, e.err
}

func (e *Encoder) write(data []byte) {
	if e.err == nil {
		_, e.err = e.w.Write(data)
	}
}

const largeTexts = 64 << 10

func (e *Encoder) appendTexts(dst, texts []byte) []byte {
	switch {
	case len(texts) < largeTexts:
	case e.w != nil:
		e.write(dst)
		e.write(texts)
		return dst[:0]
	case len(texts) >= memory.Huge:
		dst = slices.Grow(dst, len(texts)+len(texts)/8) // so that the columns after it do not move it
	}
	return append(dst, texts...)
}

// Append appends a block of some columns, which have so many records.
func (e *Encoder) Append(dst []byte, columns []*batch.Column, records int) []byte {
	dst = binary.AppendUvarint(dst, uint64(records))
	for _, c := range columns {
		dst = e.appendColumn(dst, c)
	}
	return dst
}

func (e *Encoder) appendColumn(dst []byte, c *batch.Column) []byte {
	if c.Leaf.Optional && simd.CountTrue(c.Absent) > 0 {
		dst = append(append(dst, 1), bytesOf(c.Absent)...)
	} else {
		dst = append(dst, 0)
	}
	switch c.Kind {
	case batch.Int:
		dst = e.appendInts(dst, c.Ints)
	case batch.Float:
		dst = appendFloats(dst, c.Floats)
	default:
		dst = e.appendTexts(e.appendEnds(dst, c.Texts.Ends), c.Texts.Values)
	}
	if c.IsScalar {
		return dst
	}
	dst = e.appendEnds(dst, c.Ends)
	for _, lengths := range c.Lengths {
		dst = e.appendInts(e.appendEnds(dst, lengths.Ends), lengths.Values)
	}
	if c.Dims > 0 {
		dst = e.appendInts(e.appendEnds(dst, c.Shapes.Ends), c.Shapes.Values)
	}
	return dst
}

func (e *Encoder) appendEnds(dst []byte, ends []int) []byte {
	lengths, start := resized(e.lengths, len(ends)), 0
	for i, end := range ends {
		lengths[i] = int64(end - start)
		start = end
	}
	e.lengths = lengths
	return e.appendInts(dst, lengths)
}

func (e *Encoder) appendInts(dst []byte, list []int64) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(list)))
	if len(list) == 0 {
		return dst
	}
	if seemsRepeated(list) {
		return e.appendRuns(append(binary.LittleEndian.AppendUint64(dst, 0), inRuns), list)
	}
	return appendEach(dst, list)
}

// inRuns stands for the width of ints that are stored as runs.
const inRuns = 255

// seemsRepeated looks at a stretch in the middle. A list of equal values is as short without runs.
func seemsRepeated(list []int64) bool {
	const looks = 64
	if len(list) < 2*looks || list[0] == list[len(list)-1] {
		return false
	}
	repeats, middle := 0, list[len(list)/2:]
	for i := 1; i < looks; i++ {
		if middle[i] == middle[i-1] {
			repeats++
		}
	}
	return repeats > looks*3/4
}

func (e *Encoder) appendRuns(dst []byte, list []int64) []byte {
	values, lengths := e.runValues[:0], e.runLengths[:0]
	for start, end := 0, 0; start < len(list); start = end {
		v := list[start]
		for end < len(list) && list[end] == v {
			end++
		}
		values, lengths = append(values, v), append(lengths, int64(end-start))
	}
	e.runValues, e.runLengths = values, lengths
	dst = appendEach(binary.AppendUvarint(dst, uint64(len(values))), values)
	return appendEach(binary.AppendUvarint(dst, uint64(len(lengths))), lengths)
}

func appendEach(dst []byte, list []int64) []byte {
	summary := simd.SummarizeInts(list)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(summary.Least))
	switch span := uint64(summary.Most - summary.Least); {
	case span == 0:
		return append(dst, 0)
	case span <= math.MaxUint8:
		return appendNarrow[uint8](append(dst, 1), list, summary.Least)
	case span <= math.MaxUint16:
		return appendNarrow[uint16](append(dst, 2), list, summary.Least)
	case span <= math.MaxUint32:
		return appendNarrow[uint32](append(dst, 4), list, summary.Least)
	}
	return appendNarrow[uint64](append(dst, 8), list, summary.Least)
}

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

func appendNarrow[T unsigned](dst []byte, list []int64, least int64) []byte {
	start, size := len(dst), len(list)*int(unsafe.Sizeof(T(0)))
	dst = slices.Grow(dst, size)[:start+size]
	out := viewAs[T](dst[start:])[:len(list)]
	for i, v := range list {
		out[i] = T(v - least)
	}
	return dst
}

func appendFloats(dst []byte, list []float64) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(list)))
	if slices.ContainsFunc(list, func(v float64) bool { return float64(float32(v)) != v }) {
		return append(append(dst, 8), bytesOf(list)...)
	}
	return simd.AppendNarrowed(append(dst, 4), list)
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Numbers are stored as the processor has them, and need not be aligned. Every supported one is little-endian.

func bytesOf[T bool | float64](list []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(list))), len(list)*int(unsafe.Sizeof(*new(T))))
}

func viewAs[T unsigned](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(T(0))))
}
