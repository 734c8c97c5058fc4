package features_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
	"github.com/recordmill/recordmill/shards"
)

const threeSources = `input:
  sources:
    web: {paths: web/*.jsonl, keep: {long: size(text) > 1}}
    books: {paths: books.csv, delimiter: ";", fields: {text: content}}
    faq:
      paths: faq.csv
      lookups: {answers: {paths: answers.csv, by: q}}
      features:
        q: {dtype: string, store: false}
        a: {dtype: string, from: [answers, a], store: false}
        text: {dtype: string, value: 'q + " " + a'}
features:
  source: {type: class_label, learn: true, from: _source}
  text: string
keep: {clean: text != "spam"}
`

func withThreeSources(t *testing.T, rest string) *buildtest.Project {
	p := buildtest.New(t, threeSources+rest)
	p.Write("web/1.jsonl", `{"text": "one"}`, `{"text": "x"}`, `{"text": "spam"}`, `{"text": "two", "_source": "forged"}`)
	p.Write("books.csv", "content;year", "y;1900", "one;1901")
	p.Write("faq.csv", "q", "why")
	p.Write("answers.csv", "q,a", "why,because")
	return p
}

func TestEachSourceIsReadInItsOwnWayAndInWrittenOrder(t *testing.T) {
	p := withThreeSources(t, "dedup: {by: text}")
	got := p.Build().Sources
	p.Want("train", `{"source":"web","text":"one"}`, `{"source":"web","text":"two"}`,
		`{"source":"books","text":"y"}`, `{"source":"faq","text":"why because"}`)
	want := map[string]*shards.SourceAccount{
		"web":   {Read: 4, Dropped: map[string]int64{"long": 1, "clean": 1}, Records: 2, Epochs: 1},
		"books": {Read: 2, Dropped: map[string]int64{"dedup": 1}, Records: 1, Epochs: 1},
		"faq":   {Read: 1, Records: 1, Epochs: 1},
	}
	for name := range want {
		if !reflect.DeepEqual(got[name], want[name]) {
			t.Errorf("%s counts %+v, want %+v", name, got[name], want[name])
		}
	}
}

func TestMixCountsEpochsBySource(t *testing.T) {
	p := withThreeSources(t, "steps: [mix: {by: _source, weights: {web: 1, books: 3, faq: 2}, max_repeats: 2}]")
	got := p.Build().Sources
	if epochs := [3]float64{got["web"].Epochs, got["books"].Epochs, got["faq"].Epochs}; epochs != [3]float64{0.5, 1.5, 2} {
		t.Errorf("got %v", epochs)
	}
}

func TestErrorsNameTheSource(t *testing.T) {
	for spec, causes := range map[[2]string][]string{
		{"books.csv", "none.csv"}:                             {`source "books"`, "none.csv"},
		{"{text: content}", "{text: contents}"}:               {`source "books"`, "books.csv"},
		{"size(text) > 1", "size(txt) > 1"}:                   {`source "web"`, "txt"},
		{`delimiter: ";"`, `decimal: ";"`}:                    {`source "books"`, "decimal"},
		{"text: {dtype: string, v", "text: {dtype: bytes, v"}: {`source "faq"`, "differ in dtype"},
		{"q: {dtype: string, store: false}", "q: string"}:     {`source "faq"`, "other sources would lack it"},
		{"  sources:", "  paths: web\n  sources:"}:            {"input has none"},
	} {
		p := withThreeSources(t, "")
		p.Spec = strings.Replace(p.Spec, spec[0], spec[1], 1)
		p.Fails(causes...)
	}
	p := withThreeSources(t, "dedup: true\nsteps: [features: {n: {dtype: uint8, value: 'size(text) - 2'}}]")
	p.Fails(`source "books"`, "books.csv:2")
	p.SkipBad()
	p.Build()
	if list := p.Files()["rejected.jsonl"]; !strings.HasPrefix(list, `{"source":"books","file":`) {
		t.Errorf("rejected.jsonl has %s", list)
	}
}

const twoSources = "features: {k: int64, s: {dtype: string, from: _source}}\ninput:\n  sources:\n    a: a\n"

func TestAnAppendTakesNewFilesAndNewSources(t *testing.T) {
	p := buildtest.New(t, twoSources)
	p.Options.Append = true
	p.Write("a/1.csv", "k", "1")
	p.Build()
	p.Write("a/2.csv", "k", "2")
	p.Spec += "    b: {paths: a/1.csv, features: {n: {dtype: int64, from: k, store: false}, k: {dtype: int64, value: n * 10}}}\n"
	p.Build()
	if p.Build().Status != "up_to_date" {
		t.Error("an append without news has done something")
	}
	p.Want("train", `{"k":1,"s":"a"}`, `{"k":2,"s":"a"}`, `{"k":10,"s":"b"}`)

	spec := p.Spec
	p.Spec += "    c: misspelt"
	p.Fails(`source "c"`, "no input file matches")
	p.Spec = strings.Replace(spec, "n * 10", "n * 100", 1)
	p.Fails("source b: the feature k")
	p.Spec = strings.Replace(spec, "a: a", "a: {paths: a, keep: {small: k < 9}}", 1)
	p.Fails("source a: keep")
	p.Spec = strings.Replace(spec, "a: a", "renamed: a", 1)
	p.Build()
	p.Want("train", `{"k":1,"s":"a"}`, `{"k":2,"s":"a"}`, `{"k":10,"s":"b"}`)
}

func TestADatasetOfOneInputCanGainSources(t *testing.T) {
	p := buildtest.With(t, "features: {k: int64}", `{"k": 1}`)
	p.Options.Append = true
	p.Build()
	p.Write("more.csv", "k", "2")
	p.Spec += "\ninput: {sources: {old: in, new: more.csv}}"
	p.Build()
	p.Want("train", `{"k":1}`, `{"k":2}`)
}

func TestSourcesHaveSplitsAndPartitionsOfTheirOwn(t *testing.T) {
	p := buildtest.New(t, twoSources+`    b: {splits: {train: b.csv, test: c.csv}}
    c: {paths: d.csv, partition: {rules: {validation: k > 5, train: "true"}}}
    d: {paths: e.csv, partition: {by: user, weights: {test: 1}}}`)
	for name, values := range map[string]string{"a/1.csv": "9", "b.csv": "2", "c.csv": "3", "d.csv": "4\n6"} {
		p.Write(name, "k", values)
	}
	p.Write("e.csv", "k,user", "7,u")
	p.Build()
	p.Want("train", `{"k":9,"s":"a"}`, `{"k":2,"s":"b"}`, `{"k":4,"s":"c"}`)
	p.Want("validation", `{"k":6,"s":"c"}`)
	p.WantInAnyOrder("test", `{"k":3,"s":"b"}`, `{"k":7,"s":"d"}`)

	p.Spec = twoSources + "    b: {splits: {test: a}}"
	p.Fails("in both the splits")
}

func TestAPartitionOfAllSourcesGoesByTheSameField(t *testing.T) {
	const partition = "features: {k: int64}\ninput:\n  partition: {by: user, weights: {train: 1, test: 1}}\n"
	rows := []string{"1,ann", "2,bo", "3,cy", "4,di", "5,ed", "6,flo"}
	plain := buildtest.New(t, partition+"  paths: a.csv")
	plain.Write("a.csv", append([]string{"k,user"}, rows...)...)
	plain.Build()
	p := buildtest.New(t, partition+"  sources: {a: a.csv, b: {paths: b.csv, fields: {user: who}}}")
	p.Write("a.csv", append([]string{"k,user"}, rows[:2]...)...)
	p.Write("b.csv", append([]string{"k,who"}, rows[2:]...)...)
	p.Build()
	if got, want := p.Records(), plain.Records(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADatasetIsASourceUnderItsNewName(t *testing.T) {
	parent := buildtest.New(t, twoSources)
	parent.Write("a/1.csv", "k", "1")
	parent.Build()
	p := buildtest.New(t, twoSources+"    old: "+parent.Out)
	p.Write("a/1.csv", "k", "2")
	p.Build()
	p.Want("train", `{"k":2,"s":"a"}`, `{"k":1,"s":"old"}`)
}

func TestFiguresAreLearnedFromAllSources(t *testing.T) {
	p := buildtest.New(t, `input: {sources: {a: a.csv, b: {paths: b.csv, fields: {x: y}}}}
features:
  s: {dtype: string, from: _source, store: false}
  bucket: {dtype: int64, from: x, buckets: {quantiles: 2}}
  z: {dtype: float32, from: x, scale: {method: z_score, by: s}}`)
	p.Write("a.csv", "x", "1", "2")
	p.Write("b.csv", "y", "10", "30")
	p.Build()
	p.Want("train", `{"bucket":0,"z":-1.0}`, `{"bucket":1,"z":1.0}`, `{"bucket":1,"z":-1.0}`, `{"bucket":1,"z":1.0}`)
}
