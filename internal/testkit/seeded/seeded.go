// Package seeded runs property tests from a fixed seed, so that a failure repeats.
// To explore further, pass -rapid.seed=N and -rapid.checks=N to go test.
package seeded

import (
	"flag"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// CheckTimes is Check for a slow property, which is tried only so often unless -rapid.checks says otherwise.
func CheckTimes(t *testing.T, times int, property func(*rapid.T)) {
	t.Helper()
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		_ = checks.Value.Set(strconv.Itoa(times)) // it takes any number
		defer func() { _ = checks.Value.Set(checks.DefValue) }()
	}
	Check(t, property)
}

// Check is rapid.Check with a fixed seed, unless one was given.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
