package learn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestAScaleByKeyFallsBackOnThatOfAll(t *testing.T) {
	p := buildtest.New(t, `input: {splits: {train: train.csv, test: test.csv}}
features:
  shop: {dtype: string, optional: true, store: false}
  z: {dtype: float32, from: x, fill: mean, scale: {method: z_score, by: shop}}
  m: {dtype: float32, from: x, fill: mean, scale: {method: min_max, by: shop}}`)
	// All have the mean 4, the deviation 2, and the range from 0 to 8.
	p.Write("train.csv", "shop,x", "a,0", "a,4", "b,4", "b,8", "same,4", "same,4", ",4", "once,4")
	p.Write("test.csv", "shop,x", "a,1", "b,1", "same,1", "new,1", ",1", "a,")
	p.Build()
	ofAll := `{"z":-1.5,"m":0.125}`
	p.Want("test", `{"z":-0.5,"m":0.25}`, `{"z":-2.5,"m":-0.75}`, ofAll, ofAll, ofAll, `{"z":0.0,"m":0.5}`)
}

func TestManyKeysOfEachKind(t *testing.T) {
	var lines, want []string
	for _, side := range []int{-1, 1} {
		for key := range 150 {
			lines = append(lines, fmt.Sprintf(`{"k": %d, "x": [%d]}`, key, key*key+side*(key+1)))
			want = append(want, fmt.Sprintf(`{"x":[%d.0]}`, side))
		}
	}
	for _, key := range []string{"dtype: int32", "type: class_label, learn: true", "type: class_label, num_classes: 150"} {
		p := buildtest.With(t, "features: {k: {"+key+`, store: false}, x: {dtype: int64, sequence_rank: 1}}
steps: [features: {x: {dtype: float32, sequence_rank: 1, scale: {method: z_score, by: k}}}]`, lines...)
		tiny := p.Fork()
		tiny.Options.Tuning = buildtest.Tiny
		p.Build()
		p.Want("train", want...)
		tiny.Build()
		tiny.WantFiles(p.Files())
	}
}

func TestWhatCannotBeAKey(t *testing.T) {
	for key, want := range map[string]string{"shoq": `did you mean "shop"`, "x": "must be text", "list": "one value", "band": "a later features step"} {
		buildtest.With(t, `features:
  shop: string
  list: {dtype: int64, sequence_rank: 1}
  band: {buckets: {quantiles: 2}}
  x: {dtype: float32, scale: {method: z_score, by: `+key+`}}`).Fails("scale.by", want)
	}
}

const bothKinds = `features:
  k: {type: class_label, learn: true, store: false}
  z: {dtype: float32, from: x, scale: {method: min_max, by: k}}
  n: {buckets: {quantiles: 2}}`

var (
	learnedFrom = []string{`{"k": "a", "x": 0, "n": 9007199254740993}`, `{"k": "a", "x": 2, "n": 9007199254740995}`, `{"k": "b", "x": 8, "n": 1}`}
	laterOnes   = []string{`{"k": "a", "x": 4, "n": 9007199254740992}`, `{"k": "b", "x": 4, "n": 9007199254740993}`}
	laterStored = []string{`{"z":2.0,"n":0}`, `{"z":0.5,"n":1}`}
)

func TestAppendsAndOtherDatasetsReuseKeysAndBounds(t *testing.T) {
	p := buildtest.With(t, bothKinds, learnedFrom...)
	p.Options.Append = true
	p.Build()
	p.Write("in/b.jsonl", laterOnes...)
	p.Build()
	p.Want("train", append([]string{`{"z":0.0,"n":1}`, `{"z":1.0,"n":1}`, `{"z":1.0,"n":0}`}, laterStored...)...)

	other := buildtest.With(t, bothKinds, laterOnes...)
	other.Options.Learned = p.Out
	other.Build()
	other.Want("train", laterStored...)
	for old, change := range map[string][3]string{
		"quantiles: 2": {"quantiles: 3", "quantiles of n", "2 quantiles there, and 3 here"},
		", by: k":      {"", "key of the scale of z", `by "k" there, and is by no key here`},
	} {
		p.Spec = strings.Replace(bothKinds, old, change[0], 1)
		p.Fails(change[1])
		changed := other.Fork()
		changed.Spec = p.Spec
		changed.Fails(change[2])
	}
}

func TestDatasetsWithOtherKeysOrBoundsAreNotMerged(t *testing.T) {
	for _, spec := range []string{"x: {buckets: {quantiles: 2}}", "x: {dtype: float32, scale: {method: z_score, by: k}}"} {
		first := buildtest.With(t, "features: {k: string, "+spec+"}", `{"k": "a", "x": 1}`, `{"k": "a", "x": 3}`)
		second := buildtest.With(t, first.Spec, `{"k": "b", "x": 1}`, `{"k": "b", "x": 3}`)
		if strings.Contains(spec, "buckets") {
			second.Write("in/b.jsonl", `{"k": "b", "x": 3}`)
		}
		first.Build()
		second.Build()
		merged := buildtest.New(t, fmt.Sprintf("input: {paths: [%q, %q]}\nfeatures: {x: float32}", first.Out, second.Out))
		merged.Fails("differ in the scale of x")

		second = second.Fork()
		second.Options.Learned = first.Out
		second.Build()
		merged.Spec = fmt.Sprintf("input: {paths: [%q, %q]}\nfeatures: {x: float32}", first.Out, second.Out)
		merged.Build()
	}
}
