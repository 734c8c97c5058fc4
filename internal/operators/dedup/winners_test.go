package dedup_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestAPublishedCopyWinsAndThenAHeldOutOne(t *testing.T) {
	p := buildtest.New(t, "input: {splits: {train: train, validation: validation}}\nfeatures: {k: int64, n: int64}\nsteps: [dedup: {by: k}]")
	p.Options.Append = true
	p.Write("train/1.csv", "k,n", "1,1", "2,2", "2,3")
	p.Write("validation/1.csv", "k,n", "1,4")
	p.Build()
	p.Write("validation/2.csv", "k,n", "2,5", "3,6")
	if step := p.Build().Steps[0]; step.In != 2 || step.Out != 1 {
		t.Errorf("got %+v", step)
	}
	p.Want("train", `{"k":2,"n":2}`)
	p.Want("validation", `{"k":1,"n":4}`, `{"k":3,"n":6}`)
}

func TestKeysDifferWhereverTheirPartsEnd(t *testing.T) {
	p := buildtest.With(t, "features: {a: string, b: {dtype: string, sequence_rank: 1}}\nsteps: [dedup: {by: [a, b]}]",
		`{"a": "x", "b": ["yz"]}`, `{"a": "xy", "b": ["z"]}`, `{"a": "x", "b": ["y", "z"]}`, `{"a": "x", "b": ["yz"]}`)
	p.Build()
	p.Want("train", `{"a":"x","b":["yz"]}`, `{"a":"xy","b":["z"]}`, `{"a":"x","b":["y","z"]}`)
}

func TestACopyWithAnUnknownClassDisplacesNoOther(t *testing.T) {
	p := buildtest.With(t, "features: {k: int64, c: {type: class_label, learn: {min_count: 2}}}\ndedup: {by: k}",
		`{"k": 1, "c": "rare"}`, `{"k": 1, "c": "usual"}`, `{"k": 2, "c": "usual"}`, `{"k": 3, "c": "usual"}`)
	p.SkipBad()
	p.Build()
	p.Want("train", `{"k":1,"c":"usual"}`, `{"k":2,"c":"usual"}`, `{"k":3,"c":"usual"}`)
}

func TestACopyWithABadPieceDisplacesNoOther(t *testing.T) {
	p := buildtest.With(t, `features: {k: int64, z: {dtype: int64, sequence_rank: 1}}
steps: [dedup: {by: k}, explode: {of: z}, features: {z: uint8}]`, `{"k": 1, "z": [300]}`, `{"k": 1, "z": [2]}`)
	p.SkipBad()
	p.Build()
	p.Want("train", `{"k":1,"z":2}`)
}

func TestAGroupThatHasDisplacedACopyIsNotSkipped(t *testing.T) {
	p := buildtest.With(t, `features: {u: int64, k: int64, z: int64}
steps: [dedup: {by: k}, group: {by: u}, features: {w: {dtype: uint8, value: "rows[0].z"}}]`,
		`{"u": 1, "k": 0, "z": 300}`, `{"u": 1, "k": 1, "z": 0}`, `{"u": 2, "k": 1, "z": 2}`)
	p.SkipBad()
	p.Fails(`the group {"u":1}`, "cannot be skipped")
}
