package accounts_test

import (
	"reflect"
	"testing"

	"github.com/recordmill/recordmill/internal/operators/accounts"
)

func one(n int64) accounts.Accounts {
	return accounts.Accounts{
		Read:    5 * n,
		Steps:   []accounts.Step{{Step: "keep", In: 4 * n, Out: 2 * n, Rejected: n, Dropped: map[string]int64{"short": n}}},
		Dropped: map[string]int64{"short": n},
		Group:   &accounts.Reshaped{RowsIn: 2 * n, RecordsOut: n},
	}
}

func TestAddingChangesNoCopy(t *testing.T) {
	first, second := one(1), one(2)
	var sum accounts.Accounts
	sum.Add(first)
	before := sum
	sum.Add(second)
	if !reflect.DeepEqual(sum, one(3)) {
		t.Errorf("the sum is %+v", sum)
	}
	if got := []accounts.Accounts{first, before, second}; !reflect.DeepEqual(got, []accounts.Accounts{one(1), one(1), one(2)}) {
		t.Errorf("the terms have become %+v", got)
	}
}
