package settings

import (
	"strconv"

	"github.com/recordmill/recordmill/shards"
)

// AppendInput appends what json.Marshal gives, in a fraction of its time. A build may have millions, and encodes each twice.
func AppendInput(dst []byte, input *shards.Input) []byte {
	if input.Source != "" || input.Through != "" || input.Partial || needsEscapes(input.Name) || needsEscapes(input.Split) || needsEscapes(input.Version) {
		return append(dst, asJSON(input)...)
	}
	dst = append(append(dst, `{"name":"`...), input.Name...)
	dst = append(append(dst, `","split":"`...), input.Split...)
	dst = strconv.AppendInt(append(dst, `","size":`...), input.Size, 10)
	dst = append(append(dst, `,"version":"`...), input.Version...)
	return append(dst, `"}`...)
}

func needsEscapes(text string) bool {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			return true
		}
	}
	return false
}
