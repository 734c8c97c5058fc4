package partition_test

import (
	"fmt"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestEachPartitionDividesOnlyTrain(t *testing.T) {
	p := buildtest.With(t, `features: {n: int64}
steps:
  - partition: {rules: {test: n > 2, train: "true"}}
  - partition: {rules: {validation: n > 1, train: "true"}}`, `{"n": 1}`, `{"n": 2}`, `{"n": 3}`)
	p.Build()
	p.Want("train", `{"n":1}`)
	p.Want("validation", `{"n":2}`)
	p.Want("test", `{"n":3}`)
}

func TestWeightsGoByTheNextGroupsKey(t *testing.T) {
	const users = 40
	var lines []string
	for n := range 5 * users {
		lines = append(lines, fmt.Sprintf(`{"user": %d, "n": %d}`, n%users, n))
	}
	p := buildtest.With(t, "features: {user: int64, n: int64}\nsteps: [partition: {weights: {train: 1, test: 1}}, group: {by: user}]", lines...)
	p.Build()
	if records := p.Records(); len(records["train"])+len(records["test"]) != users || len(records) != 2 {
		t.Errorf("got %q", records)
	}
}
