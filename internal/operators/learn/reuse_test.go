package learn_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/specs"
)

func TestTheSerializerAppliesKeysAndBounds(t *testing.T) {
	p := buildtest.With(t, bothKinds, learnedFrom...)
	p.Build()
	spec, err := specs.Parse([]byte("name: test\n" + bothKinds))
	if err != nil {
		t.Fatal(err)
	}
	s, err := serializer.Open(p.Ctx, spec, serializer.Options{Learned: p.Out})
	if err != nil {
		t.Fatal(err)
	}
	example, err := s.Example(map[string]any{"k": "a", "x": 4, "n": 9007199254740992})
	if err != nil {
		t.Fatal(err)
	}
	stored := example.GetFeatures().GetFeature()
	if got := fmt.Sprint(stored["z"].GetFloatList().GetValue(), stored["n"].GetInt64List().GetValue()); got != "[2] [0]" {
		t.Errorf("got %s, want [2] [0]", got)
	}
}

// Skipping bad records after dedup tries both surveys out first, on records that include the duplicates.
func TestABuildThatStopsAtAnyStageResumesToTheSameBytes(t *testing.T) {
	var lines []string
	for i := range 90 {
		lines = append(lines, fmt.Sprintf(`{"id": %d, "k": %d, "x": %d}`, i%60, i%7, i*i))
	}
	whole := buildtest.With(t, `dedup: {by: id}
features:
  id: int64
  k: int64
  z: {dtype: float32, from: x, scale: {method: z_score, by: k}}
  x: {buckets: {quantiles: 3}}`, lines...)
	whole.Options.Tuning = buildtest.Tiny
	whole.SkipBad()
	stages := 0
	whole.OnStage = func([]engine.Task) { stages++ }
	whole.Build()
	want := whole.Files()
	// The 20th and the 40th of the 60 squares that are kept.
	if learned := strings.Join(strings.Fields(want["learned.json"]), ""); !strings.Contains(learned, `"bounds":[361,1521]`) {
		t.Fatalf("learned.json is %s", learned)
	}
	for stop := range stages {
		p, left := whole.Fork(), stop
		ctx, cancel := context.WithCancel(p.Ctx)
		p.OnStage = func([]engine.Task) {
			if left--; left == -1 {
				cancel()
			}
		}
		_, _ = p.Try(ctx) // the last stage may end all the same
		cancel()
		p.ExpireLease()
		p.Build()
		p.WantFiles(want)
	}
}
