package record

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestRawJSONIsItsValueOrItsBytes(t *testing.T) {
	s := compileFeatures(t, "{j: {type: json}, n: bytes}")
	got := must(s.Append(nil, map[string]any{"j": json.RawMessage(`{"a": [1]}`), "n": json.RawMessage("[1, 2]")}))
	if want := must(s.AppendJSON(nil, []byte(`{"j": {"a": [1]}, "n": "[1, 2]"}`))); !bytes.Equal(got, want) {
		t.Errorf("got %s", must(must(newDecoder(s.spec)).AppendJSON(nil, got)))
	}
}

func TestEmbeddedStructsAreAsInJSON(t *testing.T) {
	type inner struct {
		Other int `json:"id"`
		Size  int
	}
	type Hidden struct{ Secret int }
	type Base struct{ Size int }
	type record struct {
		ID int `json:"id"`
		inner
		Hidden `json:"-"`
		*Base  `json:"base"`
	}
	s := compileFeatures(t, "{id: int64, Size: int64, Secret: {dtype: int64, optional: true}, base: {features: {Size: int64}}}")
	got := must(s.Append(nil, record{1, inner{9, 2}, Hidden{8}, &Base{3}}))
	if want := must(s.AppendJSON(nil, []byte(`{"id": 1, "Size": 2, "base": {"Size": 3}}`))); !bytes.Equal(got, want) {
		t.Errorf("got %s", must(must(newDecoder(s.spec)).AppendJSON(nil, got)))
	}
}
