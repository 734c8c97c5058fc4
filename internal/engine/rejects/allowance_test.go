package rejects_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/engine/rejects"
)

func TestAnAllowanceIsExact(t *testing.T) {
	for _, c := range []struct {
		allowance  rejects.Allowance
		most, read int64
	}{
		{rejects.Allowance{}, 0, 10},
		{rejects.Allowance{Count: 3}, 3, 10},
		{rejects.Allowance{Percent: 0.1}, 1, 1000},
		{rejects.Allowance{Percent: 0.1}, 0, 999},
		{rejects.Allowance{Percent: 29}, 29, 100},
	} {
		if !c.allowance.Allows(c.most, c.read-c.most) || c.allowance.Allows(c.most+1, c.read-c.most-1) {
			t.Errorf("%v should allow just %d of %d", c.allowance, c.most, c.read)
		}
	}
}

func TestOnlyACountIsSpentBeforeTheEnd(t *testing.T) {
	for allowance, want := range map[rejects.Allowance]bool{{Count: 8}: true, {Count: 9}: false, {Count: -1}: false, {Percent: 1}: false} {
		if got := allowance.IsSpent(9); got != want {
			t.Errorf("%v: got %v", allowance, got)
		}
	}
}
