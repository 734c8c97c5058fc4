package jsontensor

import (
	"math"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/tfexample"
)

func TestSpellingSetsAFeaturesKind(t *testing.T) {
	for value, want := range map[string]*tfexample.Feature{
		`7`:                            tfexample.NewFeature(7),
		`[true, false, -3]`:            tfexample.NewFeature(1, 0, -3),
		`9223372036854775807`:          tfexample.NewFeature[int64](math.MaxInt64),
		`-9223372036854775808`:         tfexample.NewFeature[int64](math.MinInt64),
		`[1.0, 1e2, 1E2, 1e39]`:        tfexample.NewFeature(1, 100, 100, math.Inf(1)),
		`[NaN, -Infinity]`:             tfexample.NewFeature(math.NaN(), math.Inf(-1)),
		`[18446744073709551616, 0.5]`:  tfexample.NewFeature(0x1p64, 0.5),
		`-9223372036854775809`:         tfexample.NewFeature(-0x1p63),
		`{"b64": "/w=="}`:              tfexample.NewFeature("\xff"),
		`["\n", {"b64": "eA=="}, "1"]`: tfexample.NewFeature("\n", "x", "1"),
		`[]`:                           {},
		`[1, 2], "a": [3]`:             tfexample.NewFeature(3),
		`1, "\u0061": []`:              {},
	} {
		r, err := ParseExampleRequest([]byte(`{"examples": [{"a": ` + value + `}]}`))
		if err != nil {
			t.Errorf("%s: %v", value, err)
		} else if got, _ := tfexample.Lookup(r.Examples[0], "a"); !proto.Equal(got, want) || r.Context != nil {
			t.Errorf("%s: got %v, want %v", value, got, want)
		}
	}
}

func TestContextStaysApart(t *testing.T) {
	r, err := ParseExampleRequest([]byte(`{"examples": [{"a": 1}, {}], "context": {"c": "x"}, "signature_name": "s", "context": 1, "inputs": 1}`))
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"signature_name":"s","context":{"c":["x"]},"examples":[{"a":[1]},{}]}`
	if got, err := AppendExampleRequest(nil, r); string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestBadExampleRequests(t *testing.T) {
	for body, want := range map[string]string{
		``:                                             "the body is empty",
		`{"context": {}}`:                              `no "examples"`,
		`{"examples": []}`:                             "examples: want a list that is not empty",
		`{"examples": {"a": 1}}`:                       "examples: want a list",
		`{"examples": [{}, 1]}`:                        "examples[1]: want an object",
		`{"examples": [{"b64": "eA=="}]}`:              "examples[0]: want an object",
		`{"examples": [{}], "context": [{}]}`:          "context: want an object",
		`{"examples": [{}], "signature_name": 1}`:      "signature_name: want a string",
		`{"examples": [{}], "context": {"c": null}}`:   `context["c"]: want a number, a boolean, a string or valid base64, got null`,
		`{"examples": [{}, {"a": [1, 2.5]}]}`:          `examples[1]["a"]: want int64 values throughout the list, got 2.5`,
		`{"examples": [{"a": [2.5, 1]}]}`:              "want float values",
		`{"examples": [{"a": ["x", true]}]}`:           "want bytes values",
		`{"examples": [{"a": [null]}]}`:                "got null",
		`{"examples": [{"a": [[1]]}]}`:                 "got [1]",
		`{"examples": [{"a": {"b": 1}}]}`:              `got {"b": 1}`,
		`{"examples": [{"a": {"b64": "!"}}]}`:          `got {"b64": "!"}`,
		`{"examples": [{"a": 9223372036854775808}]}`:   "want an integer that fits int64",
		`{"examples": [{"a": 18446744073709551615 }]}`: "want an integer that fits int64",
	} {
		_, err := ParseExampleRequest([]byte(body))
		wantError(t, body, err, want)
	}
}

func TestExampleRequestsThatCannotBeWritten(t *testing.T) {
	badKey := new(tfexample.Example)
	tfexample.Set(badKey, "\xff", 1)
	for want, r := range map[string]*ExampleRequest{
		"there are no examples":         {},
		`examples[1]["\xff"]: the name`: {Examples: []*tfexample.Example{nil, badKey}},
		`context["\xff"]: the name`:     {Examples: []*tfexample.Example{nil}, Context: badKey},
		"signature_name: the name":      {Examples: []*tfexample.Example{nil}, Signature: "\xff"},
	} {
		_, err := AppendExampleRequest(nil, r)
		wantError(t, r, err, want)
	}
}

func TestExampleRequestsRoundTrip(t *testing.T) {
	anyExample := rapid.Custom(func(t *rapid.T) *tfexample.Example {
		example := new(tfexample.Example)
		for _, key := range rapid.SliceOfN(anyName, 0, 3).Draw(t, "keys") {
			switch rapid.IntRange(0, 3).Draw(t, "kind") {
			case 0:
				tfexample.Ensure(example, key)
			case 1:
				tfexample.Set(example, key, rapid.SliceOfN(anyString, 1, 3).Draw(t, "values")...)
			case 2:
				tfexample.Set(example, key, rapid.SliceOfN(anyFloat32, 1, 3).Draw(t, "values")...)
			case 3:
				tfexample.Set(example, key, rapid.SliceOfN(rapid.Int64(), 1, 3).Draw(t, "values")...)
			}
		}
		return example
	})
	seeded.Check(t, func(t *rapid.T) {
		want := &ExampleRequest{Context: anyExample.Draw(t, "context"), Examples: []*tfexample.Example{anyExample.Draw(t, "example")}}
		body, err := AppendExampleRequest(nil, want)
		if err != nil {
			t.Fatal(err)
		}
		got, err := ParseExampleRequest(body)
		if clear(body); err != nil || !proto.Equal(got.Context, want.Context) || !proto.Equal(got.Examples[0], want.Examples[0]) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}
