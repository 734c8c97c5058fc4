package stats

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
)

// counted passes each stretch's counts through JSON, as a receipt does.
func counted(t *testing.T, records, stretch int, fill func(columns []batch.Column, record int)) map[string]*Feature {
	leaves := (&schema.Spec{Features: []schema.Feature{{Name: "x", DType: schema.Float32}, {Name: "time", DType: schema.Int64}, {Name: "word", DType: schema.String}}}).Leaves()
	var all Dataset
	for start := 0; start < records; start += stretch {
		b, counter, marks := batch.New(leaves), NewCounter(leaves), Marks{Whole: WholeRows}
		for record := start; record < min(start+stretch, records); record++ {
			fill(b.Columns, record)
			for i := range b.Columns {
				b.Columns[i].Close(false)
			}
			b.Len, marks.Positions = b.Len+1, append(marks.Positions, int64(record))
		}
		counter.Add(0, b, &marks)
		var part Dataset
		if text, err := json.Marshal(counter.Take([]string{"train"})); err != nil || json.Unmarshal(text, &part) != nil {
			t.Fatal(err)
		}
		all.Merge(part)
	}
	all.Finish([]string{"x", "time", "word"})
	return all.Splits["train"].Features
}

func TestSketchesAreCloseAndDoNotDependOnTheCut(t *testing.T) {
	const records = 300_000
	random := rand.New(rand.NewPCG(1, 2))
	zipf, xs, words, counts := rand.NewZipf(random, 1.1, 1, 1e6), make([]float64, records), make([]string, records), map[string]float64{}
	for i := range xs {
		xs[i], words[i] = float64(float32(40+random.NormFloat64()+float64(i)/records)), fmt.Sprint("w", zipf.Uint64())
		counts[words[i]]++
	}
	fill := func(c []batch.Column, i int) {
		c[0].Floats, c[1].Ints = append(c[0].Floats, xs[i]), append(c[1].Ints, 1.7e18+int64(i%2)*2e9)
		c[2].Texts.Add([]byte(words[i]))
	}
	got := counted(t, records, records, fill)
	whole, _ := json.Marshal(got)
	if cut, _ := json.Marshal(counted(t, records, 7001, fill)); string(cut) != string(whole) {
		t.Errorf("the cut shows:\n%.600s\n%.600s", cut, whole)
	}
	spread := 0.0
	for _, x := range xs {
		distance := x - *got["x"].Values.Mean
		spread += distance * distance
	}
	if std := math.Sqrt(spread / records); math.Abs(*got["x"].Values.Std-std) > 1e-8 || *got["time"].Values.Std != 1e9 {
		t.Errorf("the deviations are %v and %v, want %v and 1e9", *got["x"].Values.Std, *got["time"].Values.Std, std)
	}
	slices.Sort(xs)
	for name, share := range quantileShares {
		if rank, _ := slices.BinarySearch(xs, got["x"].Values.Quantiles[name]); math.Abs(float64(rank)/records-share) > 0.02 {
			t.Errorf("%s is at the share %v", name, float64(rank)/records)
		}
	}
	for i, top := range got["word"].Top[:5] {
		if want := fmt.Sprint("w", i); top.Value != want || math.Abs(float64(top.Count)-counts[want]) > 0.02*records {
			t.Errorf("got %v, want %s %v", top, want, counts[want])
		}
	}
}

func TestFiguresThatAnOlderDatasetLacksAreLeftOut(t *testing.T) {
	var old Feature
	if err := json.Unmarshal([]byte(`{"present": 1, "values": {"count": 1, "min": 1, "max": 1, "mean": 1, "sum": 1}}`), &old); err != nil {
		t.Fatal(err)
	}
	old.merge(counted(t, 2, 2, func(c []batch.Column, i int) {
		c[0].Floats, c[1].Ints = append(c[0].Floats, 4), append(c[1].Ints, 0)
		c[2].Texts.Close()
	})["x"])
	if n := old.Values; *n.Mean != 3 || n.Std != nil || n.quantiles() != nil {
		t.Errorf("got %+v", n)
	}
}

func TestAnExactSumLosesNothing(t *testing.T) {
	var sum ExactSum
	sum.Add(&batch.Column{Floats: []float64{1e300, 3, math.NaN(), -1e300, 5e-324, math.Inf(1)}})
	if mean, std, _ := sum.Total().Plus(sum.Total()).Moments(); mean != 0.75 || math.Abs(std/1e300-math.Sqrt(0.5)) > 1e-15 {
		t.Errorf("got %v and %v", mean, std)
	}
}

func TestTheDeviationOfLargeIDsIsExact(t *testing.T) {
	var all *Numbers
	for id := range int64(10) {
		var one Ints
		one.AddAll([]int64{1<<62 + 2*id}, false)
		all = merged(all, one.Numbers(false))
	}
	if want := 5.744562647; *all.Std != want {
		t.Errorf("got %v, want %v", *all.Std, want)
	}
}
