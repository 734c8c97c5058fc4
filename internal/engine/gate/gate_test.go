package gate_test

import (
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/engine/gate"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/shards"
)

func TestAFigureAtItsLimitIsNoBreach(t *testing.T) {
	quarter := 0.25
	rules := &schema.Expect{MinRecords: 6, MaxDropped: &quarter}
	facts := gate.Facts{Records: 6, Accounts: shards.Accounts{Read: 8, Duplicates: 1, Dropped: map[string]int64{"short": 1}}}
	if breaches, _ := gate.Judge(rules, facts); breaches != nil {
		t.Errorf("got %+v", breaches)
	}
	facts.Records--
	facts.Accounts.Duplicates++
	breaches, _ := gate.Judge(rules, facts)
	if len(breaches) != 2 || breaches[0].Figure != 5 || breaches[1].Figure != 0.375 {
		t.Errorf("got %+v", breaches)
	}
}

func TestARuleWithAnotherLimitIsNew(t *testing.T) {
	judged := &shards.Manifest{Expected: gate.Rules(&schema.Expect{MinRecords: 5, Disjoint: []string{"user"}})}
	got := gate.Rules(gate.Without(&schema.Expect{MinRecords: 6, Disjoint: []string{"user", "item"}}, judged))
	if want := []string{"disjoint: item", "min_records: 6"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
