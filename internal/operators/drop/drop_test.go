package drop_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

const features = "features: {a: int64, g: {features: {x: int64, y: int64}}, s: {dtype: int64, sequence_rank: 1, max_length: 2, pad: 0}}\n"

const line = `{"a": 1, "g": {"x": 2, "y": 3}, "s": [4]}`

func TestAFeatureGoesWithAllThatBelongsToIt(t *testing.T) {
	for names, want := range map[string]string{
		"[a, g]":   `{"s":[4,0],"s_mask":[1,0]}`,
		"[s]":      `{"a":1,"g":{"x":2,"y":3}}`,
		"[g/x, s]": `{"a":1,"g":{"y":3}}`,
	} {
		p := buildtest.With(t, features+"steps: [drop: "+names+"]", line)
		p.Build()
		p.Want("train", want)
	}
}

func TestOnlyWhatIsThereCanBeDropped(t *testing.T) {
	buildtest.With(t, features+"steps: [drop: [a], drop: [a]]", line).Fails("step 2", `"a"`)
	buildtest.With(t, features+"steps: [drop: [a, g, s]]", line).Fails("stored")
}
