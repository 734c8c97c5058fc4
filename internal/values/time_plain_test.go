package values

import (
	"math/rand/v2"
	"testing"
	"time"
)

// checkPlainTime reports whether PlainTime took the text in seconds.
func checkPlainTime(t *testing.T, text string) (isTaken bool) {
	t.Helper()
	const layout = "%d/%m/%Y %H:%M"
	layouts, _ := GoLayouts(layout)
	for i := range UnitNames {
		unit := Unit(i + 1)
		want := func(got int64, moment time.Time, err error) {
			if count, countErr := Count(moment, unit); err != nil || countErr != nil || got != count {
				t.Fatalf("%q in %s: got %d, want %d, %v, %v", text, unit, got, count, err, countErr)
			}
		}
		if got, ok := PlainTime([]byte(text), unit); ok {
			moment, err := ParseTime(text)
			want(got, moment, err)
			isTaken = true
		}
		if got, ok := NewPlainLayout(layout).Count([]byte(text), unit); ok {
			moment, err := time.Parse(layouts[0], text)
			want(got, moment, err)
			isTaken = true
		}
	}
	return isTaken
}

func FuzzPlainTimesAgreeWithPackageTime(f *testing.F) {
	for _, seed := range []string{
		"2024-02-29", "2023-02-29", "1900-02-29", "2000/02/29 23:59:60", "0000-01-01T00:00:00Z", "2024-04-31", "2024-01-00", "2024-13-01", "2024-01-01T24:00:00",
		"2024-01-01T00:00:00.5+0130", "2024-01-01 00:00:00 UTC", "2024/01/01T00:00:00-07", "9999-12-31T23:59:59.999999999Z", "31/12/1969 23:59", "30/02/2020 00:00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkPlainTime(t, text) })
}

func TestUsualTimesAreReadPlainly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		moment := time.Unix(random.Int64N(2e10)-1e10, random.Int64N(1000)*1e6).In(time.FixedZone("", (random.IntN(96)-48)*900))
		for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339Nano, "02/01/2006 15:04"} {
			if text := moment.Format(layout); !checkPlainTime(t, text) {
				t.Fatalf("%s was declined", text)
			}
		}
	}
}
