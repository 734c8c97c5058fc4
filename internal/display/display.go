// Package display makes users' text and numbers fit for messages.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ExcerptLimit is the most bytes of a value that a message quotes.
const ExcerptLimit = 256

// Excerpt returns the start of a value, escaped as by [Escape].
func Excerpt[T string | []byte](value T) string {
	if len(value) <= ExcerptLimit {
		return Escape(string(value))
	}
	end := ExcerptLimit
	for end > ExcerptLimit-utf8.UTFMax && !utf8.RuneStart(value[end]) {
		end--
	}
	return Escape(string(value[:end])) + "..."
}

// Quote returns an excerpt between double quotes.
func Quote[T string | []byte](value T) string { return `"` + Excerpt(value) + `"` }

// Escape spells out control characters and invalid bytes, so that text cannot steer a terminal.
func Escape(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}
