package archive

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"strconv"
)

// Package tar decodes every field of a header, which is most of the cost of listing many small files.
// This file reads the name and size of an ordinary file, and leaves all else to that package.

// A tarBlock is a header.
type tarBlock [tarBlockSize]byte

// longestPlain is the length of a file's header after a block of PAX records and theirs.
const longestPlain = 3 * tarBlockSize

// plainEntry returns the regular file whose headers begin some data, and the length of those. That is 0 for any other entry.
func plainEntry(data []byte) (name string, size int64, length int) {
	header, size := soundBlock(data)
	if header != nil && header.kind() == tar.TypeXHeader && size <= tarBlockSize && len(data) >= longestPlain {
		if !holdsOnlyTimes(data[tarBlockSize:][:size]) || size == 0 {
			return "", 0, 0
		}
		length = 2 * tarBlockSize
		header, size = soundBlock(data[length:])
	}
	if header == nil || header.kind() != tar.TypeReg || !header.hasPlainMode() || !header.hasWholeName() {
		return "", 0, 0
	}
	text, _, _ := bytes.Cut(header[:100], []byte{0})
	return string(text), size, length + tarBlockSize
}

// soundBlock returns the header that begins some data and the size that it states, or nil.
func soundBlock(data []byte) (*tarBlock, int64) {
	if len(data) < tarBlockSize {
		return nil, 0
	}
	header := (*tarBlock)(data)
	size := octal(header[124:136])
	if size < 0 || octal(header[148:156]) != header.sum() {
		return nil, 0
	}
	return header, size
}

func (b *tarBlock) kind() byte { return b[156] }

// hasWholeName reports whether no prefix belongs before the name.
func (b *tarBlock) hasWholeName() bool { return b[345] == 0 && b[357] == 0 }

// hasPlainMode reports whether the mode, which some programs give a type as well, agrees that this is a regular file.
func (b *tarBlock) hasPlainMode() bool {
	const permissions, regular = 0o7777, 0o100000
	return octal(b[100:108])&^(permissions|regular) == 0
}

// sum adds up the bytes, with spaces in place of the stored sum. It takes eight at a time, in four lanes of 16 bits.
func (b *tarBlock) sum() int64 {
	const evenBytes, storedAt = 0x00ff00ff00ff00ff, 148
	var lanes uint64
	for i := 0; i < tarBlockSize; i += 8 {
		word := binary.LittleEndian.Uint64(b[i:])
		lanes += word&evenBytes + word>>8&evenBytes
	}
	sum := int64(lanes&0xffff + lanes>>16&0xffff + lanes>>32&0xffff + lanes>>48)
	for _, c := range b[storedAt : storedAt+8] {
		sum += ' ' - int64(c)
	}
	return sum
}

// octal returns -1 unless a field is digits, and then only spaces and zero bytes.
func octal(field []byte) (n int64) {
	for len(field) > 0 && field[0] >= '0' && field[0] <= '7' {
		n, field = n<<3|int64(field[0]-'0'), field[1:]
	}
	for _, c := range field {
		if c != ' ' && c != 0 {
			return -1
		}
	}
	return n
}

// holdsOnlyTimes reports whether PAX records, each "LENGTH KEY=VALUE\n", leave a file's name and size as they are.
func holdsOnlyTimes(records []byte) bool {
	for len(records) > 0 {
		digits, rest, _ := bytes.Cut(records, []byte(" "))
		length, err := strconv.Atoi(string(digits))
		key, _, _ := bytes.Cut(rest, []byte("="))
		isTime := string(key) == "mtime" || string(key) == "atime" || string(key) == "ctime"
		if err != nil || !isTime || length <= len(digits) || length > len(records) || records[length-1] != '\n' {
			return false
		}
		records = records[length:]
	}
	return true
}
