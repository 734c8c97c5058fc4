package tokenizer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// A characterMap is SentencePiece's precompiled normalizer: a double-array trie of texts, each with the offset of its replacement.
type characterMap struct {
	units        []uint32
	replacements []byte
}

var errCharacterMap = errors.New("the precompiled character map is malformed")

func newCharacterMap(data []byte) (*characterMap, error) {
	m := new(characterMap)
	if len(data) == 0 {
		return m, nil
	} else if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return m, errCharacterMap
	}
	size := int(binary.LittleEndian.Uint32(data))
	for i := 4; i+4 <= 4+size; i += 4 {
		m.units = append(m.units, binary.LittleEndian.Uint32(data[i:]))
	}
	m.replacements = data[4+size:]
	return m, nil
}

func (m *characterMap) unit(i uint32) uint32 {
	if int(i) < len(m.units) {
		return m.units[i]
	}
	return 1 << 31
}

// match returns the replacement of the shortest or the longest start of a text that has one, and the size of that start.
func (m *characterMap) match(text []byte, wantsLongest bool) (replacement []byte, size int) {
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	at := offset(m.unit(0))
	for i, c := range text {
		unit := m.unit(at ^ uint32(c))
		if unit&(1<<31|0xff) != uint32(c) || c == 0 {
			break
		}
		at ^= uint32(c) ^ offset(unit)
		if unit&(1<<8) != 0 {
			replacement, _, _ = bytes.Cut(m.replacements[min(int(m.unit(at)&(1<<31-1)), len(m.replacements)):], []byte{0})
			size = i + 1
			if !wantsLongest {
				break
			}
		}
	}
	return replacement, size
}

// loneSize returns that of the first character if it and the next are of the usual ones that join no other, and else 0.
func loneSize(text []byte) int {
	isLone := func(r rune) bool {
		return r >= ' ' && r < 0x300 || r >= 0x370 && r < 0x483 || r >= 0x621 && r <= 0x64a ||
			r >= 0x3041 && r <= 0x3096 || r >= 0x309b && r < 0xa000
	}
	first, size := utf8.DecodeRune(text)
	if next, _ := utf8.DecodeRune(text[size:]); size == len(text) || isLone(first) && isLone(next) {
		return size
	}
	return 0
}

func (m *characterMap) normalize(dst, text []byte, offsets []int) ([]byte, error) {
	dst = m.appendByGrapheme(dst, text)
	inside, _ := slices.BinarySearch(offsets, 1)
	change(m.appendByGrapheme).move(offsets, text, dst)
	// The library forgets that it has dropped a text's first character, and takes the next for it.
	for i := inside; i < len(offsets) && offsets[i] == 0; i++ {
		offsets[i] = firstSize(dst)
	}
	return dst, nil
}

// appendByGrapheme applies the map as the tokenizers library does: to a whole grapheme if that is short, and else to each character.
func (m *characterMap) appendByGrapheme(dst, text []byte) []byte {
	for len(text) > 0 {
		grapheme := text[:1]
		if size := loneSize(text); size > 0 {
			grapheme = text[:size]
		} else if text[0] >= utf8.RuneSelf || text[0] == '\r' || len(text) > 1 && text[1] >= utf8.RuneSelf {
			grapheme, _, _, _ = uniseg.FirstGraphemeCluster(text, -1)
		}
		text = text[len(grapheme):]
		if len(grapheme) < 6 {
			if replacement, size := m.match(grapheme, false); size > 0 {
				dst = append(dst, replacement...)
				continue
			}
		}
		for len(grapheme) > 0 {
			_, width := utf8.DecodeRune(grapheme)
			replacement, size := m.match(grapheme[:width], false)
			if size == 0 {
				replacement = grapheme[:width]
			}
			dst, grapheme = append(dst, replacement...), grapheme[width:]
		}
	}
	return dst
}
