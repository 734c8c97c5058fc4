package mix_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

type row struct {
	ID    int
	Kind  string
	Words int
}

const features = "features: {id: int64, kind: string, words: int64}\n"

// project has 600 records of the kind a, 150 of b and 50 of c, with sizes from 1 to 9.
func project(t *testing.T, rest string) *buildtest.Project {
	var lines []string
	for id := range 800 {
		lines = append(lines, fmt.Sprintf(`{"id": %d, "kind": "%c", "words": %d}`, id, "aaaaaaaaaaaabbbc"[id%16], 1+id*7%9))
	}
	return buildtest.With(t, features+rest, lines...)
}

func rowsOf(t *testing.T, p *buildtest.Project, split string) (rows []row) {
	for _, line := range p.Records()[split] {
		var r row
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, r)
	}
	return rows
}

func countsOf(rows []row) map[string]int {
	counts := map[string]int{}
	for _, r := range rows {
		counts[r.Kind]++
	}
	return counts
}

func TestSharesOfRecords(t *testing.T) {
	for keys, want := range map[string]map[string]int{
		"weights: equal":                                             {"a": 50, "b": 50, "c": 50},
		"weights: equal, max_repeats: 20":                            {"a": 1000, "b": 1000, "c": 1000},
		"weights: {a: 0.7, b: 0.2, c: 0.1}":                          {"a": 350, "b": 100, "c": 50},
		"weights: {a: 1, b: 1, c: 0}":                                {"a": 150, "b": 150},
		"weights: {a: 1, b: 1, c: 1}, total: 100":                    {"a": 34, "b": 33, "c": 33},
		"weights: {a: 50, b: 30, c: 20}, total: 6e2, max_repeats: 3": {"a": 300, "b": 180, "c": 120},
	} {
		p := project(t, "steps: [mix: {by: kind, "+keys+"}]")
		step := p.Build().Steps[0]
		rows := rowsOf(t, p, "train")
		if got := countsOf(rows); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", keys, got, want)
		}
		if step.In-step.Dropped["mix"]+step.Counts["repeats"] != step.Out || step.Out != int64(len(rows)) {
			t.Errorf("%s: the counts do not add up: %+v", keys, step)
		}
		checkEvenUse(t, rows)
	}
}

// checkEvenUse makes sure that no record is used again before all of its kind are, and that no copy follows its original.
func checkEvenUse(t *testing.T, rows []row) {
	t.Helper()
	uses := map[int]int{}
	for i, r := range rows {
		uses[r.ID]++
		if i > 0 && rows[i-1].ID == r.ID {
			t.Errorf("the record %d is beside its copy", r.ID)
		}
	}
	byKind := map[byte][]int{}
	for id := range 800 {
		kind := "aaaaaaaaaaaabbbc"[id%16]
		byKind[kind] = append(byKind[kind], uses[id])
	}
	for kind, counts := range byKind {
		if slices.Max(counts)-slices.Min(counts) > 1 {
			t.Errorf("the records of %c are used %d to %d times", kind, slices.Min(counts), slices.Max(counts))
		}
	}
}

func TestSharesOfSizes(t *testing.T) {
	p := project(t, "steps: [mix: {by: kind, weights: {a: 5, b: 3, c: 2}, size: words, total: 3000, max_repeats: 3}]")
	p.Build()
	rows, sizes := rowsOf(t, p, "train"), map[string]int{}
	for _, r := range rows {
		sizes[r.Kind] += r.Words
	}
	for kind, want := range map[string]int{"a": 1500, "b": 900, "c": 600} {
		if sizes[kind] > want || sizes[kind] <= want-9 {
			t.Errorf("%s has %d, want %d to within a record", kind, sizes[kind], want)
		}
	}
	checkEvenUse(t, rows)
}

func TestTheChoiceGoesByTheSeedAlone(t *testing.T) {
	const mix = "steps: [dedup: {by: id}, mix: {by: kind, weights: {a: 2, b: 2, c: 1}, size: words, max_repeats: 2}]\n"
	plain := project(t, mix)
	plain.Build()
	rough := plain.Fork()
	rough.Options.Tuning, rough.Options.RangeSize = buildtest.Tiny, 900
	rough.Options.Threads, rough.RunsTwice = 3, true
	if steps := rough.Build().Steps; steps[0].Out != 800 {
		t.Errorf("a step before the mix counts %+v", steps[0])
	}
	rough.WantFiles(plain.Files())

	other := project(t, mix+"output: {seed: 1}")
	other.Build()
	if slices.Equal(other.Records()["train"], plain.Records()["train"]) {
		t.Error("another seed chooses the same records")
	}
	plain.Spec = other.Spec
	plain.Fails("output.seed")
}

func TestTheChoiceIsUniform(t *testing.T) {
	const seeds, chosen = 20, 150
	byQuarter := [4]float64{}
	for seed := range seeds {
		p := project(t, fmt.Sprintf("steps: [mix: {by: kind, weights: {a: 1, b: 0, c: 0}, total: %d}]\noutput: {seed: %d}", chosen, seed))
		p.Build()
		for _, r := range rowsOf(t, p, "train") {
			byQuarter[r.ID/200]++
		}
	}
	for quarter, count := range byQuarter {
		if math.Abs(count-seeds*chosen/4) > 80 { // four standard deviations
			t.Errorf("quarter %d of the input gave %v records", quarter, count)
		}
	}
}

func TestOtherSplitsStayAsTheyAre(t *testing.T) {
	p := project(t, "steps: [partition: {rules: {test: id < 160, train: 'true'}}, mix: {by: kind, weights: equal, max_repeats: 3}]")
	p.Build()
	if got := countsOf(rowsOf(t, p, "test")); !maps.Equal(got, map[string]int{"a": 120, "b": 30, "c": 10}) {
		t.Errorf("test has %v", got)
	}
	if got := countsOf(rowsOf(t, p, "train")); !maps.Equal(got, map[string]int{"a": 120, "b": 120, "c": 120}) {
		t.Errorf("train has %v", got)
	}
}

func TestRecordsThatAreRejectedLaterFillNoShare(t *testing.T) {
	p := project(t, "steps: [mix: {by: kind, weights: equal, total: 60}, features: {words: {dtype: uint8, value: 'words - 4'}}]")
	p.SkipBad()
	p.Build()
	if got := countsOf(rowsOf(t, p, "train")); !maps.Equal(got, map[string]int{"a": 20, "b": 20, "c": 20}) {
		t.Errorf("got %v", got)
	}
}

func TestABadRecordIsNotRepeated(t *testing.T) {
	p := buildtest.With(t, `features: {k: string, n: int64}
steps: [mix: {by: k, weights: equal, max_repeats: 3}, features: {n: uint8}]`,
		`{"k": "a", "n": 1}`, `{"k": "a", "n": 300}`, `{"k": "b", "n": 2}`)
	p.SkipBad()
	if got := p.Build(); got.Rejected != 1 || len(p.Records()["train"]) != 6 {
		t.Errorf("%d records are rejected, and the others are %v", got.Rejected, p.Records())
	}
}

func TestLabelsGoByName(t *testing.T) {
	for _, label := range []string{"names: [a, b, c]", "learn: true"} {
		p := project(t, "steps: [mix: {by: kind, weights: {a: 0, b: 1, c: 2}, max_repeats: 2}]")
		p.Spec = strings.Replace(p.Spec, "kind: string", "kind: {type: class_label, "+label+"}", 1)
		p.Build()
		if got := countsOf(rowsOf(t, p, "train")); !maps.Equal(got, map[string]int{"b": 50, "c": 100}) {
			t.Errorf("%s: got %v", label, got)
		}
	}
}

func TestWhatCannotBeMixedIsRefused(t *testing.T) {
	for steps, causes := range map[string][]string{
		"mix: {by: kind, weights: equal, total: 151}":        {`"c" has 50 records`, "a total of 150"},
		"mix: {by: kind, weights: {a: 1, b: 1}}":             {`"c" has 50 records`, "no weight"},
		"mix: {by: kind, weights: {a: 1, b: 1, c: 1, d: 1}}": {`"d" has 0 records`},
		"mix: {by: kind, weights: {a: -1, b: 2}}":            {"0 or more"},
		"mix: {by: kind, weights: equal, size: kind}":        {"must be a number"},
		"mix: {by: kind}": {"needs weights"},
		"mix: {by: kind, weights: equal, size: 'double(words) / 2.0'}":                               {"a.jsonl:1", "whole number"},
		"mix: {by: kind, weights: equal, max_repeats: 2}, partition: {weights: {train: 1, test: 1}}": {"put the partition first"},
	} {
		project(t, "steps: ["+steps+"]").Fails(causes...)
	}
}

func TestAnAppendIsRefused(t *testing.T) {
	p := project(t, "steps: [mix: {by: kind, weights: equal}]")
	p.Options.Append = true
	p.Build()
	p.Build()
	p.Write("in/b.jsonl", `{"id": 1000, "kind": "c", "words": 1}`)
	p.Fails("cannot append", "mix", "--overwrite")
}
