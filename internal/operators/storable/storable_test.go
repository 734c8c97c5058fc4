package storable_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestOnlyAFloatThatIsStoredMustFit(t *testing.T) {
	const features = "features: {id: int64, x: float32}\n"
	lines := []string{`{"id": 1, "x": 0.5}`, `{"id": 1, "x": -4e38}`}
	buildtest.With(t, features, lines...).Fails("a.jsonl:2", `"x"`)
	buildtest.With(t, features+"steps: [group: {by: id}]", lines...).Fails("a.jsonl:2")
	p := buildtest.With(t, features+"steps: [features: {x: {dtype: bool, value: x < -1e38}}]", lines...)
	p.Build()
	p.Want("train", `{"id":1,"x":false}`, `{"id":1,"x":true}`)
}
