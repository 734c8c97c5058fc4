package simd

import (
	"encoding/binary"
	"math"
)

// A FloatSummary describes some float32 values. If any is not finite, neither is Sum, and the rest means nothing.
type FloatSummary struct {
	Least, Most float32
	Sum         float64
}

// SummarizeFloats takes little-endian float32 values. The order of its additions is the same on every processor.
func SummarizeFloats(packed []byte) FloatSummary { return summarizeFloats(packed, hasAVX2) }

func summarizeFloats(packed []byte, useAVX2 bool) FloatSummary {
	s, bulk := FloatSummary{Least: math.MaxFloat32, Most: -math.MaxFloat32}, len(packed)&^31
	if bulk > 0 && useAVX2 {
		summarizeFloatsAVX2(packed[:bulk], &s)
	} else if bulk > 0 {
		var sums [8]float64
		for i := 0; i < bulk; i += 4 {
			sums[i/4%8] += s.widen(packed[i : i+4])
		}
		s.Sum = (sums[0] + sums[4] + (sums[2] + sums[6])) + (sums[1] + sums[5] + (sums[3] + sums[7]))
	}
	for i := bulk; i < len(packed); i += 4 {
		s.Sum += s.widen(packed[i : i+4])
	}
	return s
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
