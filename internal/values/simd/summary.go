package simd

import "math"

// An IntSummary describes some integers. The sums wrap around, and Squares takes each as an int32.
type IntSummary struct{ Least, Most, Sum, Squares int64 }

// SummarizeInts takes any list. For an empty one, Least is above Most.
func SummarizeInts(list []int64) IntSummary { return summarizeInts(list, hasAVX2) }

func summarizeInts(list []int64, useAVX2 bool) IntSummary {
	s := IntSummary{Least: math.MaxInt64, Most: math.MinInt64}
	if bulk := len(list) &^ 7; useAVX2 && bulk > 8 {
		summarizeIntsAVX2(list[:bulk], &s)
		list = list[bulk:]
	}
	least, most, sum, squares := s.Least, s.Most, s.Sum, s.Squares
	for _, v := range list {
		least, most, sum, squares = min(least, v), max(most, v), sum+v, squares+int64(int32(v))*int64(int32(v))
	}
	return IntSummary{least, most, sum, squares}
}
