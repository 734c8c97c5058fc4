package transforms

import (
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/filenames"
)

// An Allowance is how many bad records a build may skip. The zero value allows none. It is a flag.Value.
type Allowance struct {
	// Count is negative for any number. It does not apply where Percent is above 0.
	Count int64
	// Percent is a share of all records read.
	Percent float64
}

// Set reads a count such as "10" or "-1", or a share such as "0.1%".
func (a *Allowance) Set(text string) (err error) {
	*a = Allowance{}
	if number, isShare := strings.CutSuffix(text, "%"); isShare {
		a.Percent, err = strconv.ParseFloat(number, 64)
	} else {
		a.Count, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil || a.Count < -1 || !(a.Percent >= 0 && a.Percent <= 100) {
		return errors.New("want a count, -1 for any number, or a share such as 0.1%")
	}
	return nil
}

// String returns what Set reads.
func (a Allowance) String() string {
	if a.Percent > 0 {
		return strconv.FormatFloat(a.Percent, 'f', -1, 64) + "%"
	}
	return strconv.FormatInt(a.Count, 10)
}

// most returns the count past which a build has surely failed, or -1 if that shows only at its end.
func (a Allowance) most() int64 {
	if a.Percent > 0 {
		return -1
	}
	return a.Count
}

// isSpent reports whether so many bad records fail a build, however many good ones follow.
func (a Allowance) isSpent(rejected int64) bool { return a.most() >= 0 && rejected > a.most() }

func (a Allowance) allows(rejected, kept int64) bool {
	if a.Percent == 0 {
		return a.Count < 0 || rejected <= a.Count
	}
	// In decimal, so that 0.1% of 1,000 is one record and not a hair less.
	percent, _ := new(big.Rat).SetString(strings.TrimSuffix(a.String(), "%"))
	return rejected == 0 || big.NewRat(100*rejected, rejected+kept).Cmp(percent) <= 0
}

// exceeded words the failure, after the messages of some bad records.
func (a Allowance) exceeded(examples []string, rejected, kept int64) error {
	advice := "to skip bad records and list them in " + filenames.Rejected + ", set --max_bad_records"
	if a.Percent > 0 {
		advice = display.Number(rejected) + " of " + display.Count(rejected+kept, "record") + " are bad, more than --max_bad_records=" + a.String()
	} else if a.Count > 0 {
		advice = "there are more bad records than --max_bad_records=" + a.String()
	}
	return badInput(strings.Join(append(examples, advice), "\n"))
}
