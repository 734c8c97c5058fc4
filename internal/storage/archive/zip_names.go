package archive

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// zipName returns a member's name as UTF-8. The stated encoding, which may be empty, is for a name that the archive
// does not mark as UTF-8. MayBeUTF8 says that the name was read as CP437, but is valid as UTF-8 too.
func zipName(file *zip.File, stated string) (name string, mayBeUTF8 bool, err error) {
	const utf8Flag = 1 << 11
	if file.Flags&utf8Flag != 0 {
		return file.Name, false, nil
	}
	if name, found := unicodePath(file); found {
		return name, false, nil
	}
	if isASCII(file.Name) {
		return file.Name, false, nil
	}
	// UTF-16 can only be meant for the members' text: names need an encoding that holds ASCII.
	if stated == "" || decodeName("/", stated) != "/" {
		name, err = charmap.CodePage437.NewDecoder().String(file.Name)
		return name, utf8.ValidString(file.Name), err
	}
	name = decodeName(file.Name, stated)
	if !utf8.ValidString(name) {
		return "", false, fmt.Errorf("the name of the member %s is not in %s, as input.encoding says",
			display.Quote(file.Name), display.Escape(stated))
	}
	return name, false, nil
}

func isASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf })
}

func decodeName(name, encoding string) string {
	decoded, _ := io.ReadAll(textenc.Of(nil, encoding).NewReader(strings.NewReader(name))) // a string cannot fail
	return string(decoded)
}

// unicodePath returns the name in Info-ZIP's extra field. Its CRC shows whether a tool has renamed the member since.
//
//	tag 0x7075 (2) | size of the rest (2) | version 1 (1) | CRC-32 of the plain name (4) | name in UTF-8
func unicodePath(file *zip.File) (name string, found bool) {
	const tag, nameAt = 0x7075, 5
	field := extraField(file.Extra, tag)
	if len(field) <= nameAt || field[0] != 1 {
		return "", false
	}
	isCurrent := binary.LittleEndian.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(file.Name))
	return string(field[nameAt:]), isCurrent && utf8.Valid(field[nameAt:])
}

// extraField returns the content of the field with a tag, or nil.
func extraField(extra []byte, tag uint16) []byte {
	const headerSize = 4
	for len(extra) >= headerSize {
		end := headerSize + int(binary.LittleEndian.Uint16(extra[2:]))
		if end > len(extra) {
			return nil
		}
		if binary.LittleEndian.Uint16(extra) == tag {
			return extra[headerSize:end]
		}
		extra = extra[end:]
	}
	return nil
}
