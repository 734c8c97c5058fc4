package explode_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestMasksGoAlongAndOtherFeaturesAreRepeated(t *testing.T) {
	p := buildtest.With(t, `features: {id: int64, s: {dtype: int64, sequence_rank: 1, max_length: 2, pad: 9}}
steps: [explode: {of: s, index: at, count: of}]`, `{"id": 1, "s": [4]}`)
	p.Build()
	p.Want("train", `{"id":1,"s":4,"s_mask":1,"at":0,"of":2}`, `{"id":1,"s":9,"s_mask":0,"at":1,"of":2}`)
}

func TestOnlyTheFirstDimensionIsLost(t *testing.T) {
	p := buildtest.With(t, "features: {s: {dtype: string, sequence_rank: 2}}\nsteps: [explode: {of: s}]", `{"s": [["a", "b"], [], ["c"]]}`)
	p.Build()
	p.Want("train", `{"s":["a","b"]}`, `{"s":[]}`, `{"s":["c"]}`)
}

func TestARecordWithoutPiecesIsCounted(t *testing.T) {
	p := buildtest.With(t, `features: {s: {dtype: int64, sequence_rank: 1, optional: true}}
steps: [explode: {of: s, window: {size: 2, stride: 1}}]`, `{}`, `{"s": []}`, `{"s": [1]}`, `{"s": [1, 2, 3]}`)
	if step := p.Build().Steps[0]; step.Dropped["no pieces"] != 3 || step.Out != 2 {
		t.Errorf("got %+v", step)
	}
	p.Want("train", `{"s":[1,2]}`, `{"s":[2,3]}`)
}

func TestSequencesOfTwoLengthsMakeABadRecord(t *testing.T) {
	buildtest.With(t, `features: {a: {dtype: int64, sequence_rank: 1}, b: {dtype: int64, sequence_rank: 1}}
steps: [explode: {of: [a, b]}]`, `{"a": [1], "b": [2]}`, `{"a": [1], "b": []}`).Fails("a.jsonl:2", `"b"`)
}
