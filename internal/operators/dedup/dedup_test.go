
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
