package decide_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func numbers(first, end int) (values []string) {
	for n := first; n < end; n++ {
		values = append(values, strconv.Itoa(n))
	}
	return values
}

func TestAFileThatWasMovedAndEditedIsRefused(t *testing.T) {
	reversed := numbers(0, 1000)
	slices.Reverse(reversed)
	for name, c := range map[string]struct {
		files     [][]string
		isRefused bool
	}{
		"its first record differs": {[][]string{append([]string{"-1"}, numbers(1, 1000)...)}, true},
		"it is sorted otherwise":   {[][]string{reversed}, true},
		"it is part of a larger":   {[][]string{numbers(-20_000, 20_000)}, true},
		"half of it is left":       {[][]string{numbers(500, 1500)}, true},
		"it is divided":            {slices.Collect(slices.Chunk(numbers(0, 1000), 100)), true},
		"a few records are alike":  {[][]string{numbers(990, 2000)}, false},
	} {
		t.Run(name, func(t *testing.T) {
			inEachStore(t, "", func(t *testing.T, d drop) {
				d.put("a.jsonl", numbers(0, 1000)...)
				d.Build()
				d.move("a.jsonl", "0.jsonl")
				for i, values := range c.files {
					d.put(fmt.Sprint(i, ".jsonl"), values...)
				}
				if c.isRefused {
					d.Fails("holds records of", "a.jsonl, which is gone")
					d.Want("train", wholeNumbers(0, 1000)...)
				} else if got := d.Build().Records; got != 1010 {
					t.Errorf("%d records were added", got)
				}
			})
		})
	}
}

func wholeNumbers(first, end int) []string {
	values := numbers(first, end)
	for i := range values {
		values[i] += ".0"
	}
	return records(values...)
}

func TestRecordsAreKnownInAnotherFormatAndAfterAFeatureWasAdded(t *testing.T) {
	p := buildtest.New(t, "features: {x: float32, note: {dtype: string, optional: true}}")
	p.Options.Append = true
	p.Write("in/a.csv", "x,note,later", "0.1,,1")
	p.Build()
	p.Remove("in/a.csv")
	p.Write("in/b.jsonl", `{"later":1,"note":"","x":0.10000000149011612}`)
	p.Spec = strings.Replace(p.Spec, "{x:", "{later: {dtype: int64, optional: true}, x:", 1)
	p.Fails("in/b.jsonl holds records of in/a.csv")
}

func TestASpecWithDedupTakesAFileThatRepeatsAnother(t *testing.T) {
	p := grown(t, plain+"\ndedup: true", "1")
	p.Remove("in/a.jsonl")
	p.Write("in/b.jsonl", records("2", "1")...)
	p.Build()
	p.Want("train", records("1.0", "2.0")...)
}

func TestEachSourceKnowsItsOwnRecords(t *testing.T) {
	p := buildtest.New(t, "features: {x: int64}\ninput: {sources: {one: {paths: one}, two: {paths: two}}}\nsteps: [{keep: {positive: x > 0}}]")
	p.Options.Append = true
	p.Write("one/a.csv", "x", "1")
	p.Write("one/b.csv", "x", "2")
	p.Write("two/a.csv", "x", "3")
	p.Build()
	p.Remove("one/a.csv")
	p.Write("two/b.csv", "x", "1", "4")
	p.Build()
	p.Write("one/c.csv", "x", "5", "1")
	p.Fails("one/c.csv holds records of one/a.csv")
}
