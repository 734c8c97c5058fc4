package spill_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

func TestRecordsComeBackInAStableOrder(t *testing.T) {
	type record struct {
		key, number int64
		text        string
	}
	layout := spill.Ints(2, 1).WithText()
	for _, limit := range []int{1 << 10, 16 << 10, 1 << 20} {
		for _, keys := range []int64{1, 7, math.MaxInt64} {
			random := rand.New(rand.NewPCG(1, 1))
			ctx := storage.WithMemoryBucket(t.Context(), "s3://bucket")
			sorter := spill.NewSorter(parts.NewFolder(ctx, "s3://bucket/parts"), layout, limit)
			var want, got []record
			for number := range int64(1000) {
				r := record{random.Int64N(keys), number, strings.Repeat("x", random.IntN(30))}
				want = append(want, r)
				if err := sorter.AddWithText([]byte(r.text), r.key, r.number); err != nil {
					t.Fatal(err)
				}
			}
			runs, err := sorter.Close()
			if err != nil || (len(runs) > 1) != (limit < 1<<20) {
				t.Fatalf("%d bytes give %d runs, %v", limit, len(runs), err)
			}
			for _, slice := range parts.CutByKey(runs, parts.EvenKeys(5)) {
				c := spill.NewCursor(ctx, layout, slice)
				for ; c.Valid(); c.Next() {
					got = append(got, record{c.Int(0), c.Int(1), string(c.Text(2))})
				}
				if err := c.Close(); err != nil {
					t.Fatal(err)
				}
			}
			slices.SortStableFunc(want, func(a, b record) int { return cmp.Compare(a.key, b.key) })
			if !slices.Equal(got, want) {
				t.Errorf("with %d bytes and %d keys, %d records come back, and not as they should", limit, keys, len(got))
			}
		}
	}
}
