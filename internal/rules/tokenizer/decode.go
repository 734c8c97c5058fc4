package tokenizer

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"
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

// appendWritten appends a text as a byte-level vocabulary writes it.
func appendWritten(dst, text []byte) []byte {
	for _, c := range text {
		dst = utf8.AppendRune(dst, byteCharacters[c])
	}
	return dst
}

func byteToken(b int) []byte { return fmt.Appendf(nil, "<0x%02X>", b) }

// Decode returns the text of some ids for a person to read, special tokens included. What normalizing removed does not come back.
func (t *Tokenizer) Decode(ids []int64) (text []byte) {
	for _, id := range ids {
		token, added := t.text(int(id)), t.addedByID[int(id)]
		if added != nil {
			token = []byte(added.Content)
		}
		rest, isInside := bytes.CutPrefix(token, []byte(t.subwordPrefix))
		switch b, err := strconv.ParseUint(string(bytes.Trim(token, "<>")), 0, 8); {
		case t.subwordPrefix != "" && !isInside:
			text = append(append(text, " "[:min(len(text), 1)]...), token...)
		case t.isByteLevel && added == nil:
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
