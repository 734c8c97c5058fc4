package features_test

import (
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestStepsThatWouldMisreadEarlierFeaturesAreRefused(t *testing.T) {
	const list, padded = "{dtype: float32, sequence_rank: 1}", "{dtype: float32, sequence_rank: 1, max_length: 3, pad: 0}"
	for _, c := range []struct{ features, step, want string }{
		{"q: " + list + ", q_mask: " + list, "q: " + padded, `would overwrite the feature "q_mask"`},
		{"q: " + padded, "q: " + padded, "has been padded"},
		{"q: " + padded, "z: {dtype: float32, sequence_rank: 1, from: q, scale: min_max}", "has been padded"},
		{"t: {type: tokens, tokenizer: tok, chat: true}", "t: {dtype: int32, sequence_rank: 1, max_length: 2}", `"t_loss_mask" describes`},
		{"a: {features: {x: int64}}", "w: {dtype: int64, from: a, default: 5}", `"a" is a group`},
		{"i: {type: image, resize: {height: 4, width: 4, crop: center}}, b: " + list, "b: {type: bbox}", "boxes follow a crop"},
	} {
		text := "name: t\nfeatures: {" + c.features + "}\nsteps: [features: {" + c.step + "}]"
		if _, err := operators.Checked(operators.Loader(nil).Parse([]byte(text))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot %v, want %s", text, err, c.want)
		}
	}
}

func TestNamesFromAnEarlierStepKeepsItsIDs(t *testing.T) {
	p := buildtest.With(t, `features: {c: {type: class_label, names: {1: cat, 2: dog}}, k: int64}
steps: [features: {k: {type: class_label, names_from: c}}]`, `{"c": 2, "k": 1}`)
	p.Build()
	p.Want("train", `{"c":"dog","k":"cat"}`)
}

func TestAGroupCanBecomeJSON(t *testing.T) {
	p := buildtest.With(t, "features: {a: {features: {x: int64}}}\nsteps: [features: {a: {type: json}}]", `{"a": {"x": 1}}`)
	p.Build()
	p.Want("train", `{"a":{"x":1}}`)
}

func TestSpellingNaNDoesNotAllowAnOverflow(t *testing.T) {
	buildtest.With(t, `features: {x: {dtype: float64, encoding: bytes}, y: {dtype: float64, encoding: bytes, value: 'x < 0.0 ? double("NaN") : x * 10.0'}}`,
		`{"x": -1}`, `{"x": 1e308}`).Fails("a.jsonl:2", "no finite number")
}
