package record

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

var (
	anyFeature = rapid.SampledFrom([]string{
		"dtype: int64", "dtype: int8", "dtype: uint32", "dtype: uint64", "dtype: bool", "dtype: string", "dtype: bytes", "dtype: float32", "dtype: float16", "type: json",
		"type: class_label, names: [a, b, '0']", "type: class_label, names: [a, b]", "type: timestamp, unit: ms", "dtype: int32, encoding: bytes",
	})
	anyCell = rapid.OneOf(rapid.StringMatching(`-?[01]`), rapid.StringMatching(`-?[0-9]{1,20}(\.[0-9]{1,3})?`), rapid.SampledFrom([]string{
		"", "", "NA", "0", "-", " 1", "1.0", "1e39", "1e999", "NaN", "1,5", "a", " b", "true", "No", "2024-02-29", "2024-02-29 10:00:00.5", `{"b64":"AA"}`, strings.Repeat("y", 200),
	}))
	anyInt = rapid.SampledFrom([]int64{0, 1, 1, 2, -1, -2, 128, 1 << 32, math.MaxInt64, math.MinInt64})
)

func drawVector(t *rapid.T, isTyped bool, rows int) values.Vector {
	v := values.Vector{Kind: values.Cell, Width: 64, Unit: values.Unit(rapid.IntRange(1, len(values.UnitNames)).Draw(t, "unit"))}
	if isTyped {
		v.Kind = rapid.SampledFrom([]values.Kind{values.Bool, values.Int, values.Uint, values.Float, values.Time, values.String, values.Bytes}).Draw(t, "kind")
	}
	for range rows {
		cell, number := anyCell.Draw(t, "cell"), anyInt.Draw(t, "number")
		isNull := isTyped && rapid.IntRange(0, 5).Draw(t, "null") == 3
		if isNull {
			cell, number = "", 0
		} else if v.Kind == values.Bool {
			number &= 1
		}
		v.Spans = append(v.Spans, simd.Span{Start: uint32(len(v.Text)), Length: uint32(len(cell))})
		v.Text, v.Ints, v.Floats, v.Nulls = append(v.Text, cell+","...), append(v.Ints, number), append(v.Floats, float64(number)/2), append(v.Nulls, isNull)
	}
	return v
}

func TestColumnsGiveWhatTheWalkOverEachRowGives(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		const rows = 12
		table := values.Columns{Table: &values.Table{
			Point: '.', IsTyped: rapid.Bool().Draw(t, "typed"), Nulls: rapid.SampledFrom([][]string{nil, {"NA", "0"}, {""}}).Draw(t, "nulls"),
		}}
		features := ""
		for i := range rapid.IntRange(1, 2).Draw(t, "columns") {
			table.Table.Columns, table.Vectors = append(table.Table.Columns, strconv.Itoa(i)), append(table.Vectors, drawVector(t, table.Table.IsTyped, rows))
			features += fmt.Sprintf("\n  '%d': {%s%s}", i, anyFeature.Draw(t, "feature"), rapid.SampledFrom([]string{"", ", optional: true", ", default: '0'"}).Draw(t, "gaps"))
		}
		spec := must(schema.Parse([]byte("name: rows\nfeatures:" + features)))
		convert := func(isWalked bool) (framed []byte, account string) {
			c := must(newConverter(spec))
			if err := c.bindColumns(table.Table); err != nil || len(c.table.filled) != len(table.Vectors) {
				t.Fatalf("%d columns are filled by loops: %v", len(c.table.filled), err)
			}
			for _, f := range c.table.filled {
				if isWalked {
					c.table.filled, c.table.walked, c.table.rest = nil, c.table.bound, append(c.table.rest, f.column)
				}
			}
			for _, first := range []int{0, rows / 2} {
				_, faults, _ := c.AddRows(&table, first, first+rows/2)
				for _, fault := range faults {
					account += fmt.Sprintln(fault.Row, fault.Err)
				}
			}
			changes := slices.Sorted(slices.Values(strings.Split(strings.Trim(fmt.Sprint(c.Batch.Changes), "[]{}"), "} {")))
			e := c.NewEncoder()
			e.Pack(c.Batch)
			return e.AppendFramed(nil, 0), account + fmt.Sprint(changes)
		}
		got, gotAccount := convert(false)
		want, wantAccount := convert(true)
		if !bytes.Equal(got, want) || gotAccount != wantAccount {
			t.Fatalf("got %x\n%s\nwant %x\n%s", got, gotAccount, want, wantAccount)
		}
	})
}
