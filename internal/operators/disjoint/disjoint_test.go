package disjoint_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestOnlyValuesInTwoSplitsAreCounted(t *testing.T) {
	p := buildtest.New(t, `input: {splits: {train: train.jsonl, test: test.jsonl}}
features: {user: {dtype: string, optional: true}}
expect: {disjoint: user}`)
	p.Options.Tuning = buildtest.Tiny
	p.Write("train.jsonl", `{"user": "ann"}`, `{"user": "ann"}`, `{"user": "bob"}`, `{"user": "bob"}`, `{}`)
	p.Write("test.jsonl", `{"user": "cy"}`, `{"user": "bob"}`, `{}`)
	p.Fails("1 value in more than one split", "bob")
	p.Write("test.jsonl", `{"user": "cy"}`, `{}`)
	p.Build()
}
