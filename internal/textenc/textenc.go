// Package textenc tells how a text file is encoded, once, from its start, and reads it as UTF-8.
package textenc

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// The encodings, by their names in a spec.
const (
	UTF8        = "utf-8"
	UTF16LE     = "utf-16le"
	UTF16BE     = "utf-16be"
	Windows1252 = "windows-1252"
)

// These are only ever detected.
const (
	// LikelyWindows1252 is a guess, which anything that reads as UTF-8 further on disproves.
	LikelyWindows1252 = "likely windows-1252"
	utf32LE           = "utf-32le"
	utf32BE           = "utf-32be"
)

// Names lists the encodings that a spec can state.
var Names = []string{UTF8, UTF16LE, UTF16BE, Windows1252}

// Advice ends a message about a byte that is not UTF-8.
const Advice = "if the file is in another encoding, set input.encoding"

const utf8Mark = "\xef\xbb\xbf"

// marks has UTF-32's before UTF-16's, which it begins with.
var marks = []struct{ encoding, mark string }{
	{UTF8, utf8Mark}, {utf32LE, "\xff\xfe\x00\x00"}, {utf32BE, "\x00\x00\xfe\xff"}, {UTF16LE, "\xff\xfe"}, {UTF16BE, "\xfe\xff"},
}

// TrimMark takes a byte-order mark off a line. Files that were joined each bring theirs.
func TrimMark(line []byte) []byte { return bytes.TrimPrefix(line, []byte(utf8Mark)) }

// Detect returns the encoding of a file that begins with head, and the length of its byte-order
// mark. Whole says that head is all of it. A mark outranks stated, and stated outranks a guess.
func Detect(head []byte, whole bool, stated string) (encoding string, markLength int) {
	for _, m := range marks {
		if bytes.HasPrefix(head, []byte(m.mark)) {
			return m.encoding, len(m.mark)
		}
	}
	switch {
	case stated != "":
		return stated, 0
	case len(head) >= 4 && head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return UTF16LE, 0
	case len(head) >= 4 && head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return UTF16BE, 0
	case looksLikeWindows1252(head, whole):
		return LikelyWindows1252, 0
	}
	return UTF8, 0
}

// looksLikeWindows1252 wants bytes above ASCII, none of which looks like whole or damaged UTF-8.
func looksLikeWindows1252(head []byte, whole bool) bool {
	// So many accented letters in a row are another alphabet's, in a code page of its own.
	const foreignWord = 5
	found, letters := false, 0
	for i, c := range head {
		if letters++; c < 0xc0 {
			letters = 0
		}
		if c < utf8.RuneSelf {
			continue
		}
		if !utf8.FullRune(head[i:]) && (!whole || len(head)-i > 1) {
			break
		}
		_, size := utf8.DecodeRune(head[i:])
		continued := c >= 0xe0 && i+1 < len(head) && head[i+1] >= 0x80 && head[i+1] <= 0x83 || c == 0xf0
		// 0xc3 leads UTF-8's accented letters; in Windows-1252 it stands only in Portuguese capitals.
		orphanLead := c == 0xc3 && (i+1 == len(head) || head[i+1] < 'A' || head[i+1] > 'Z')
		if size > 1 || letters == foreignWord || continued || orphanLead || c >= 0xfe || charmap.Windows1252.DecodeByte(c) == utf8.RuneError {
			return false
		}
		found = true
	}
	return found
}
