package rejects

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

// An Allowance is how many bad records a build may skip. Its fields are those of transforms.Allowance.
type Allowance struct {
	Count   int64
	Percent float64
}

func (a Allowance) String() string {
	if a.Percent > 0 {
		return strconv.FormatFloat(a.Percent, 'f', -1, 64) + "%"
	}
	return strconv.FormatInt(a.Count, 10)
}

// Most returns the count past which a build has surely failed, or -1 if that shows only at its end.
func (a Allowance) Most() int64 {
	if a.Percent > 0 {
		return -1
	}
	return a.Count
}

// IsSpent reports whether so many bad records fail a build, however many good ones follow.
func (a Allowance) IsSpent(rejected int64) bool { return a.Most() >= 0 && rejected > a.Most() }

// Allows reports whether so many bad records may be skipped, beside so many good ones.
func (a Allowance) Allows(rejected, kept int64) bool {
	if a.Percent == 0 {
		return a.Count < 0 || rejected <= a.Count
	}
	// In decimal, so that 0.1% of 1,000 is one record and not a hair less.
	percent, _ := new(big.Rat).SetString(strings.TrimSuffix(a.String(), "%"))
	return rejected == 0 || big.NewRat(100*rejected, rejected+kept).Cmp(percent) <= 0
}

// Exceeded words the failure, after the messages of some bad records.
func (a Allowance) Exceeded(examples []string, rejected, kept int64) error {
	advice := "to skip bad records and list them in " + filenames.Rejected + ", set --max_bad_records"
	if a.Percent > 0 {
		advice = display.Number(rejected) + " of " + display.Count(rejected+kept, "record") + " are bad, more than --max_bad_records=" + a.String()
	} else if a.Count > 0 {
		advice = "there are more bad records than --max_bad_records=" + a.String()
	}
	return &sources.DataError{Message: strings.Join(append(examples, advice), "\n")}
}
