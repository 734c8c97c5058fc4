package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestLargeFilesAreCutAndSmallOnesJoined(t *testing.T) {
	const line = `{"n":100}`
	for files, lines := range map[int]int{1: 400, 40: 10} {
		p := buildtest.New(t, "features: {n: int64}")
		p.Options.RangeSize = 1000
		for file := range files {
			p.Write(fmt.Sprintf("in/%d.jsonl", file), slices.Repeat([]string{line}, lines)...)
		}
		if outcome := p.Build(); outcome.Records != 400 || outcome.Ranges < 4 || files > 1 && outcome.Ranges >= files {
			t.Errorf("%d files give %d records in %d ranges", files, outcome.Records, outcome.Ranges)
		}
	}
}

func TestRangesThatEndWithShardsRunAcrossSources(t *testing.T) {
	const spec = `features: {n: int64}
input: {sources: {a: a.jsonl, b: {paths: b.csv, fields: {n: m}}, c: c.jsonl}}
output: {num_shards: 2}`
	plain := buildtest.New(t, spec)
	plain.Write("a.jsonl", slices.Repeat([]string{`{"n":100}`}, 300)...)
	plain.Write("b.csv", append([]string{"m"}, slices.Repeat([]string{"200"}, 500)...)...)
	plain.Write("c.jsonl", slices.Repeat([]string{`{"n":300}`}, 400)...)
	plain.Build()
	aligned := plain.Fork()
	aligned.Options.Tuning.AlignFrom = 2000
	if outcome := aligned.Build(); outcome.Ranges != 2 || outcome.Sources["b"].Read != 500 {
		t.Errorf("got %d ranges, and %+v", outcome.Ranges, outcome.Sources["b"])
	}
	aligned.WantFiles(plain.Files())
}
