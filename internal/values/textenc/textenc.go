// Package textenc reads text as UTF-8. A file's encoding is that of its byte-order mark, or else the one that the spec
// states, or else UTF-8.
package textenc

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Advice ends a message about a byte that is not UTF-8.
const Advice = "if the file is in another encoding, set input.encoding"

const utf8Mark = "\xef\xbb\xbf"

// marks has UTF-32 before UTF-16, whose mark its own begins with.
var marks = []struct {
	mark     string
	encoding encoding.Encoding
}{
	{utf8Mark, unicode.UTF8},
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// An Encoding is how one file is encoded.
type Encoding struct {
	encoding.Encoding
	MarkLength int
}

// Of returns the encoding of a file that begins with head. Stated may be empty.
func Of(head []byte, stated string) Encoding {
	for _, m := range marks {
		if bytes.HasPrefix(head, []byte(m.mark)) {
			return Encoding{Encoding: m.encoding, MarkLength: len(m.mark)}
		}
	}
	if named, err := htmlindex.Get(stated); err == nil {
		return Encoding{Encoding: named}
	}
	return Encoding{Encoding: unicode.UTF8}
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

// NewReader reads r, which is past any byte-order mark, as UTF-8.
// What cannot be decoded stays or becomes bytes that are not UTF-8, which the caller must refuse.
func (e Encoding) NewReader(r io.Reader) io.Reader {
	if e.IsUTF8() {
		return r
	}
	return transform.NewReader(r, newStrictDecoder(e.Encoding))
}

// Decode returns a spec, or a file of names, as UTF-8. An error begins with the line.
func Decode(data []byte) ([]byte, error) {
	return decodeWhole(data, "", "save the file as UTF-8 (input.encoding is only for the input)")
}

// DecodeInput is Decode for a small file of the input, to which input.encoding applies.
func DecodeInput(data []byte, stated string) ([]byte, error) {
	return decodeWhole(data, stated, Advice)
}

func decodeWhole(data []byte, stated, advice string) ([]byte, error) {
	found := Of(data, stated)
	text, err := io.ReadAll(found.NewReader(bytes.NewReader(data[found.MarkLength:])))
	if err != nil {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		// UTF-16 without a mark may be valid as UTF-8, but has zero bytes.
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d: the text is not UTF-8; %s", number, advice)
		}
	}
	return text, nil
}

// Invalid returns the error for a part of a file, such as a row, that is not UTF-8 as it is read.
// IsDecoded says that the file has another encoding, by its mark or by the spec.
func Invalid(part string, isDecoded bool) error {
	if isDecoded {
		return fmt.Errorf("the %s is not valid in the file's encoding, which is that of its byte-order mark or else input.encoding", part)
	}
	return fmt.Errorf("the %s is not UTF-8; %s", part, Advice)
}
