package learn_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

// each makes a line of a format from each of some words.
func each(format, words string) (lines []string) {
	for word := range strings.FieldsSeq(words) {
		if word == "absent" {
			lines = append(lines, "{}")
		} else {
			lines = append(lines, fmt.Sprintf(format, word))
		}
	}
	return lines
}

func TestBucketsOfOneColumn(t *testing.T) {
	const big = "9007199254740995 9007199254740992 9007199254740993 9007199254740994"
	for _, c := range []struct{ keys, values, want string }{
		{"dtype: int64, buckets: {quantiles: 4}", "1 2 3 4 5 6 7 8", "0 1 1 2 2 3 3 3"},
		{"dtype: int64, buckets: {quantiles: 2}", "0.3 0.1 0.2 0.4", "1 0 1 1"},
		{"buckets: {quantiles: 2}", "0.3 -7 0.2 1e300", "1 0 1 1"},
		{"dtype: float32, buckets: {quantiles: 2}", "1.00000001 1.00000002 1.00000003", "0 1 1"},
		{"dtype: float64, buckets: {quantiles: 4}", "0 0 0 0 0 0 1 -0.0", "3 3 3 3 3 3 3 3"},
		{"dtype: float64, buckets: {quantiles: 3}", "-Infinity 1 Infinity", "1 2 2"},
		{"dtype: int64, buckets: {quantiles: 10}", "5 7", "5 9"},
		{"dtype: int64, buckets: {quantiles: 4}", big, "3 1 2 3"},
		{"buckets: {quantiles: 3}", "18446744073709551615 18446744073709551614 -9223372036854775807 -9223372036854775808", "2 2 1 0"},
		{"buckets: {quantiles: 4}, fill: mean", "1 2 NaN 3 null 14", "1 2 3 3 3 3"},
		{"buckets: {quantiles: 2}, default: -1", "null 1 2 3", "0 1 1 1"},
		{"buckets: {quantiles: 2}, optional: true", "null 1 NaN 2 3", "absent 0 absent 1 1"},
	} {
		for name, lines := range map[string][]string{
			"in/a.jsonl": each(`{"x": %s}`, c.values),
			"in/a.csv":   append([]string{"x,other"}, each("%s,0", c.values)...),
		} {
			p := buildtest.New(t, "features: {x: {"+c.keys+"}}")
			p.Write(name, lines...)
			p.Build()
			p.Want("train", each(`{"x":%s}`, c.want)...)
		}
	}
}

func TestBucketsOfListsAreLearnedAfterCuttingAndBeforePadding(t *testing.T) {
	p := buildtest.With(t, `features:
  x: {sequence_rank: 1, max_length: 2, pad: -1, buckets: {quantiles: 3}}
  g: {sequence_rank: 1, max_length: 1, truncate: start, features: {y: {buckets: {quantiles: 3}}}}
  whole: {type: json, value: g}`,
		`{"x": [9007199254740993, 9007199254740992, 1], "g": [{"y": 9}, {"y": 1}]}`, `{"x": [0.5], "g": [{"y": 2}]}`)
	p.Build()
	p.Want("train", `{"x":[2,2],"x_mask":[1,1],"g":[{"y":1}],"whole":[{"y":9.0},{"y":1.0}]}`,
		`{"x":[1,-1],"x_mask":[1,0],"g":[{"y":2}],"whole":[{"y":2.0}]}`)
}

func TestBucketsInSteps(t *testing.T) {
	p := buildtest.With(t, `features: {n: int64, price: float32}
steps:
  - features:
      n: {dtype: int64, buckets: {quantiles: 3}}
      band: {dtype: int64, from: price, buckets: {quantiles: 3}}
      cheap: {value: -price, buckets: {quantiles: 3}}
  - keep: {low: band < 2}`,
		`{"n": 9007199254740992, "price": 0.25}`, `{"n": 9007199254740993, "price": 0.5}`, `{"n": 9007199254740994, "price": 0.75}`)
	p.Build()
	p.Want("train", `{"n":1,"price":0.25,"band":1,"cheap":2}`)
}

func TestWhatBucketsRefuse(t *testing.T) {
	for keys, want := range map[string]string{
		"buckets: {quantiles: 2}":                           "NaN is in no bucket",
		"buckets: {quantiles: 2}, value: 'double(\"NaN\")'": "no value to learn from",
		"buckets: 4":                                              "{quantiles: 10}",
		"buckets: {quantiles: 1}":                                 "from 2 to 100000",
		"dtype: string, buckets: {quantiles: 2}":                  "only for numbers",
		"dtype: float32, scale: z_score, buckets: {quantiles: 2}": "not both",
	} {
		buildtest.With(t, "features: {x: {"+keys+"}}", `{"x": 1}`, `{"x": NaN}`).Fails(want)
	}
}

// Tiny sizes leave a histogram few cells, so that both surveys and the merging have work.
func TestBoundsAreThoseOfSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draws := []func() string{
		func() string { return strconv.Itoa(random.IntN(3)) },
		func() string { return strconv.FormatInt(1<<62+random.Int64N(3000), 10) },
		func() string { return strconv.FormatInt(-1<<62+random.Int64N(300), 10) },
		func() string { return strconv.FormatInt(int64(random.Uint64()), 10) },
		func() string { return fmt.Sprint(float64(random.IntN(2)*random.IntN(1e5)-5e3) / 64) },
	}
	const rows, quantiles = 400, 7
	lines, columns := []string{"x0,x1,x2,x3,x4"}, make([][]*big.Rat, len(draws))
	for range rows {
		var cells []string
		for i, draw := range draws {
			cells = append(cells, draw())
			value, _ := new(big.Rat).SetString(cells[i])
			columns[i] = append(columns[i], value)
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	p := buildtest.New(t, "features: {x0: &b {buckets: {quantiles: 7}}, x1: *b, x2: *b, x3: *b, x4: *b}")
	p.Write("in/a.csv", lines...)
	tiny := p.Fork()
	tiny.Options.Tuning, tiny.RunsTwice = buildtest.Tiny, true
	p.Build()
	tiny.Build()
	tiny.WantFiles(p.Files())
	records := p.Records()["train"]
	for i, column := range columns {
		sorted := slices.SortedFunc(slices.Values(column), (*big.Rat).Cmp)
		for row, value := range column {
			want := 0
			for want < quantiles-1 && sorted[((want+1)*rows+quantiles-1)/quantiles-1].Cmp(value) <= 0 {
				want++
			}
			var got map[string]int
			if err := json.Unmarshal([]byte(records[row]), &got); err != nil || got[fmt.Sprint("x", i)] != want {
				t.Fatalf("x%d is %v, in the bucket %d; got %s (%v)", i, value, want, records[row], err)
			}
		}
	}
}
