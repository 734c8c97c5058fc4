package pack_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

const twoLists = "features: {a: {dtype: int32, sequence_rank: 1}, b: {dtype: int32, sequence_rank: 1}}\n"

func TestEachFeatureHasItsLengthAndItsFilling(t *testing.T) {
	p := buildtest.With(t, twoLists+"pack: {length: {a: 4, b: 2}, method: whole, fill: {b: -100}}",
		`{"a": [1, 1], "b": []}`, `{"a": [2], "b": [2, 2]}`, `{"a": [], "b": [3]}`)
	p.Build()
	p.WantInAnyOrder("train",
		`{"a":[1,1,2,0],"a_segment_ids":[1,1,2,0],"a_positions":[0,1,0,0],"b":[2,2],"b_segment_ids":[2,2],"b_positions":[0,1]}`,
		`{"a":[0,0,0,0],"a_segment_ids":[0,0,0,0],"a_positions":[0,0,0,0],"b":[3,-100],"b_segment_ids":[1,0],"b_positions":[0,0]}`)
}

func TestLengthsAndFillingsAreChecked(t *testing.T) {
	for pack, cause := range map[string]string{
		"length: {a: 4}, method: whole":             `no length for the feature "b"`,
		"length: {a: 4, b: 4, c: 4}, method: whole": `no stored feature "c"`,
		"length: {a: 4, b: 2}":                      "need method: whole",
		"length: {a: 4, b: 1}, method: whole":       "do not fit a row of 1",
		"length: 4, method: whole":                  "give each feature a length",
		"length: 4, fill: {a: 0.5}":                 "fill.a",
	} {
		buildtest.With(t, twoLists+"pack: {"+pack+"}", `{"a": [1], "b": [1, 2]}`).Fails(cause)
	}
}
