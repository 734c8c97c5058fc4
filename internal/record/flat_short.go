package record

import (
	"encoding/binary"
	"strings"

	"github.com/recordmill/recordmill/internal/simd"
	"github.com/recordmill/recordmill/internal/values"
)

// shortForm returns the form for a slot's short values, a few digits or a word, which most cells are.
// It takes no size at all where the slot has none.
func (s *slot) shortForm(table *values.Table) simd.Form {
	l, keyEnd := s.entry.column, 4+len(s.entry.name)
	if l.class == float || keyEnd > simd.ShortHead {
		return simd.Form{}
	}
	f := simd.Form{KeyEnd: uint32(keyEnd), Cell: uint32(s.source), IsText: l.class == byteString}
	// One string and one packed number have entries of the same form.
	copy(f.Head[:], appendField([]byte{firstField, byte(keyEnd - 2 + simd.TailSize)}, firstField, []byte(s.entry.name)))
	f.Tail = binary.LittleEndian.Uint64([]byte{secondField, 4, s.entry.listTag(), 2, firstField, 0, 0, 0})
	f.Most, f.Sizes = uint32(min(l.most, simd.SmallLimit-1)), 1<<(simd.ShortDigits+1)-2
	if f.IsText {
		f.Sizes = 1<<(simd.ShortText+1) - 2
	}
	for _, null := range table.Nulls {
		if f.IsText || strings.Trim(null, "0123456789") == "" {
			f.Sizes &^= 1 << len(null)
		}
	}
	if s.storesEmptyCell() && !table.IsNull(nil, true) {
		f.EmptySize, f.Sizes = 1, f.Sizes|1
	} else if s.isOptional {
		f.Sizes |= 1
	}
	return f
}

// appendShortCells writes the slots from i on while their cells are short, and returns the first that it left.
func (f *flatRows) appendShortCells(dst []byte, i int, row *values.Row) ([]byte, int) {
	dst, n := simd.AppendEntries(dst, f.forms[i:], row.Text, row.Starts, f.notes[i:])
	return dst, i + n
}

// appendShortTokens is appendShortCells for typed values.
func (f *flatRows) appendShortTokens(dst []byte, i int, row []values.Token) ([]byte, int) {
	out, end := dst[:cap(dst)], len(dst)
	for forms, notes := f.forms, f.notes; i < len(forms) && end+simd.EntryRoom <= len(out) && forms[i].Sizes != 0; i++ {
		form, entry := &forms[i], (*[simd.EntryRoom]byte)(out[end:end+simd.EntryRoom])
		switch t := &row[2*form.Cell+1]; {
		case t.Kind == values.String && form.IsText && len(t.Text) <= simd.ShortText && cap(t.Text) >= simd.ShortText:
			end, notes[i] = end+form.PutText(entry, (*[simd.ShortText]byte)(t.Text[:simd.ShortText]), len(t.Text)), uint32(len(t.Text))+1
		case t.Kind == values.Int && !form.IsText && t.Bits <= uint64(form.Most):
			end, notes[i] = end+form.PutNumber(entry, uint32(t.Bits)), uint32(t.Bits)+1
		case t.Kind == values.Null && f.slots[i].isOptional:
			notes[i] = 0
		default:
			return out[:end], i
		}
	}
	return out[:end], i
}
