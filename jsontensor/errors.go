package jsontensor

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/jsonscan"
	"github.com/recordmill/recordmill/internal/serving"
	"github.com/recordmill/recordmill/internal/values"
)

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
