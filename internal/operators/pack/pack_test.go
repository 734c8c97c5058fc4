package pack_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

const features = "features: {s: {dtype: int64, sequence_rank: 1}}\n"

func TestConcatCutsWhereARowEnds(t *testing.T) {
	p := buildtest.With(t, features+"steps: [pack: {length: 3}]", `{"s": [1, 2]}`, `{"s": []}`, `{"s": [3, 4, 5]}`)
	if counts := p.Build().Pack; counts.Values != 5 || counts.Filling != 1 {
		t.Errorf("got %+v", counts)
	}
	p.Want("train",
		`{"s":[1,2,3],"s_segment_ids":[1,1,2],"s_positions":[0,1,0]}`,
		`{"s":[4,5,0],"s_segment_ids":[1,1,0],"s_positions":[0,1,0]}`)
}

func TestWholeCutsNoRecord(t *testing.T) {
	p := buildtest.With(t, features+"steps: [pack: {length: 3, method: whole}]", `{"s": [1, 2]}`, `{"s": [1, 2, 3, 4]}`, `{"s": [3, 4]}`)
	p.Fails("a.jsonl:2")
	p.SkipBad()
	p.Build()
	p.WantInAnyOrder("train",
		`{"s":[1,2,0],"s_segment_ids":[1,1,0],"s_positions":[0,1,0]}`,
		`{"s":[3,4,0],"s_segment_ids":[1,1,0],"s_positions":[0,1,0]}`)
}

func TestOnlySequencesCanBePacked(t *testing.T) {
	buildtest.With(t, "features: {id: int64, s: {dtype: int64, sequence_rank: 1}}\nsteps: [pack: {length: 3}]").Fails("step 1", `"id"`)
}
