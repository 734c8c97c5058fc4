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
