package block_test

import (
	"math"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/block"
	"github.com/recordmill/recordmill/internal/schema"
)

func roundTrip(t *testing.T, b *batch.Batch) *batch.Batch {
	t.Helper()
	data := new(block.Encoder).Append(nil, b.Pointers(), b.Len)
	decoded := b.NewAlike()
	decoded.AppendRange(b, 0, b.Len) // these must be replaced
	records, rest := new(block.Decoder).Decode(append(data, "rest"...), decoded.Pointers())
	if records != b.Len || string(rest) != "rest" {
		t.Fatalf("got %d records, and then %q", records, rest)
	}
	return decoded
}

func TestIntsSurviveAtTheEdgeOfEachWidth(t *testing.T) {
	for _, least := range []int64{0, -3, math.MinInt64} {
		for _, span := range []uint64{0, 255, 256, 65535, 65536, 1<<32 - 1, 1 << 32, math.MaxUint64} {
			b := batch.New([]schema.Leaf{batch.Scalar(schema.Int64)})
			want := []int64{least + int64(span), least, least + int64(span/2)}
			for _, value := range want {
				b.Columns[0].AddInt(value)
			}
			b.Len = len(want)
			if got := roundTrip(t, b).Columns[0].Ints; !slices.Equal(got, want) {
				t.Errorf("got %d, want %d", got, want)
			}
		}
	}
}

func TestFloatsAreNotNarrowed(t *testing.T) {
	for _, value := range []float64{0.5, 0.1, math.Copysign(0, -1), math.Inf(1), math.MaxFloat64, math.SmallestNonzeroFloat64} {
		b := batch.New([]schema.Leaf{batch.Scalar(schema.Float32)})
		b.Columns[0].Floats = append(b.Columns[0].Floats, value)
		b.Columns[0].Close(false)
		b.Len = 1
		if got := roundTrip(t, b).Columns[0].Floats[0]; math.Float64bits(got) != math.Float64bits(value) {
			t.Errorf("got %v, want %v", got, value)
		}
	}
}

func TestListsAndGapsSurvive(t *testing.T) {
	b := batch.New(schema.LeavesOf(schema.Feature{Name: "words", DType: schema.String, Shape: []int{schema.Unknown}, SequenceRank: 1, Optional: true}))
	c := &b.Columns[0]
	for _, words := range [][]string{{"a", "", "bc"}, nil, {}, {"d"}} {
		for _, word := range words {
			c.Texts.Add([]byte(word))
		}
		if words != nil {
			c.Lengths[0].Push(int64(len(words)))
		}
		c.Close(words == nil)
		b.Len++
	}
	decoded := roundTrip(t, b)
	for i, want := range []string{`["a","","bc"]`, `null`, `[]`, `["d"]`} {
		if got := decoded.Columns[0].AppendJSON(nil, i); string(got) != want {
			t.Errorf("record %d is %s, want %s", i, got, want)
		}
	}
}
