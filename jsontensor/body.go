package jsontensor

import (
	"fmt"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/serving"
	"github.com/recordmill/recordmill/internal/values"
)

func scanRequest(body []byte) (serving.Request, error) {
	request, err := serving.ScanRequest(body)
	return request, publicError(err)
}

// scanResponse returns the value of each key, unless the response reports a failure.
func scanResponse(body []byte, keys ...string) ([][]byte, error) {
	found, err := serving.Scan(body, append([]string{"error"}, keys...)...)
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
