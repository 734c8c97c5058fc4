package padding_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestEachKindIsFilledWithAValueThatItCanHold(t *testing.T) {
	p := buildtest.With(t, `features: {k: int64, n: int64, u: uint8, c: {type: class_label, names: [a]}}
steps: [group: {by: k, max_length: 2, pad: -7}]`, `{"k": 1, "n": 2, "u": 3, "c": "a"}`)
	p.Build()
	p.Want("train", `{"k":1,"rows":[{"n":2,"u":3,"c":"a"},{"n":-7,"u":0,"c":-1}],"rows_mask":[1,0]}`)
}

func TestAValueThatDoesNotFitItsOnlyFeatureIsAnError(t *testing.T) {
	buildtest.With(t, "features: {s: {dtype: uint8, sequence_rank: 1, max_length: 2, pad: -7}}").Fails(`"s"`, "pad")
}
