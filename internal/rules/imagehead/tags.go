package imagehead

import (
	"encoding/binary"
	"errors"
)

// EXIF data is laid out as a TIFF file is: a byte order, the offset of a directory, and in that a count and the entries.
// An entry has a tag (2 bytes), a type (2), a count (4) and its value (4). The offset of the next directory follows.
const (
	entrySize = 12
	longType  = 4

	bitsTag        = 0x102
	compressionTag = 0x103
	photometricTag = 0x106
	fillOrderTag   = 0x10a
	orientationTag = 0x112
)

// A directory is the first of some EXIF data or of a TIFF file. The zero directory is empty.
type directory struct {
	order   binary.ByteOrder
	entries []byte
	hasNext bool
}

func firstDirectory(data []byte) directory {
	if len(data) < 8 {
		return directory{}
	}
	order := binary.ByteOrder(binary.BigEndian)
	if data[0] == 'I' {
		order = binary.LittleEndian
	}
	rest := data[min(int64(order.Uint32(data[4:])), int64(len(data)-2)):]
	end := min(2+entrySize*int(order.Uint16(rest)), len(rest))
	return directory{order: order, entries: rest[2:end], hasNext: end+4 <= len(rest) && order.Uint32(rest[end:]) != 0}
}

// number returns the value of a tag that holds one number, or 0 if there is no such tag.
func (d directory) number(tag uint16) uint32 {
	for entry := d.entries; len(entry) >= entrySize; entry = entry[entrySize:] {
		if d.order.Uint16(entry) != tag {
			continue
		}
		if d.order.Uint16(entry[2:]) == longType {
			return d.order.Uint32(entry[8:])
		}
		return uint32(d.order.Uint16(entry[8:]))
	}
	return 0
}

func (d directory) orientation() int {
	if value := d.number(orientationTag); value <= 8 {
		return int(value)
	}
	return 0
}

// readTIFF notes what Go's decoder would get wrong without an error.
func (h *Head) readTIFF(data []byte) error {
	const group3, group4, whiteIsZero, lowBitFirst = 3, 4, 0, 2
	d := firstDirectory(data)
	compression := d.number(compressionTag)
	isFax := compression == group3 || compression == group4
	h.Orientation = d.orientation()
	h.HasMoreFrames = d.hasNext
	if h.Channels == 1 && d.number(bitsTag) <= 1 {
		h.GrayBits = 1
	}
	h.DecodesInverted = isFax && d.number(photometricTag) != whiteIsZero
	if !isFax && d.number(fillOrderTag) == lowBitFirst {
		return errors.New("the TIFF file has its bits in reverse order, which can be read only with fax compression")
	}
	return nil
}
