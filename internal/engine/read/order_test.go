package read_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestThreadsKeepTheOrderAndTheLinesOfTheInput(t *testing.T) {
	var lines, want []string
	for n := range 500 {
		lines = append(lines, fmt.Sprintf(`{"n":%d}`, n))
	}
	want = slices.Delete(slices.Clone(lines), 433, 434)
	lines[433] = `{"n":"x"}`
	for _, threads := range []int{1, 4} {
		p := buildtest.With(t, "features: {n: int64}", lines...)
		p.Options.Tuning = buildtest.Tiny
		p.Options.RangeSize = 1000
		p.Options.Threads = threads
		p.Fails("a.jsonl:434:")
		p.SkipBad()
		p.Build()
		p.Want("train", want...)
	}
}
