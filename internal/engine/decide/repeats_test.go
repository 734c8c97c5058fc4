package decide_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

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
					d.Fails("seems to repeat records of", "a.jsonl, which is gone")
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
	p.Fails("in/b.jsonl seems to repeat records of in/a.csv")
}

func TestASpecWithDedupTakesAFileThatRepeatsAnother(t *testing.T) {
	p := grown(t, plain+"\ndedup: true", "1")
	p.Remove("in/a.jsonl")
	p.Write("in/b.jsonl", records("2", "1")...)
	p.Build()
	p.Want("train", records("1.0", "2.0")...)
}

func TestWhichRecordsCountAsRepeats(t *testing.T) {
	type files = map[string]string
	const sourced = "features: {x: int64}\ninput: {sources: {one: {paths: in/one}, two: {paths: in/two}}}"
	const looking = "features: {x: int64, title: {dtype: string, from: [m, title]}}\ninput: {paths: in, lookups: {m: {paths: m.csv, by: k}}}"
	const positive = "features: {x: int64}\nkeep: {positive: x > 0}"
	const grouped = "features: {x: int64, k: int64}\ngroup: {by: k, within: append}"
	const withFloats = "features: {x: int64, f: {dtype: float32, optional: true}}"
	keyed := "x,k\n1,\n1," + strings.Join(numbers(0, 1000), "\n1,")
	const byBlanks = "features: {x: int64, k: {dtype: string, optional: true}}\ndedup: {by: k}"
	for name, c := range map[string]struct {
		spec          string
		before, after files
		isRefused     bool
	}{
		"in partitions":        {plain, files{"a.csv": "x\n1\n2"}, files{"k=1/b.csv": "x\n1", "k=2/b.csv": "x\n2"}, true},
		"in another partition": {plain, files{"k=1/a.csv": "x\n1"}, files{"k=2/b.csv": "x\n1\n2"}, false},
		"of another source":    {sourced, files{"one/a.csv": "x\n1", "two/a.csv": "x\n2"}, files{"two/b.csv": "x\n3\n1"}, true},
		"with the same key":    {looking, files{"a.csv": "x,k\n1,1"}, files{"b.jsonl": `{"x":1,"k":1}`}, true},
		"with another key":     {looking, files{"a.csv": "x,k\n1,1"}, files{"b.jsonl": `{"x":1,"k":2}`}, false},
		"dropped":              {positive, files{"a.csv": "x\n0\n1"}, files{"b.csv": "x\n0\n22"}, false},
		"all that were kept":   {positive, files{"a.csv": "x\n" + strings.Join(numbers(-999, 2), "\n")}, files{"b.csv": "x\n1"}, true},
		"unseen by dedup":      {byBlanks, files{"a.csv": "x,k\n1,"}, files{"b.csv": "x,k\n2,\n1,"}, true},
		"few unseen by dedup":  {byBlanks, files{"a.csv": keyed}, files{"b.csv": keyed + "\n2,new"}, true},
		"with other JSON":      {"features: {x: {type: json}}", files{"a.jsonl": `{"x":{"a":1,"b":2}}`}, files{"b.jsonl": `{"x": {"b": 2, "a": 1}}`}, true},
		"without NaN":          {withFloats, files{"a.jsonl": `{"x":1,"f":NaN}`}, files{"b.jsonl": `{"x":1}`}, true},
		"before a group":       {grouped, files{"a.csv": "x,k\n1,1"}, files{"b.csv": "x,k\n2,1\n1,1"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := buildtest.New(t, c.spec)
			p.Options.Append = true
			p.Write("m.csv", "k,title", "1,one", "2,two")
			for name, content := range c.before {
				p.Write("in/"+name, content)
			}
			p.Build()
			for name := range c.before {
				p.Remove("in/" + name)
			}
			for name, content := range c.after {
				p.Write("in/"+name, content)
			}
			if c.isRefused {
				p.Fails("seems to repeat records of")
			} else if p.Build().Records == 0 {
				t.Error("no record was added")
			}
		})
	}
}

func TestACopyInAnotherSplitIsRefusedThoughDedupWouldDropIt(t *testing.T) {
	p := buildtest.New(t, plain+"\ndedup: true\ninput: {splits: {train: a, test: b}}")
	p.Options.Append = true
	p.Write("a/1.csv", "x", "1")
	p.Write("a/2.csv", "x", "22")
	p.Write("b/1.csv", "x", "333")
	must(t, os.Chtimes(filepath.Join(p.Dir, "a/2.csv"), time.Time{}, timeOfArchive))
	p.Build()
	p.Remove("a/2.csv")
	p.Write("b/2.csv", "x", "22")
	p.Fails("moved to another source, split")
}
