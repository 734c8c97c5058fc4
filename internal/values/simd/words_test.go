package simd

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func checkWordTwins(t *testing.T, data []byte) {
	want := make([]byte, len(data))
	want = want[:foldGo(want, data)]
	if got, rest := AppendFolded([]byte("x"), data); string(got) != "x"+string(want) || len(rest) != len(data)-len(want) {
		t.Fatalf("%q is folded to %q, want %q", data, got[1:], want)
	}

	padded := append(slices.Clone(data), make([]byte, EdgesBlock-len(data)%EdgesBlock)...)
	var edges []uint32
	for i, c := range padded {
		if (c != 0) != (len(edges)%2 == 1) {
			edges = append(edges, uint32(i))
		}
	}
	if got, twin := AppendEdges(nil, padded), appendEdgesGo(nil, padded); !slices.Equal(got, edges) || !slices.Equal(twin, edges) {
		t.Fatalf("%q has the edges %v and %v, want %v", data, got, twin, edges)
	}

	var values []uint32
	for word := range slices.Chunk(padded[:len(data)&^3], 4) {
		values = append(values, binary.LittleEndian.Uint32(word))
	}
	var factors, least [ProductsAtOnce]uint32
	for i := range factors {
		factors[i], least[i] = uint32(i)*0x9e3779b9|1, math.MaxUint32>>(i%3)
	}
	got, twin := least, least
	for i, factor := range factors {
		for _, v := range values {
			least[i] = min(least[i], factor*v)
		}
	}
	LowerToProducts(&got, &factors, values)
	if leastProductsGo(&twin, &factors, values); got != least || twin != least {
		t.Fatalf("the least products of %v are %v and %v, want %v", values, got, twin, least)
	}
}

func FuzzWordTwins(f *testing.F) {
	f.Add([]byte("The 3 quick, brown foxes @[`{/: jumped over\x00\x00 the lazy DOG é and on"))
	f.Fuzz(checkWordTwins)
}

func TestWordTwinsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, 31, 32, 33, 63, 64, 65, 200, marksStep - 1, 2*marksStep + 7} {
		for _, most := range []int{2, 128, 129, 256} {
			data := make([]byte, size)
			for i := range data {
				data[i] = byte(random.IntN(most))
			}
			checkWordTwins(t, data)
		}
	}
}
