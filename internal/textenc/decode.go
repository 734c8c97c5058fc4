package textenc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

// NewReader reads r, which is past any byte-order mark, as UTF-8. What cannot be
// decoded becomes the byte 0xff, so that the record that holds it is refused.
func NewReader(r io.Reader, encoding string) io.Reader {
	switch encoding {
	case UTF16LE:
		return transform.NewReader(r, decoder{next: func(src []byte) (rune, int) { return nextUTF16(src, 1) }})
	case UTF16BE:
		return transform.NewReader(r, decoder{next: func(src []byte) (rune, int) { return nextUTF16(src, 0) }})
	case Windows1252:
		return transform.NewReader(r, decoder{next: nextWindows1252})
	case LikelyWindows1252:
		return transform.NewReader(r, decoder{next: nextUnlessUTF8, lookAhead: utf8.UTFMax})
	case utf32LE:
		return transform.NewReader(r, decoder{next: func(src []byte) (rune, int) { return nextUTF32(src, binary.LittleEndian) }})
	case utf32BE:
		return transform.NewReader(r, decoder{next: func(src []byte) (rune, int) { return nextUTF32(src, binary.BigEndian) }})
	}
	return r
}

// Decode returns a whole file as UTF-8.
func Decode(data []byte) ([]byte, error) {
	encoding, mark := Detect(data, true, "")
	return io.ReadAll(NewReader(bytes.NewReader(data[mark:]), encoding))
}

// decoder stands in for x/text's decoders, which put U+FFFD for damage and so would change values silently.
type decoder struct {
	transform.NopResetter
	// next returns -1 for damage, and size 0 where src ends too soon.
	next func(src []byte) (r rune, size int)
	// lookAhead is how many bytes next must see, unless the text ends sooner.
	lookAhead int
}

func (d decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		r, size := d.next(src[read:])
		switch {
		case size == 0 && atEOF:
			return written, read, errors.New("the text ends in the middle of a character")
		case size == 0, len(src)-read < d.lookAhead && !atEOF:
			return written, read, transform.ErrShortSrc
		case written+utf8.UTFMax > len(dst):
			return written, read, transform.ErrShortDst
		case r < 0:
			dst[written] = 0xff
			written++
		default:
			written += utf8.EncodeRune(dst[written:], r)
		}
		read += size
	}
	return written, read, nil
}

func nextWindows1252(src []byte) (rune, int) {
	if r := charmap.Windows1252.DecodeByte(src[0]); r != utf8.RuneError {
		return r, 1
	}
	return -1, 1
}

func nextUnlessUTF8(src []byte) (rune, int) {
	if _, size := utf8.DecodeRune(src); size > 1 {
		return -1, size
	}
	return nextWindows1252(src)
}

func nextUTF32(src []byte, order binary.ByteOrder) (rune, int) {
	if len(src) < 4 {
		return 0, 0
	}
	if r := rune(order.Uint32(src)); utf8.ValidRune(r) {
		return r, 4
	}
	return -1, 4
}

// nextUTF16 takes the index of a unit's high byte: 0 for big-endian, 1 for little-endian.
func nextUTF16(src []byte, high int) (rune, int) {
	unit := func(i int) rune { return rune(src[i+high])<<8 | rune(src[i+1-high]) }
	switch {
	case len(src) < 2, len(src) < 4 && unit(0)>>10 == 0xd800>>10:
		return 0, 0
	case !utf16.IsSurrogate(unit(0)):
		return unit(0), 2
	case len(src) >= 4 && utf16.DecodeRune(unit(0), unit(2)) != utf8.RuneError:
		return utf16.DecodeRune(unit(0), unit(2)), 4
	}
	return -1, 2
}
