package tfds_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/sinks/tfds"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestFeaturesAreReadBackAsTheyWereDescribed(t *testing.T) {
	p := buildtest.With(t, `features:
  a: int32
  b: {dtype: float32, shape: [2]}
  c: {type: class_label, names: [x, y]}
  g: {sequence_rank: 1, features: {s: string}}`, `{"a": 1, "b": [1, 2], "c": "y", "g": [{"s": "t"}]}`)
	p.Build()
	spec, err := tfds.ReadSpec(p.Ctx, p.Out)
	if err != nil || spec == nil {
		t.Fatal(spec, err)
	}
	var got []string
	for _, leaf := range spec.Leaves() {
		got = append(got, fmt.Sprintf("%s %s %d %s", leaf.Key, leaf.DType, leaf.Shape, leaf.Feature.Names))
	}
	if want := []string{"a int32 [] []", "b float32 [2] []", "c int64 [] [x y]", "g/s string [-1] []"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if warnings := tfds.Warnings(spec); warnings != nil {
		t.Error(warnings)
	}
}
