package simd

import (
	"encoding/binary"
	"math"
	"slices"
)

// A FloatSummary describes some float32 values. If any is not finite, neither is Sum, and the rest means nothing.
type FloatSummary struct {
	Least, Most  float32
	Sum, Squares float64
}

// SummarizeFloats takes little-endian float32 values. The order of its additions is the same on every processor.
func SummarizeFloats(packed []byte) FloatSummary { return summarizeFloats(packed, hasAVX2) }

func summarizeFloats(packed []byte, useAVX2 bool) FloatSummary {
	s, bulk := FloatSummary{Least: math.MaxFloat32, Most: -math.MaxFloat32}, len(packed)&^31
	if bulk > 0 && useAVX2 {
		summarizeFloatsAVX2(packed[:bulk], &s)
	} else if bulk > 0 {
		var sums, squares [8]float64
		for i := 0; i < bulk; i += 4 {
			v := s.widen(packed[i : i+4])
			sums[i/4%8] += v
			squares[i/4%8] += v * v // exact, so a fused multiplication gives the same
		}
		s.Sum, s.Squares = addLanes(sums), addLanes(squares)
	}
	for i := bulk; i < len(packed); i += 4 {
		v := s.widen(packed[i : i+4])
		s.Sum, s.Squares = s.Sum+v, s.Squares+v*v
	}
	return s
}

func addLanes(v [8]float64) float64 {
	return (v[0] + v[4] + (v[2] + v[6])) + (v[1] + v[5] + (v[3] + v[7]))
}

// widen returns one value, and widens the extremes to hold it.
func (s *FloatSummary) widen(value []byte) float64 {
	v := math.Float32frombits(binary.LittleEndian.Uint32(value))
	if v < s.Least {
		s.Least = v
	}
	if v > s.Most {
		s.Most = v
	}
	return float64(v)
}

// quietNaN is the one NaN that is stored, so that the input's format does not show in the bytes.
const quietNaN = 0x7fc00000

// AppendNarrowed appends each number as a little-endian float32, and any NaN as the same one.
func AppendNarrowed(dst []byte, list []float64) []byte { return appendNarrowed(dst, list, hasAVX2) }

func appendNarrowed(dst []byte, list []float64, useAVX2 bool) []byte {
	grown := slices.Grow(dst, 4*len(list))[:len(dst)+4*len(list)]
	out := grown[len(dst):]
	if bulk := len(list) &^ 7; useAVX2 && bulk > 0 {
		narrowAVX2(out, list[:bulk])
		out, list = out[4*bulk:], list[bulk:]
	}
	for i, v := range list {
		word := math.Float32bits(float32(v))
		if math.IsNaN(v) {
			word = quietNaN
		}
		binary.LittleEndian.PutUint32(out[4*i:4*i+4], word)
	}
	return grown
}

// AppendWidened appends little-endian float32 values.
func AppendWidened(dst []float64, packed []byte) []float64 {
	return appendWidened(dst, packed, hasAVX2)
}

func appendWidened(dst []float64, packed []byte, useAVX2 bool) []float64 {
	grown := slices.Grow(dst, len(packed)/4)[:len(dst)+len(packed)/4]
	out := grown[len(dst):]
	if bulk := len(out) &^ 7; useAVX2 && bulk > 0 {
		widenAVX2(out[:bulk], packed)
		out, packed = out[bulk:], packed[4*bulk:]
	}
	for i := range out {
		out[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(packed[4*i : 4*i+4])))
	}
	return grown
}
