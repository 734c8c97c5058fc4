package record

import (
	"testing"

	"github.com/recordmill/recordmill/internal/schema"
)

func parseFeatures(t testing.TB, features string) *schema.Spec {
	t.Helper()
	spec, err := schema.Parse([]byte("name: test\nfeatures: " + features))
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func compileFeatures(t testing.TB, features string) *Converter {
	t.Helper()
	s, err := newConverter(parseFeatures(t, features))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func newConverter(spec *schema.Spec) (*Converter, error) {
	p, err := Compile(spec)
	if err != nil {
		return nil, err
	}
	return p.NewConverter(), nil
}

func newDecoder(spec *schema.Spec) (*Decoder, error) {
	p, err := CompileForReading(spec)
	if err != nil {
		return nil, err
	}
	return p.NewDecoder(), nil
}
