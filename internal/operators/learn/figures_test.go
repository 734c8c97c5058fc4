package learn_test

import (
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
	"github.com/recordmill/recordmill/shards"
)

func TestFiguresComeFromTrainAlone(t *testing.T) {
	p := buildtest.New(t, `input: {splits: {train: train.csv, test: test.csv}}
features:
  z: {dtype: float32, from: x, fill: mean, scale: z_score}
  c: {type: class_label, learn: true, unknown: other}`)
	p.Write("train.csv", "x,c", "1,b", "5,a")
	p.Write("test.csv", "x,c", "4,only here", ",a")
	p.Build()
	p.Want("test", `{"z":0.5,"c":"other"}`, `{"z":0.0,"c":"a"}`)
}

func TestClassesGoByCountAndThenByBytes(t *testing.T) {
	p := buildtest.With(t, `features:
  all: {type: class_label, sequence_rank: 1, learn: {max_classes: 3}, unknown: "?"}
  next: {type: class_label, names_from: all}`, `{"all": ["b", "z", "a", "z", "B"], "next": "b"}`, `{"all": [], "next": "b"}`)
	p.Build()
	spec, err := shards.ReadSpec(p.Ctx, p.Out)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range spec.Features {
		if !slices.Equal(f.Names, []string{"?", "z", "B", "a"}) {
			t.Errorf("%s has %q", f.Name, f.Names)
		}
	}
}

func TestNumbersThatDifferInTheirLastDigitScaleExactly(t *testing.T) {
	p := buildtest.With(t, `features:
  z: {dtype: float64, from: x, fill: mean, scale: z_score}
  m: {dtype: float64, from: x, fill: mean, scale: min_max}`, `{"x": 1}`, `{"x": 1.0000000000000002}`, `{}`)
	p.Build()
	p.Want("train", `{"z":-1.0,"m":0.0}`, `{"z":1.0,"m":1.0}`, `{"z":0.0,"m":0.5}`)
}

func TestASpreadThatAFloatCannotHoldIsRefused(t *testing.T) {
	buildtest.With(t, "features: {x: {dtype: float64, scale: z_score}}", `{"x": 0}`, `{"x": 5e-324}`).Fails(`"x"`, "multiply them")
}

func TestAWordForMissingIsNoClass(t *testing.T) {
	p := buildtest.New(t, "input: {paths: a.csv, null_values: [NA]}\nfeatures: {id: int64, sex: {type: class_label, learn: true, default: -1}}")
	p.Write("a.csv", "id,sex", "1,F", "2,NA", "3,")
	p.Build()
	p.Want("train", `{"id":1,"sex":"F"}`, `{"id":2,"sex":-1}`, `{"id":3,"sex":-1}`)
}
