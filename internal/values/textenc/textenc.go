// Package textenc tells how a text file is encoded, once, from its start, and reads it as UTF-8.
package textenc

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Advice ends a message about a byte that is not UTF-8.
const Advice = "if the file is in another encoding, set input.encoding"

const utf8Mark = "\xef\xbb\xbf"

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	// marked has UTF-32 before UTF-16, whose mark its own begins with.
	marked = []encoding.Encoding{unicode.UTF8, utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), utf16LE, utf16BE}
)

// An Encoding is how one file is encoded.
type Encoding struct {
	encoding.Encoding
	MarkLength int
	// Guess words what was assumed, if neither a mark nor the spec says it.
	Guess string
}

// IsUTF8 reports whether the file needs no decoding.
func (e Encoding) IsUTF8() bool { return e.Encoding == unicode.UTF8 }

// IsKnown reports whether a spec can state this name.
func IsKnown(name string) bool {
	found, err := htmlindex.Get(name)
	return err == nil && found != encoding.Replacement
}

// TrimMark takes a byte-order mark off a line. Files that were joined each bring theirs.
func TrimMark(line []byte) []byte { return bytes.TrimPrefix(line, []byte(utf8Mark)) }

// Detect returns the encoding of a file that begins with head. Whole says that head is all of it.
// A byte-order mark outranks stated, and stated outranks a guess.
func Detect(head []byte, whole bool, stated string) Encoding {
	for _, e := range marked {
		mark, _ := e.NewEncoder().Bytes([]byte(utf8Mark))
		if bytes.HasPrefix(head, mark) {
			return Encoding{Encoding: e, MarkLength: len(mark)}
		}
	}
	named, err := htmlindex.Get(stated)
	switch {
	case err == nil:
		return Encoding{Encoding: named}
	case len(head) >= 4 && head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return Encoding{Encoding: utf16LE, Guess: "read as UTF-16LE"}
	case len(head) >= 4 && head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return Encoding{Encoding: utf16BE, Guess: "read as UTF-16BE"}
	case looksLikeWindows1252(head, whole):
		return Encoding{Encoding: charmap.Windows1252, Guess: "not UTF-8, so read as Windows-1252"}
	}
	return Encoding{Encoding: unicode.UTF8}
}

// looksLikeWindows1252 wants bytes above ASCII, none of which looks like whole or damaged UTF-8.
func looksLikeWindows1252(head []byte, whole bool) bool {
	// So many accented letters in a row are another alphabet's, in a code page of its own.
	const foreignWord = 5
	found, letters := false, 0
	for i, c := range head {
		letters++
		if c < 0xc0 {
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

// The library decodes damage as U+FFFD, which would change a value silently. Here it
// becomes a byte that is not UTF-8, so that the record that holds it is refused.
var replacement, damage = []byte("\ufffd"), []byte{0xff}

// NewReader reads r, which is past any byte-order mark, as UTF-8.
func (e Encoding) NewReader(r io.Reader) io.Reader {
	if e.IsUTF8() {
		return r
	}
	own, _ := e.NewEncoder().Bytes(replacement) // empty if the encoding has none
	return transform.NewReader(r, decoder{e.NewDecoder(), own, e.Guess != "" && e.Encoding == charmap.Windows1252})
}

// Decode returns a whole file as UTF-8.
func Decode(data []byte) ([]byte, error) {
	found := Detect(data, true, "")
	return io.ReadAll(found.NewReader(bytes.NewReader(data[found.MarkLength:])))
}

type decoder struct {
	transform.Transformer
	// own is U+FFFD in this encoding, which the text may really hold.
	own []byte
	// refusesUTF8 says that the encoding is a guess, which any UTF-8 disproves.
	refusesUTF8 bool
}

// exception finds the first character of src that the library must not decode, and says what it becomes.
func (d decoder) exception(src []byte) (start, size int, becomes []byte) {
	for ; start < len(src) && (d.refusesUTF8 || len(d.own) > 0); start += max(len(d.own), 1) {
		if !d.refusesUTF8 && bytes.HasPrefix(src[start:], d.own) {
			return start, len(d.own), replacement
		} else if _, size := utf8.DecodeRune(src[start:]); d.refusesUTF8 && (size > 1 || !utf8.FullRune(src[start:])) {
			return start, size, damage
		}
	}
	return len(src), 0, nil
}

func (d decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for err == nil && read < len(src) {
		plain, size, becomes := d.exception(src[read:])
		if size == 1 && atEOF {
			plain, size = plain+1, 0 // it only looked like the start of UTF-8
		}
		var n, m int
		n, m, err = d.Transformer.Transform(dst[written:], src[read:read+plain], atEOF || size > 0)
		written, read = written+copy(dst[written:], bytes.ReplaceAll(dst[written:written+n], replacement, damage)), read+m
		switch {
		case err != nil || size == 0:
		case size == 1:
			err = transform.ErrShortSrc
		case written+len(becomes) > len(dst):
			err = transform.ErrShortDst
		default:
			written, read = written+copy(dst[written:], becomes), read+size
		}
	}
	return written, read, err
}
