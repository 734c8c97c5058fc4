package passes_test

import (
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sinks"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestOnlyStepsOverTheWholeDatasetAddPasses(t *testing.T) {
	for steps, want := range map[string]int{
		"[keep: {a: k > 0}, explode: {of: s}, features: {n: {dtype: int64, value: s}}, drop: [s]]": 1,
		"[partition: {by: k, weights: {train: 1, test: 1}}]":                                       1,
		"[dedup: {by: k}]":                   2,
		"[group: {by: k}, keep: {a: k > 0}]": 2,
		"[group: {by: k}, explode: {of: rows}, group: {by: k, into: again}]": 3,
	} {
		r, err := buildtest.New(t, "features: {k: int64, s: {dtype: int64, sequence_rank: 1}}\nsteps: "+steps).Request()
		if err != nil {
			t.Fatal(err)
		}
		program, err := operators.Compile(&operator.Env{Spec: r.Spec})
		if err != nil {
			t.Fatal(err)
		}
		all := passes.Cut(program, sinks.New(sink.Config{Spec: r.Spec}))
		if last := slices.IndexFunc(all, (*passes.Pass).IsLast); len(all) != want || last != want-1 {
			t.Errorf("%s has %d passes, want %d; the one with the sink is at %d", steps, len(all), want, last)
		}
	}
}
