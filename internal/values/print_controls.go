package values

import (
	"encoding/binary"
	"unicode/utf8"
)

// movesText reports whether a character is a bidi control or separates lines, by which text can pass for other text.
func movesText(r rune) bool {
	if r < 0x200e || r > 0x2069 {
		return r == 0x61c
	}
	return r <= 0x200f || r >= 0x2028 && r <= 0x202e || r >= 0x2066
}

func appendEscape(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(dst, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}

// beginsControl marks DEL, and the first bytes of the C1 controls and of the characters of movesText.
var beginsControl = [256]bool{0x7f: true, 0xc2: true, 0xd8: true, 0xe2: true}

// AppendPrintedJSON appends JSON text with the escapes of AppendPrintedString. Those characters can stand only in its strings.
func AppendPrintedJSON(dst, text []byte) []byte {
	from := 0
	for i := nextControlStart(text, 0); i < len(text); i = nextControlStart(text, i+1) {
		if r, size := utf8.DecodeRune(text[i:]); r < 0xa0 || movesText(r) {
			dst = appendEscape(append(dst, text[from:i]...), r)
			from = i + size
		}
	}
	return append(dst, text[from:]...)
}

func nextControlStart(text []byte, i int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		if word := binary.LittleEndian.Uint64(text[i:]); (word|(word+ones))&tops == 0 {
			continue // all eight are below DEL
		}
		for j, c := range text[i : i+8] {
			if beginsControl[c] {
				return i + j
			}
		}
	}
	for i < len(text) && !beginsControl[text[i]] {
		i++
	}
	return i
}
