package stash_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestEachTaskKnowsTheRecordsBeforeIt(t *testing.T) {
	var lines, want []string
	for n := range 200 {
		lines = append(lines, fmt.Sprintf(`{"k":%d,"text":"t%d"}`, n-n%7/6, n))
		if n%7 != 6 {
			want = append(want, lines[n])
		}
	}
	// Dedup surveys k alone, and its verdicts name records by their numbers.
	p := buildtest.With(t, "features: {k: int64, text: string}\nsteps: [dedup: {by: k}]", lines...)
	p.Options.Tuning = buildtest.Tiny
	p.Options.RangeSize = 500
	p.Build()
	p.Want("train", want...)
}

func TestAStashedRecordKeepsItsFileAndLine(t *testing.T) {
	var lines []string
	for n := range 200 {
		lines = append(lines, fmt.Sprintf(`{"k": %d}`, n))
	}
	p := buildtest.With(t, "features: {k: int64}\nsteps: [dedup: true, features: {k: {dtype: int64, value: 1 / (k - 1150)}}]", lines...)
	p.Write("in/b.jsonl", strings.ReplaceAll(strings.Join(lines, "\n"), ": ", ": 1"))
	p.Options.Tuning = buildtest.Tiny
	p.Options.RangeSize = 500
	p.Fails("b.jsonl:151:")
}
