package jsonscan

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// After an escape, a loop of its own takes the rest of a long string.
func TestEveryPairOfBytesAfterAnEscape(t *testing.T) {
	var s Scanner
	for pair := range 1 << 16 {
		for _, more := range []string{"", "\x80", "\xbf\x80"} {
			odd := string([]byte{byte(pair >> 8), byte(pair)}) + more
			text := []byte(`"\n` + strings.Repeat("x", pair%35) + odd + `é\t` + strings.Repeat("y", 70) + `"`)
			var want string
			isSound := utf8.Valid(text) && json.Unmarshal(text, &want) == nil
			s.Reset(text)
			got := string(s.string())
			if (s.End() == nil) != isSound || isSound && got != want {
				t.Fatalf("%q gives %q, %v", text, got, s.End())
			}
		}
	}
}
