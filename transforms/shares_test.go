package transforms_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/transforms"
)

type classed struct{ ID, User, Class int }

func classedLines(count int, makeOne func(n int) classed) (lines string) {
	for n := range count {
		v := makeOne(n)
		lines += fmt.Sprintf(`{"id": %d, "user": %d, "class": %d}`+"\n", v.ID, v.User, v.Class)
	}
	return lines
}

func classedSpec(partition string) string {
	return "name: a\nfeatures: {id: int64, user: int64, class: int64}\ninput: {paths: data, partition: " + partition + "}\n"
}

func TestDedupLeavesAPartitionsWeights(t *testing.T) {
	p := newProject(t, classedSpec("{by: id, weights: {train: 6, test: 1, validation: 1}}")+"dedup: {by: user}")
	p.write("a.jsonl", classedLines(4800, func(n int) classed { return classed{ID: n, User: n / 6} }))
	p.build(transforms.Options{})
	all := records[classed](p)
	for split, share := range map[string]int{"train": 600, "test": 100, "validation": 100} {
		if got := len(all[split]); got < share-40 || got > share+40 {
			t.Errorf("%s has %d records, want about %d", split, got, share)
		}
	}
}

func TestStratifyKeepsAKeyAndEqualRecordsInOneSplitOverAppends(t *testing.T) {
	for by, makeOne := range map[string]func(day, n int) classed{
		"by: user, ": func(day, n int) classed { return classed{ID: 100*day + n, User: n%20 + 5*day, Class: n % 3} },
		"":           func(day, n int) classed { return classed{User: n%20 + 5*day, Class: n % 5} },
	} {
		p := newProject(t, classedSpec("{"+by+"stratify: class, weights: {train: 2, test: 1}}"))
		for day := range 3 {
			p.write(fmt.Sprint(day, ".jsonl"), classedLines(60, func(n int) classed { return makeOne(day, n) }))
			p.build(transforms.Options{Append: true})
		}
		all := records[classed](p)
		for _, held := range all["test"] {
			if slices.ContainsFunc(all["train"], func(v classed) bool { return v.User == held.User }) {
				t.Fatalf("with %q, the user %d is in two splits", by, held.User)
			}
		}
		if len(all["test"]) < 35 || len(all["test"]) > 85 {
			t.Errorf("with %q, test has %d of 180 records", by, len(all["test"]))
		}
	}
}

func TestStratifyHoldsItsSharesWhenEachAppendHasOneOfAClass(t *testing.T) {
	p := newProject(t, classedSpec("{by: id, stratify: class, weights: {train: 3, test: 1}}"))
	for day := range 12 {
		p.write(fmt.Sprint(day, ".jsonl"), classedLines(3, func(n int) classed { return classed{ID: 3*day + n, Class: n % 2} }))
		p.build(transforms.Options{Append: true})
	}
	held := map[int]int{}
	for _, v := range records[classed](p)["test"] {
		held[v.Class]++
	}
	if held[0] != 6 || held[1] != 3 {
		t.Errorf("of 24 and 12 records, test has %v", held)
	}
}
