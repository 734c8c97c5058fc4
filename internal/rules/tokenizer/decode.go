package tokenizer

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

const spaceMark = "▁"

// byteCharacters has the printable character that a byte-level vocabulary writes for each byte.
var byteCharacters, characterBytes = func() (characters [256]rune, inverse [324]byte) {
	next := rune(256)
	for b := range rune(256) {
		characters[b] = b
		if b <= ' ' || b >= 0x7f && b <= 0xa0 || b == 0xad {
			characters[b], next = next, next+1
		}
		inverse[characters[b]] = byte(b)
	}
	return characters, inverse
}()

func byteToken(b int) []byte { return fmt.Appendf(nil, "<0x%02X>", b) }

// Decode returns the text of some ids for a person to read, special tokens included. What normalizing removed does not come back.
func (t *Tokenizer) Decode(ids []int64) (text []byte) {
	for _, id := range ids {
		var token []byte
		added := slices.IndexFunc(t.added, func(token addedToken) bool { return int64(token.ID) == id })
		if added >= 0 {
			token = []byte(t.added[added].Content)
		} else if id >= 0 && id < int64(len(t.numbers)) && t.numbers[id] >= 0 {
			token = t.tokens.At(int(t.numbers[id]))
		}
		rest, isInside := bytes.CutPrefix(token, []byte(t.subwordPrefix))
		switch b, err := strconv.ParseUint(string(bytes.Trim(token, "<>")), 0, 8); {
		case t.subwordPrefix != "" && !isInside:
			text = append(append(text, " "[:min(len(text), 1)]...), token...)
		case t.isByteLevel && added < 0:
			for _, character := range string(token) {
				text = append(text, characterBytes[min(int(character), len(characterBytes)-1)])
			}
		case err == nil && bytes.Equal(token, byteToken(int(b))):
			text = append(text, byte(b))
		case len(text) == 0:
			text = append(text, bytes.ReplaceAll(bytes.TrimPrefix(rest, []byte(spaceMark)), []byte(spaceMark), []byte(" "))...)
		default:
			text = append(text, bytes.ReplaceAll(rest, []byte(spaceMark), []byte(" "))...)
		}
	}
	return text
}
