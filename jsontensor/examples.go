package jsontensor

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/internal/values/serving"
	"github.com/recordmill/recordmill/tfexample"
)

// An ExampleRequest asks a model to classify or regress.
type ExampleRequest struct {
	// Signature is the signature_name, or "" for the model's default.
	Signature string
	// Context holds the features that all examples share, or is nil. They are not merged into Examples.
	Context  *tfexample.Example
	Examples []*tfexample.Example
}

// ParseExampleRequest reads a classify or regress request.
//
// A feature is a scalar or a flat list, and its spelling sets its kind. Integers and
// booleans are int64. Other numbers, and integers too long for 64 bits, are floats.
// Strings and base64 are bytes, and [] has no kind. Mixed kinds, null, and an integer
// that only uint64 holds are errors. Of equal keys in an example the last counts.
func ParseExampleRequest(body []byte) (*ExampleRequest, error) {
	top, err := scanRequest(body)
	if err == nil {
		err = top.CheckExamples()
	}
	if err != nil {
		return nil, err
	}
	r := &ExampleRequest{Signature: top.Signature}
	if top.Context != nil {
		if r.Context, err = readExample("context", top.Context); err != nil {
			return nil, err
		}
	}
	for i, object := range serving.Elements(top.Examples) {
		example, err := readExample(serving.IndexPath("examples", i), object)
		if err != nil {
			return nil, err
		}
		r.Examples = append(r.Examples, example)
	}
	return r, nil
}

func readExample(path string, object []byte) (*tfexample.Example, error) {
	example := new(tfexample.Example)
	var s jsonscan.Scanner
	for key, value := range serving.Members(object) {
		s.Reset(value)
		if err := readFeature(tfexample.Ensure(example, string(key)), &s); err != nil {
			return nil, keyError(path, key, err)
		}
	}
	return example, nil
}

func readFeature(f *tfexample.Feature, s *jsonscan.Scanner) error {
	f.Reset()
	if s.Peek() != '[' {
		return addValue(f, s)
	}
	s.Next(new(values.Token))
	for i := 0; s.Element(i); i++ {
		if err := addValue(f, s); err != nil {
			return err
		}
	}
	return nil
}

func addValue(f *tfexample.Feature, s *jsonscan.Scanner) error {
	mark, before := s.Mark(), tfexample.KindOf(f)
	switch v := nextScalar(s); v.Kind {
	case values.Bool:
		tfexample.AppendFeature(f, int64(v.Bits))
	case values.String:
		tfexample.AppendFeature(f, v.Text)
	case values.Number:
		if !addNumber(f, v) {
			return serving.Want("an integer that fits int64", v.Text)
		}
	default:
		return serving.Want("a number, a boolean, a string or valid base64", s.Source(mark))
	}
	if before != tfexample.NoKind && before != tfexample.KindOf(f) {
		return serving.Want(before.String()+" values throughout the list", s.Source(mark))
	}
	return nil
}

func addNumber(f *tfexample.Feature, v scalar) bool {
	if v.isInteger() {
		if n, err := strconv.ParseInt(values.ViewString(v.Text), 10, 64); err == nil {
			tfexample.AppendFeature(f, n)
			return true
		}
		if _, err := strconv.ParseUint(values.ViewString(v.Text), 10, 64); err == nil {
			return false
		}
	}
	number, ok := readFloat[float32](v)
	tfexample.AppendFeature(f, number)
	return ok
}

// AppendExampleRequest appends a classify or regress request, which needs at least
// one example. Every feature is written as a list, so an empty one loses its kind.
func AppendExampleRequest(dst []byte, r *ExampleRequest) ([]byte, error) {
	if err := r.check(); err != nil {
		return dst, err
	}
	out, err := openRequest(dst, r.Signature)
	if err != nil {
		return dst, err
	}
	if r.Context != nil {
		out = append(appendExample(appendKey(out, "context"), r.Context), ',')
	}
	return append(appendList(appendKey(out, "examples"), r.Examples, appendExample), '}'), nil
}

func (r *ExampleRequest) check() error {
	if len(r.Examples) == 0 {
		return errors.New("there are no examples")
	}
	for i, example := range r.Examples {
		if key, found := invalidKey(example); found {
			return keyError(serving.IndexPath("examples", i), key, errName)
		}
	}
	if key, found := invalidKey(r.Context); found {
		return keyError("context", key, errName)
	}
	return nil
}

func invalidKey(example *tfexample.Example) (key string, found bool) {
	for key := range example.GetFeatures().GetFeature() {
		if !utf8.ValidString(key) {
			return key, true
		}
	}
	return "", false
}

func appendExample(dst []byte, example *tfexample.Example) []byte {
	features := example.GetFeatures().GetFeature()
	keys := slices.Sorted(maps.Keys(features))
	return appendItems(dst, "{}", len(keys), func(dst []byte, i int) []byte {
		return appendFeature(appendKey(dst, keys[i]), features[keys[i]])
	})
}

func appendFeature(dst []byte, f *tfexample.Feature) []byte {
	switch tfexample.KindOf(f) {
	case tfexample.BytesKind:
		return appendList(dst, f.GetBytesList().GetValue(), values.AppendTextOrBytes)
	case tfexample.FloatKind:
		return appendList(dst, f.GetFloatList().GetValue(), appendFloat)
	}
	return appendList(dst, f.GetInt64List().GetValue(), appendSigned)
}
