package record

import (
	"testing"

	"github.com/recordmill/recordmill/specs"
)

func parseFeatures(t testing.TB, features string) *specs.Spec {
	t.Helper()
	spec, err := specs.Parse([]byte("name: test\nfeatures: " + features))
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

func newConverter(spec *specs.Spec) (*Converter, error) {
	p, err := Compile(spec)
	if err != nil {
		return nil, err
	}
	return p.NewConverter(), nil
}

func newDecoder(spec *specs.Spec) (*Decoder, error) {
	p, err := CompileForReading(spec)
	if err != nil {
		return nil, err
	}
	return p.NewDecoder(), nil
}
