package lookup_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestALookupGoesBySeveralColumns(t *testing.T) {
	p := buildtest.New(t, `input: {paths: a.csv, lookups: {t: {paths: t.csv, by: [port, hour, gate], key: [at, h, gate]}}}
features: {hour: int64, gate: string, wind: {dtype: int64, default: -1, from: [t, wind]}}`)
	p.Write("a.csv", "port,hour,gate", "a,1,bc", "ab,1,c", "a,2,bc", ",1,bc")
	p.Write("t.csv", "at,h,gate,wind", "a,01,bc,10", "ab,1,c,20", ",1,bc,30", ",1,bc,40")
	p.Build()
	p.Want("train", `{"hour":1,"gate":"bc","wind":10}`, `{"hour":1,"gate":"c","wind":20}`, `{"hour":2,"gate":"bc","wind":-1}`, `{"hour":1,"gate":"bc","wind":-1}`)
	p.Write("t.csv", "at,h,gate,wind", "a,01,bc,10", "a,1,bc,20")
	p.Fork().Fails(`the key "1", "bc", "a" stands twice`)
	buildtest.With(t, "input: {paths: in, lookups: {t: {paths: t.csv, by: [a, b], key: c}}}\nfeatures: {x: {dtype: int64, from: [t, x]}}").
		Fails("a column in key for each")
}

func TestARuleAgainstNullDropsWhatLacksARequiredFeature(t *testing.T) {
	p := buildtest.New(t, `input: {paths: a.csv, lookups: {t: {paths: t.csv, by: id}}}
keep: {measured: id > 0 && co2 != null, known: name != null}
features: {id: int64, co2: float32, name: {dtype: string, from: [t, name]}}`)
	p.Write("a.csv", "id,co2", "1,5", "2,", "3,7")
	p.Write("t.csv", "id,name", "1,one", "2,two")
	if got := p.Build(); got.Dropped["measured"] != 1 || got.Dropped["known"] != 1 {
		t.Errorf("dropped %v", got.Dropped)
	}
	p.Want("train", `{"id":1,"co2":5.0,"name":"one"}`)
	p.Write("a.csv", "id,co2", "1,5", "2,high")
	p.Fork().Fails("high")
}
