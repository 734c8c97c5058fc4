package simd

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// BenchmarkLoops shows what the assembly wins: run it with and without -tags purego.
func BenchmarkLoops(b *testing.B) {
	random, list, line := rand.New(rand.NewPCG(1, 2)), []byte(`{"ids": [`), []byte{}
	var ints []int64
	var packed, out []byte
	var starts []uint32
	for range 256 {
		ints = append(ints, random.Int64N(50000))
		list = fmt.Appendf(list, "%d, ", ints[len(ints)-1])
		line = fmt.Appendf(line, "%x,", random.Uint32()>>random.IntN(32))
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(float32(random.NormFloat64())))
	}
	list, line = followedBy(string(list), " "), followedBy(string(line), " ")
	floats, decimals := AppendWidened(nil, packed), []byte(nil)
	for _, v := range floats {
		decimals = fmt.Appendf(decimals, "%v, ", v)
	}
	prose := bytes.Repeat([]byte("some words "), 90)
	for _, loop := range []struct {
		name string
		run  func()
	}{
		{"ints", func() { ints, _ = AppendInts(ints[:0], list, 9) }},
		{"varints", func() { out = AppendVarints(out[:0], ints) }},
		{"decimals", func() { floats, _ = AppendFloats(floats[:0], decimals, 0) }},
		{"summary", func() { SummarizeInts(ints) }},
		{"narrow", func() { out = AppendNarrowed(out[:0], floats) }},
		{"widen", func() { floats = AppendWidened(floats[:0], packed) }},
		{"floats", func() { SummarizeFloats(packed) }},
		{"string", func() { PlainRun(prose, 0) }},
		{"marks", func() { starts = AppendMarks(starts[:0], line, ',', '"', '\n') }},
	} {
		b.Run(loop.name, func(b *testing.B) {
			for b.Loop() {
				loop.run()
			}
		})
	}
}
