package dedup_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

// appendTwice skips bad records in both appends.
func appendTwice(t *testing.T, spec string, first, second []string) *buildtest.Project {
	p := buildtest.With(t, spec, first...)
	p.SkipBad()
	p.Options.Append = true
	p.Build()
	p.Write("in/b.jsonl", second...)
	p.Build()
	return p
}

const exploding = `features: {k: int64, z: {dtype: int64, sequence_rank: 1}}
steps: [dedup: {by: k}, explode: {of: z}, features: {z: uint8}]`

func TestAKeyIsKeptOnlyIfAPieceIsStored(t *testing.T) {
	p := appendTwice(t, exploding,
		[]string{`{"k": 1, "z": [300, 301]}`, `{"k": 2, "z": [300, 1]}`, `{"k": 3, "z": [2]}`},
		[]string{`{"k": 1, "z": [3]}`, `{"k": 2, "z": [4]}`, `{"k": 3, "z": [5]}`})
	p.Want("train", `{"k":2,"z":1}`, `{"k":3,"z":2}`, `{"k":1,"z":3}`)
}

func TestACopyWithAGoodPieceWinsOverOneWithout(t *testing.T) {
	p := buildtest.With(t, exploding, `{"k": 1, "z": [300]}`, `{"k": 1, "z": [300, 2]}`)
	p.SkipBad()
	p.Build()
	p.Want("train", `{"k":1,"z":2}`)
}

func TestTheRowsOfARejectedGroupCanComeAgain(t *testing.T) {
	const features = "features: {u: int64, k: int64, z: int64}\n"
	for name, steps := range map[string]string{
		"by the group":     `group: {by: u, max_length: 1, truncate: error}, explode: {of: rows}, features: {w: {dtype: uint8, value: rows.z}}`,
		"by a later step":  `group: {by: u}, features: {w: {dtype: uint8, value: "rows[0].z"}}`,
		"within an append": `group: {by: u, within: append}, features: {w: {dtype: uint8, value: "rows[0].z"}}`,
		"in all windows":   `group: {by: u, window: {size: 1}}, features: {w: {dtype: uint8, value: "rows[0].z"}}`,
		"after two groups": `group: {by: [u, k]}, group: {by: u, into: all}, features: {w: {dtype: uint8, value: "all[0].rows[0].z"}}, drop: all,
			features: {rows: {dtype: int64, value: u}}`,
	} {
		t.Run(name, func(t *testing.T) {
			p := appendTwice(t, features+"steps: [dedup: {by: k}, "+steps+", drop: rows]",
				[]string{`{"u": 1, "k": 1, "z": 300}`, `{"u": 1, "k": 2, "z": 300}`, `{"u": 2, "k": 3, "z": 7}`},
				[]string{`{"u": 1, "k": 2, "z": 8}`, `{"u": 3, "k": 3, "z": 9}`})
			p.Want("train", `{"u":2,"w":7}`, `{"u":1,"w":8}`)
		})
	}
}

func TestOnlyTheRowsOfARejectedSessionCanComeAgain(t *testing.T) {
	p := appendTwice(t, `features: {u: int64, k: int64, z: int64}
steps: [dedup: {by: k}, group: {by: u, order_by: k, max_gap: 1, within: append}, features: {w: {dtype: uint8, value: "rows[0].z"}}, drop: rows]`,
		[]string{`{"u": 1, "k": 1, "z": 300}`, `{"u": 1, "k": 5, "z": 7}`},
		[]string{`{"u": 1, "k": 1, "z": 8}`, `{"u": 1, "k": 5, "z": 9}`})
	p.Want("train", `{"u":1,"w":7}`, `{"u":1,"w":8}`)
}

func TestAPackedRowThatMayHaveDisplacedACopyIsNotSkipped(t *testing.T) {
	p := buildtest.With(t, `features: {k: int64, z: {dtype: int64, sequence_rank: 1}}
steps: [dedup: {by: k}, drop: k, pack: {length: 1}, features: {w: {dtype: uint8, value: "z[0]"}}]`, `{"k": 1, "z": [300, 1]}`)
	p.SkipBad()
	p.Fork().Build()
	p.Write("in/b.jsonl", `{"k": 1, "z": [2]}`)
	p.Fails("a packed row", "cannot be skipped")
}

func TestOnlyTheRowsOfARejectedWindowCanComeAgain(t *testing.T) {
	first := []string{`{"k": 1, "z": 300}`, `{"k": 2, "z": 1}`, `{"k": 3, "z": 2}`, `{"k": 4, "z": 3}`}
	second := []string{`{"k": 1, "z": 4}`, `{"k": 2, "z": 5}`, `{"k": 3, "z": 6}`, `{"k": 5, "z": 7}`}
	for window, want := range map[string][]string{
		"{size: 2}":            {`{"w":23}`, `{"w":45}`},
		"{size: 2, stride: 1}": {`{"w":12}`, `{"w":23}`, `{"w":47}`},
	} {
		p := appendTwice(t, `features: {u: {dtype: int64, default: 0}, k: int64, z: int64}
steps: [dedup: {by: k}, group: {by: u, window: `+window+`, within: append},
  features: {w: {dtype: uint8, value: "10 * rows[0].z + rows[1].z"}}, drop: [u, rows]]`, first, second)
		p.Want("train", want...)
	}
}

func TestABadRecordThatLosesInALaterDedupKeepsNoKeyOfAnEarlierOne(t *testing.T) {
	const spec = `features: {k: {dtype: string, store: false}, t: {dtype: int64, store: false}, n: int64}
steps: [{dedup: {by: k}}, {dedup: {by: t}}, {features: {z: {dtype: uint8, value: n}}}]`
	p := appendTwice(t, spec, []string{`{"k":"a","t":2,"n":300}`, `{"k":"b","t":2,"n":1}`}, []string{`{"k":"a","t":5,"n":2}`})
	p.Want("train", `{"n":1,"z":1}`, `{"n":2,"z":2}`)
}
