// Package serving knows the outline of TensorFlow Serving's JSON bodies: which keys
// count and how values are told from objects. It knows nothing of dtypes.
package serving

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// A Request is the top level of a request body. Its byte slices are JSON values
// whose syntax has been checked, borrowed from the body, or nil where absent.
type Request struct {
	Signature                            string
	Instances, Inputs, Examples, Context []byte
}

// ScanRequest reads the top level of a request body.
func ScanRequest(body []byte) (r Request, err error) {
	found, err := Scan(body, "signature_name", "instances", "inputs", "examples", "context")
	if err != nil {
		return r, err
	}
	r = Request{Instances: found[1], Inputs: found[2], Examples: found[3], Context: found[4]}
	if signature := found[0]; signature != nil {
		var ok bool
		if r.Signature, ok = Unquote(signature); !ok {
			return r, Mismatch("signature_name", "a string", signature)
		}
	}
	return r, nil
}

// Scan checks the syntax of the object that body starts with, and returns the
// first value of each key, or nil. What follows the object is not read.
func Scan(body []byte, keys ...string) ([][]byte, error) {
	var s jsonscan.Scanner
	s.Reset(body)
	if s.Peek() != '{' {
		if s.Mark() == len(body) {
			return nil, errors.New("the body is empty")
		}
		if value := s.Source(0); s.Err() == nil {
			return nil, Mismatch("the body", "an object", value)
		}
		return nil, s.Err()
	}
	found := make([][]byte, len(keys))
	for key, value := range members(&s, body) {
		for i := range keys {
			if found[i] == nil && string(key) == keys[i] {
				found[i] = value
			}
		}
	}
	return found, s.Err()
}

// CheckExamples returns an error unless the request has the outline of one to classify or regress.
func (r *Request) CheckExamples() error {
	if r.Context != nil && !IsObject(r.Context) {
		return Mismatch("context", "an object", r.Context)
	}
	if r.Examples == nil {
		return errors.New(`the body has no "examples"`)
	}
	if err := CheckFilled("examples", r.Examples); err != nil {
		return err
	}
	for i, example := range Elements(r.Examples) {
		if !IsObject(example) {
			return Mismatch(IndexPath("examples", i), "an object", example)
		}
	}
	return nil
}

// CheckFilled returns an error unless value is a list with something in it.
func CheckFilled(path string, value []byte) error {
	var s jsonscan.Scanner
	var token values.Token
	s.Reset(value)
	s.Next(&token)
	if token.Kind != values.List || !s.Element(0) {
		return Mismatch(path, "a list that is not empty", value)
	}
	return nil
}

// Mismatch is the error for a value that is not what its place calls for.
func Mismatch(path, want string, got []byte) error {
	return fmt.Errorf("%s: %w", path, Want(want, got))
}

// Want is Mismatch for a caller that adds the path later.
func Want(want string, got []byte) error {
	return fmt.Errorf("want %s, got %s", want, display.Excerpt(got))
}

// IndexPath names an element of the list at path.
func IndexPath(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// KeyPath names the member of the object at path.
func KeyPath[K string | []byte](path string, key K) string {
	return path + "[" + display.Quote(key) + "]"
}
