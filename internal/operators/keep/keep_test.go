package keep_test

import (
	"maps"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestTheFirstRuleThatFailsCountsTheRecord(t *testing.T) {
	p := buildtest.With(t, "features: {n: int64}\nsteps: [keep: {small: n < 5, even: n % 2 == 0}]", `{"n": 2}`, `{"n": 3}`, `{"n": 7}`, `{"n": 8}`)
	step := p.Build().Steps[0]
	if !maps.Equal(step.Dropped, map[string]int64{"small": 2, "even": 1}) || step.In != 4 || step.Out != 1 {
		t.Errorf("got %+v", step)
	}
	p.Want("train", `{"n":2}`)
}

func TestARuleThatCannotBeJudgedMakesABadRecord(t *testing.T) {
	p := buildtest.With(t, "features: {n: int64}\nsteps: [keep: {divides: 6 % n == 0}]", `{"n": 2}`, `{"n": 0}`)
	p.Fails("a.jsonl:2", "divides")
	p.SkipBad()
	if step := p.Build().Steps[0]; step.Rejected != 1 || len(step.Dropped) != 0 {
		t.Errorf("got %+v", step)
	}
}
