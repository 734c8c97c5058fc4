package transforms_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/transforms"
)

func TestDisjointCountsEveryLeak(outer *testing.T) {
	checkStages(outer, func(t *rapid.T, p *project) {
		p.spec = `{name: a, input: {paths: data, partition: {from: fold}}, expect: {disjoint: [user, item, x]},
  features: {user: int64, item: string, x: float32, fold: string, seq: {dtype: int32, sequence_rank: 1}}, output: ` +
			rapid.SampledFrom([]string{"{}", "{shuffle: true}", "{record: sequence_example}", "{container: array_record}"}).Draw(t, "output") + "}"
		first, isLeaked, want := map[[2]string]string{}, map[[2]string]bool{}, map[string]float64{}
		for _, e := range drawEvents(t, p) {
			for _, value := range [][2]string{{"user", fmt.Sprint(e.User)}, {"item", e.Item}, {"x", fmt.Sprint(e.X)}} {
				if first[value] == "" {
					first[value] = e.Fold
				} else if first[value] != e.Fold && !isLeaked[value] {
					isLeaked[value], want[value[0]] = true, want[value[0]]+1
				}
			}
		}
		got := map[string]float64{}
		for _, breach := range buildTwice(t, p).Manifest.Accepted {
			got[breach.Feature] = breach.Figure
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestABreachLeavesTheDatasetOnEveryRunner(t *testing.T) {
	for _, runner := range runners {
		p := newProject(t, "name: ids\ninput: {splits: {train: data/a*, test: data/b*}}\nfeatures: {id: int64}\nexpect: {disjoint: id, max_drift: {id: 0.5}}")
		options := transforms.Options{Append: true, Runner: runner}
		p.write("a1.jsonl", idLines(0, 10))
		p.write("b1.jsonl", idLines(10, 20))
		p.build(options)
		p.warned("nothing to compare it to")
		before := p.files()

		p.write("b2.jsonl", idLines(7, 11))
		result, err := p.try(p.ctx, options)
		if err == nil || len(result.Breaches) != 2 || !strings.Contains(err.Error(), `"9" is in test and train`) {
			t.Fatalf("got %+v, %v", result.Breaches, err)
		}
		if leak, drift := result.Breaches[0], result.Breaches[1]; leak.Figure != 3 || drift.Figure != 0.9 || drift.Split != "test" {
			t.Errorf("got %+v", result.Breaches)
		}
		if !maps.Equal(p.files(), before) || p.leftovers() != nil {
			t.Errorf("the dataset has changed, or %q are left", p.leftovers())
		}

		options.Accept = true
		p.build(options)
		// The leaks that were accepted do not count against later records.
		p.write("b3.jsonl", idLines(11, 17))
		if options.Accept = false; len(p.build(options).Manifest.Accepted) != 2 {
			t.Error("the manifest does not keep what was accepted")
		}
	}
}
