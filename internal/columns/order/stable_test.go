package order_test

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/order"
	"github.com/recordmill/recordmill/internal/schema"
)

func TestSortEqualsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var sorter order.Sorter
	for _, records := range []int{0, 1, 2, 30, 300, 5000, 7} {
		for _, mask := range []uint64{0, 3, 0xff00, 1<<63 | 1, math.MaxUint64} {
			b := batch.New([]schema.Leaf{batch.Scalar(schema.Int64), batch.Scalar(schema.String), batch.Scalar(schema.Int64)})
			first, text, last := &b.Columns[0], &b.Columns[1], &b.Columns[2]
			for range records {
				first.AddInt(int64(random.Uint64() & mask))
				text.AddText(append(make([]byte, random.IntN(11)), "\x00a\xff"[random.IntN(3)]))
				last.AddInt(random.Int64N(3) - 1)
			}
			want := batch.Numbers(records)
			slices.SortStableFunc(want, func(i, j int) int {
				return cmp.Or(
					cmp.Compare(uint64(first.Ints[i]), uint64(first.Ints[j])),
					bytes.Compare(text.Texts.At(i), text.Texts.At(j)),
					cmp.Compare(uint64(last.Ints[i]), uint64(last.Ints[j])))
			})
			if !slices.Equal(sorter.Sort(b.Columns, records), want) {
				t.Errorf("%d records whose first key has the bits %x are in another order", records, mask)
			}
		}
	}
}
