package whole_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/engine/whole"
	"github.com/recordmill/recordmill/internal/schema"
)

func TestStepsAreInTheOrderOfTheFormsThatTheyRead(t *testing.T) {
	if !slices.IsSortedFunc(*whole.Table, func(a, b stages.Step) int { return int(a.Reads - b.Reads) }) {
		t.Error("a step reads a form that an earlier one has already rewritten")
	}
}

// A thinner keeps every third row of each split.
type thinner struct{ *stages.Build }

func (t thinner) Divide(_ context.Context, state *stages.State) ([]stages.Pass, error) {
	return t.Passes(state, func(string) bool { return true }), nil
}

func (t thinner) Run(ctx context.Context, _ *convert.Worker, _ int, task stages.Pass) (stages.Written, error) {
	out := t.NewVerdictSorter(ctx)
	return out.Close(task.Each(ctx, func(_ parts.Entry, position int64, split int) error {
		if position%3 == 0 {
			return nil
		}
		return out.Add(split, uint64(position), nil, nil)
	}))
}

func (t thinner) Collect(_ context.Context, state *stages.State, results []stages.Written) error {
	state.Verdicts = stages.Gather(state.Verdicts, results...)
	return nil
}

func TestANewStepNeedsOnlyItsOwnCodeAndARow(t *testing.T) {
	before := *whole.Table
	t.Cleanup(func() { *whole.Table = before })
	*whole.Table = append(stages.Steps{{
		IsIn:  func(*schema.Spec) bool { return true },
		Reads: convert.RawRows,
		Stages: func(b *stages.Build) stages.List {
			return slices.Concat(stages.One("Thin", thinner{b}), b.MergeVerdicts("Thinned"))
		},
	}}, before...)

	var lines []byte
	for id := range 300 {
		lines = fmt.Appendf(lines, "{\"user\": %d, \"id\": %d}\n", id%30, id)
	}
	for text, want := range map[string]int64{"": 100, "group: {by: user}": 10} {
		spec, err := schema.Parse([]byte("name: ids\ninput: {paths: ids.jsonl}\nfeatures: {user: int64, id: int64}\n" + text))
		if err != nil {
			t.Fatal(err)
		}
		spec.Dir = t.TempDir()
		if err := os.WriteFile(filepath.Join(spec.Dir, "ids.jsonl"), lines, 0o666); err != nil {
			t.Fatal(err)
		}
		r := &build.Request{RangeSize: 500, Tuning: stages.Tuning{ChunkSize: 100, SortSize: 1000, FanIn: 3, TaskSize: 1}}
		r.Spec = spec
		if outcome, err := r.Check(t.Context()); err != nil || outcome.Records != want {
			t.Errorf("%q: got %d records and %v, want %d", text, outcome.Records, err, want)
		}
	}
}
