package features_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestANameThatIsBeingReplacedMeansTheOldFeature(t *testing.T) {
	p := buildtest.With(t, `features: {n: int64}
steps:
  - features: {n: {dtype: int64, value: n * 10}, before: {dtype: int64, value: n}}
  - features: {n: {dtype: string, value: string(n + 1)}}`, `{"n": 2}`)
	p.Build()
	p.Want("train", `{"n":"21","before":2}`)
}

func TestALaterStepSeesAFeatureCutAndScaledButNotNarrowed(t *testing.T) {
	p := buildtest.With(t, `features:
  s: {dtype: int64, sequence_rank: 1, max_length: 2, store: false}
  x: {dtype: float32, scale: min_max, store: false}
  fine: {dtype: float16, store: false}
steps:
  - features: {length: {dtype: int64, value: size(s)}, top: {dtype: bool, value: x == 1.0}, exact: {dtype: bool, value: fine == 0.1}}`,
		`{"s": [1, 2, 3], "x": 50, "fine": 0.1}`, `{"s": [], "x": 1, "fine": 0.5}`)
	p.Build()
	p.Want("train", `{"length":2,"top":true,"exact":true}`, `{"length":0,"top":false,"exact":false}`)
}
