package gate

import (
	"testing"

	"github.com/recordmill/recordmill/shards"
)

func TestTheDroppedShareFollowsTheKindOfRecord(t *testing.T) {
	keep := func(in, dropped int64) shards.StepAccount {
		return shards.StepAccount{Step: "keep", In: in, Out: in - dropped, Dropped: map[string]int64{"rule": dropped}}
	}
	group := shards.StepAccount{Step: "group", In: 50, Out: 8}
	explode := shards.StepAccount{Step: "explode", In: 100, Out: 800}
	for _, test := range []struct {
		accounts shards.Accounts
		share    float64
		counts   string
	}{
		{shards.Accounts{Read: 100, Duplicates: 5, Dropped: map[string]int64{"rule": 20}}, 0.25, "25 of 100"},
		{shards.Accounts{Read: 100, Steps: []shards.StepAccount{keep(90, 20), keep(70, 5)}}, 0.25, "25 of 100"},
		{shards.Accounts{Read: 100, Steps: []shards.StepAccount{keep(100, 50), group, keep(8, 4)}}, 0.75, "50 of 100, then 4 of 8"},
		{shards.Accounts{Read: 100, Steps: []shards.StepAccount{explode, keep(800, 200)}}, 0.25, "200 of 800"},
	} {
		if share, counts := droppedShare(test.accounts); share != test.share || counts != test.counts {
			t.Errorf("got %v (%s), want %v (%s)", share, counts, test.share, test.counts)
		}
	}
}
