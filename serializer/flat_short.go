package serializer

import (
	"encoding/binary"
	"strings"

	"github.com/recordmill/recordmill/internal/simd"
	"github.com/recordmill/recordmill/internal/values"
)

// A slot is one key of a flat row, and where in the row its value stands.
//
// Most cells are short: a few digits or a word. Their entries are written with moves of a fixed
// size and no calls. What such a move writes past an entry's end is overwritten or cut off.
type slot struct {
	// head is the entry for an empty value up to keyEnd, and tail the three tags and lengths after that.
	head   [shortKey]byte
	tail   uint64
	keyEnd uint8
	isText bool
	// isOptional says that a missing value just leaves the key out.
	isOptional bool
	// emptySize is 1 where an empty cell is a value, and 0 where it is a missing one.
	emptySize uint8
	most      uint32
	// shortSizes has a bit for each size of cell that can be short. It is 0 if no value can be.
	shortSizes     uint64
	source, number int
	column         *column
}

const (
	shortKey    = 32
	shortText   = 32
	shortDigits = 8
	tailSize    = 6
	entryRoom   = 128
)

func (s *slot) allowShort(table *values.Table) {
	l, keyEnd := s.column.leaf, 4+len(s.column.key)
	if l.class == float || keyEnd > shortKey {
		return
	}
	s.isText, s.keyEnd = l.class == byteString, uint8(keyEnd)
	// One string and one packed number have entries of the same form.
	copy(s.head[:], appendField([]byte{firstField, byte(keyEnd - 2 + tailSize)}, firstField, []byte(s.column.key)))
	s.tail = binary.LittleEndian.Uint64([]byte{secondField, 4, s.column.listTag(), 2, firstField, 0, 0, 0})
	if s.most, s.shortSizes = uint32(min(l.most, simd.SmallLimit-1)), 1<<(shortDigits+1)-2; s.isText {
		s.shortSizes = 1<<(shortText+1) - 2
	}
	for _, null := range table.Nulls {
		if s.isText || strings.Trim(null, "0123456789") == "" {
			s.shortSizes &^= 1 << len(null)
		}
	}
	if s.storesEmptyCell() && !table.IsNull(nil, true) {
		s.emptySize, s.shortSizes = 1, s.shortSizes|1
	} else if s.isOptional {
		s.shortSizes |= 1
	}
}

// everyLength is 1 in each length of a slot's tail.
const everyLength = 0x010001000100

// putHead writes all before a value of the given size, and returns where the value goes.
func (s *slot) putHead(entry *[entryRoom]byte, size uint64) uint64 {
	keyEnd := uint64(s.keyEnd % 64)
	*(*[shortKey]byte)(entry[:]) = s.head
	entry[1] = s.head[1] + byte(size)
	binary.LittleEndian.PutUint64(entry[keyEnd:], s.tail+size*everyLength)
	return keyEnd + tailSize
}

// appendShortCells writes the slots from i on while their cells are short, and returns the first that it left.
func (f *flatRows) appendShortCells(dst []byte, i int, row *values.Row) ([]byte, int) {
	out, end, text, starts := dst[:cap(dst)], len(dst), row.Text[:cap(row.Text)], row.Starts
	for slots, short := f.slots, f.short; i < len(slots) && end+entryRoom <= len(out); i++ {
		s := &slots[i]
		from := int(starts[s.source])
		size := uint64(starts[s.source+1]) - uint64(from) - 1
		if size > shortText || s.shortSizes>>size&1 == 0 || from+shortText > len(text) {
			break
		}
		cell, entry := (*[shortText]byte)(text[from:from+shortText]), (*[entryRoom]byte)(out[end:end+entryRoom])
		// Gaps come at random, so a mask and not a branch leaves them out.
		present, value := -(size+uint64(s.emptySize))>>32, size
		if s.isText {
			at := s.putHead(entry, size)
			*(*[shortText]byte)(entry[at:]) = *cell
			size += at
		} else {
			var ok bool
			if value, ok = simd.LoadDigits(cell[:]).Exactly(uint(size)); !ok || value > uint64(s.most) {
				break
			}
			size = s.putSmall(entry, uint32(value))
		}
		end, short[s.number] = end+int(size&present), uint32((value+1)&present)
	}
	return out[:end], i
}

// appendShortTokens is appendShortCells for typed values.
func (f *flatRows) appendShortTokens(dst []byte, i int, row []values.Token) ([]byte, int) {
	out, end := dst[:cap(dst)], len(dst)
	for slots, short := f.slots, f.short; i < len(slots) && end+entryRoom <= len(out) && slots[i].shortSizes != 0; i++ {
		s, entry := &slots[i], (*[entryRoom]byte)(out[end:end+entryRoom])
		switch t := &row[2*s.source+1]; {
		case t.Kind == values.String && s.isText && len(t.Text) <= shortText && cap(t.Text) >= shortText:
			at := s.putHead(entry, uint64(len(t.Text)))
			*(*[shortText]byte)(entry[at:]) = [shortText]byte(t.Text[:shortText])
			end, short[s.number] = end+int(at)+len(t.Text), uint32(len(t.Text))+1
		case t.Kind == values.Int && !s.isText && t.Bits <= uint64(s.most):
			end, short[s.number] = end+int(s.putSmall(entry, uint32(t.Bits))), uint32(t.Bits)+1
		case t.Kind == values.Null && s.isOptional:
			short[s.number] = 0
		default:
			return out[:end], i
		}
	}
	return out[:end], i
}

// putSmall writes a number's entry, and returns its size.
func (s *slot) putSmall(entry *[entryRoom]byte, v uint32) uint64 {
	word, size := simd.SmallVarint(v)
	at := s.putHead(entry, uint64(size))
	binary.LittleEndian.PutUint32(entry[at:], word)
	return at + uint64(size)
}
