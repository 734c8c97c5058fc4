package group_test

import (
	"fmt"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestAGapInTimeBeginsANewGroup(t *testing.T) {
	p := buildtest.With(t, `features: {user: string, at: {type: timestamp, unit: ms, store: false}, page: int64}
steps: [group: {by: user, order_by: at, max_gap: 30m, last: ends}, drop: [user]]`,
		`{"user": "a", "at": "2025-01-01T11:00:00.001Z", "page": 3}`,
		`{"user": "a", "at": "2025-01-01T10:00:00Z", "page": 1}`,
		`{"user": "a", "at": "2025-01-01T10:30:00Z", "page": 2}`)
	p.Build()
	p.Want("train", `{"rows":[{"page":1,"ends":false},{"page":2,"ends":true}]}`, `{"rows":[{"page":3,"ends":true}]}`)
}

func TestRowsAreOrderedByTheirValuesAndThenByTheInput(t *testing.T) {
	for dtype, values := range map[string][3]string{
		"int64":   {"-9223372036854775808", "-1", "9223372036854775807"},
		"uint64":  {"0", "9223372036854775807", "18446744073709551615"},
		"float32": {"-2.5", "-0.5", "0.25"},
		"string":  {`"B"`, `"a long common start"`, `"a long common start, and more"`},
	} {
		var lines []string
		for n, value := range []string{values[2], values[1], values[0], values[1]} {
			lines = append(lines, fmt.Sprintf(`{"k": 0, "o": %s, "n": %d}`, value, n))
		}
		p := buildtest.With(t, "features: {k: int64, o: {dtype: "+dtype+", store: false}, n: int64}\nsteps: [group: {by: k, order_by: o}]", lines...)
		p.Build()
		p.Want("train", `{"k":0,"rows":[{"n":2},{"n":1},{"n":3},{"n":0}]}`)
	}
}

func TestOnceMustHoldInAllTheRows(t *testing.T) {
	p := buildtest.With(t, "features: {k: string, age: int64, n: int64}\nsteps: [group: {by: k, once: [age], max_length: 1}]",
		`{"k": "ann", "age": 30, "n": 1}`, `{"k": "bob", "age": 40, "n": 2}`, `{"k": "ann", "age": 30, "n": 3}`, `{"k": "bob", "age": 41, "n": 4}`)
	p.Fails("bob", `"age"`)
	p.SkipBad()
	if counts := p.Build().Group; counts.RowsRejected != 2 || counts.RowsCut != 1 {
		t.Errorf("got %+v", counts)
	}
	p.Want("train", `{"k":"ann","age":30,"rows":[{"n":1}]}`)
}
