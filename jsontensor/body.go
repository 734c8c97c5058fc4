package jsontensor

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/internal/values/serving"
)

func scanRequest(body []byte) (serving.Request, error) {
	request, err := serving.ScanRequest(body)
	return request, publicError(err)
}

// scanResponse returns the value of each key, unless the response reports a failure.
func scanResponse(body []byte, keys ...string) ([][]byte, error) {
	found, err := serving.Scan(withRawStringsAsBase64(body), append([]string{"error"}, keys...)...)
	if err != nil {
		return nil, publicError(err)
	}
	if found[0] == nil {
		return found[1:], nil
	}
	message, ok := serving.Unquote(found[0])
	if !ok {
		return nil, serving.Mismatch("error", "a string", found[0])
	}
	return nil, &ServerError{Message: message}
}

// openRequest starts a request's object, up to where its next key goes.
func openRequest(dst []byte, signature string) ([]byte, error) {
	switch {
	case signature == "":
		return append(dst, '{'), nil
	case !utf8.ValidString(signature):
		return nil, fmt.Errorf("signature_name: %w", errName)
	}
	return append(values.AppendString(appendKey(append(dst, '{'), "signature_name"), []byte(signature)), ','), nil
}

// A SyntaxError says where and why a body is not JSON.
type SyntaxError struct {
	// Offset counts bytes from the start of the body.
	Offset int
	Cause  string
}

func (e *SyntaxError) Error() string {
	return (&jsonscan.SyntaxError{Offset: e.Offset, Cause: e.Cause}).Error()
}

// A ServerError is a response of the form {"error": "..."}. Every function that
// parses a response returns one for such a body.
type ServerError struct {
	Message string
}

func (e *ServerError) Error() string { return display.Escape(e.Message) }

// AppendError appends the response for a failure, or nothing if err is nil.
func AppendError(dst []byte, err error) []byte {
	if err == nil {
		return dst
	}
	message := err.Error()
	if relayed, ok := err.(*ServerError); ok { //nolint:errorlint // A wrapped one keeps its wrapping.
		message = relayed.Message
	}
	return append(values.AppendString(append(dst, `{"error":`...), []byte(message)), '}')
}

// publicError replaces the scanner's error, whose type callers cannot name.
func publicError(err error) error {
	if syntax, ok := errors.AsType[*jsonscan.SyntaxError](err); ok {
		return &SyntaxError{Offset: syntax.Offset, Cause: syntax.Cause}
	}
	return err
}

func keyError[K string | []byte](path string, key K, err error) error {
	return fmt.Errorf("%s: %w", serving.KeyPath(path, key), err)
}

var errName = errors.New("the name is not UTF-8")
