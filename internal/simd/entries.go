package simd

import "encoding/binary"

// The sizes up to which a key and a cell are short. ShortHead includes the four bytes before the key.
const (
	ShortHead   = 32
	ShortText   = 32
	ShortDigits = 8
	// TailSize covers the three tags and lengths between a key and its one value.
	TailSize = 6
	// EntryRoom is what writing a short entry may touch.
	EntryRoom = 128

	// everyLength is 1 in each length of a tail.
	everyLength = 0x010001000100
)

// A Form is the map entry of a key with one short string or small number, all but the value.
// It is filled in with moves of a fixed size. What they write past the entry's end is overwritten or cut off.
type Form struct {
	// Head is the entry for an empty value up to KeyEnd, and Tail the rest.
	Head [ShortHead]byte
	Tail uint64
	// Sizes has a bit for each size of cell that the form takes.
	Sizes  uint64
	KeyEnd uint32
	// Cell is the value's place in a row.
	Cell uint32
	// Most is the largest number taken. It is below SmallLimit.
	Most uint32
	// EmptySize is 1 where an empty cell is a value, and 0 where it leaves the key out.
	EmptySize uint16
	IsText    bool
}

// putHead writes all before a value of the given size, and returns where the value goes.
func (f *Form) putHead(entry *[EntryRoom]byte, size int) int {
	keyEnd := int(f.KeyEnd % 64)
	*(*[ShortHead]byte)(entry[:]) = f.Head
	entry[1] = f.Head[1] + byte(size)
	binary.LittleEndian.PutUint64(entry[keyEnd:], f.Tail+uint64(size)*everyLength)
	return keyEnd + TailSize
}

// PutText writes the entry for the first size bytes of text, and returns its length.
func (f *Form) PutText(entry *[EntryRoom]byte, text *[ShortText]byte, size int) int {
	at, low, high := f.putHead(entry, size), [16]byte(text[:]), [16]byte(text[16:])
	*(*[16]byte)(entry[at:]), *(*[16]byte)(entry[at+16:]) = low, high
	return at + size
}

// PutNumber writes the entry for a number below SmallLimit, and returns its length.
func (f *Form) PutNumber(entry *[EntryRoom]byte, v uint32) int {
	word, size := smallVarint(v)
	at := f.putHead(entry, size)
	binary.LittleEndian.PutUint32(entry[at:], word)
	return at + size
}

// AppendEntries fills in leading forms from the cells of a row, while they fit the forms and dst has
// EntryRoom to spare, and returns how many. Cell i is text from starts[i] up to the byte before the next.
// For each form, notes gets one more than the number or the text's length, or 0 for a key left out.
func AppendEntries(dst []byte, forms []Form, text []byte, starts, notes []uint32) (_ []byte, n int) {
	if !hasAVX2 {
		return appendEntriesGo(dst, forms, text, starts, notes)
	}
	size, n := entriesAVX2(dst[len(dst):cap(dst)], forms, text, starts, notes[:len(forms)])
	return dst[:len(dst)+size], n
}

func appendEntriesGo(dst []byte, forms []Form, text []byte, starts, notes []uint32) (_ []byte, n int) {
	out, end, text := dst[:cap(dst)], len(dst), text[:cap(text)]
	for ; n < len(forms) && end+EntryRoom <= len(out); n++ {
		f := &forms[n]
		from := int(starts[f.Cell])
		size := starts[f.Cell+1] - uint32(from) - 1
		if size > ShortText || f.Sizes>>size&1 == 0 || from+ShortText > len(text) {
			break
		}
		cell, entry := (*[ShortText]byte)(text[from:from+ShortText]), (*[EntryRoom]byte)(out[end:end+EntryRoom])
		value, length := size, 0
		if f.IsText {
			length = f.PutText(entry, cell, int(size))
		} else if v, ok := loadDigits(cell[:]).exactly(uint(size)); ok && v <= uint64(f.Most) {
			value, length = uint32(v), f.PutNumber(entry, uint32(v))
		} else {
			break
		}
		// Gaps come at random, so a mask and not a branch leaves them out.
		present := -(int(size) + int(f.EmptySize)) >> 8
		end, notes[n] = end+length&present, (value+1)&uint32(present)
	}
	return out[:end], n
}
