package jsontensor

import (
	"regexp"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// rawCodec is for the strings of a response, where TensorFlow Serving writes any bytes between the quotes.
var rawCodec = &typedCodec[string]{write: appendRaw}

func appendRaw(dst []byte, data string) []byte {
	dst = append(dst, '"')
	for len(data) > 0 {
		valid := 0
		for valid < len(data) {
			r, size := utf8.DecodeRuneInString(data[valid:])
			if r == utf8.RuneError && size == 1 {
				break
			}
			valid += size
		}
		quoted := values.AppendString(nil, values.View(data[:valid]))
		end := min(valid+1, len(data))
		dst, data = append(append(dst, quoted[1:len(quoted)-1]...), data[valid:end]...), data[end:]
	}
	return append(dst, '"')
}

var stringPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withRawStringsAsBase64 makes valid JSON of a response that appendRaw has written to.
func withRawStringsAsBase64(body []byte) []byte {
	if utf8.Valid(body) {
		return body
	}
	s := jsonscan.Scanner{TakesAnyBytes: true}
	return stringPattern.ReplaceAllFunc(body, func(quoted []byte) []byte {
		var text values.Token
		s.Reset(quoted)
		s.Next(&text)
		if utf8.Valid(quoted) || s.Err() != nil {
			return quoted
		}
		return values.AppendBase64(nil, text.Text)
	})
}
