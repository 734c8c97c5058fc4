package lookup_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestTextsOfATableSurviveBeingGroupedAsRowNumbers(t *testing.T) {
	p := buildtest.New(t, `input: {paths: a.csv, lookups: {m: {paths: m.csv, by: k}}}
features:
  u: int64
  k: string
  name: {dtype: string, from: [m, name], default: "?"}
  kind: {dtype: string, from: [m, kind], default: "-"}
keep: {wanted: kind != "junk"}
steps: [dedup: {by: [u, k]}, group: {by: u}, drop: rows/k]`)
	p.Write("m.csv", "k,name,kind", "a,first,x", "b,second,junk", "c,third,y")
	p.Write("a.csv", "u,k", "1,c", "1,b", "1,z", "1,c", "1,a", "1,")
	p.Build()
	p.Want("train", `{"u":1,"rows":[{"name":"third","kind":"y"},{"name":"?","kind":"-"},{"name":"first","kind":"x"},{"name":"?","kind":"-"}]}`)
}
