package tokenizer

import (
	"bytes"
	"encoding/base64"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/recordmill/recordmill/internal/values"
)

// A normalizer appends a text to an empty buffer as it changes it. It moves each rising offset to where the characters before it end.
type normalizer func(dst, text []byte, offsets []int) ([]byte, error)

func normalize(normalizers []normalizer, text []byte, offsets []int, buffers *[2][]byte) (_ []byte, err error) {
	for i, normalizer := range normalizers {
		size := 0
		if len(text) > smallBytes {
			if size, err = normalizedSize(normalizer, text); err != nil {
				return nil, err
			}
		}
		if text, err = normalizer(slices.Grow(buffers[i%2][:0], size), text, offsets); err != nil {
			return nil, err
		}
		buffers[i%2] = text
	}
	return text, nil
}

// A change is what a normalizer does that cannot fail, and looks only at the nearest characters.
type change func(dst, text []byte) []byte

func (c change) normalize(dst, text []byte, offsets []int) ([]byte, error) {
	dst = c(dst, text)
	c.move(offsets, text, dst)
	return dst, nil
}

// move counts the characters that the text up to each offset turns into. So one that is composed of several goes with the first,
// as in the library. To stay linear it changes only the stretch since the last offset, with a little of what came before.
func (c change) move(offsets []int, text, changed []byte) {
	if len(offsets) == 0 || bytes.Equal(text, changed) {
		return
	}
	const contextBytes = 64
	var buffer []byte
	characters := func(start, end int) int {
		buffer = c(buffer[:0], text[start:end])
		return utf8.RuneCount(buffer)
	}
	from, moved := 0, 0
	for i, offset := range offsets {
		start := max(from-contextBytes, 0)
		for start > 0 && !utf8.RuneStart(text[start]) {
			start--
		}
		for range characters(start, offset) - characters(start, from) {
			moved += firstSize(changed[moved:])
		}
		from, offsets[i] = offset, moved
	}
}

func stripping(left, right bool) normalizer {
	return func(dst, text []byte, offsets []int) ([]byte, error) {
		kept := text
		if left {
			kept = bytes.TrimLeftFunc(kept, isSpace)
		}
		dropped := len(text) - len(kept)
		if right {
			kept = bytes.TrimRightFunc(kept, isSpace)
		}
		for i := range offsets {
			offsets[i] = min(max(offsets[i]-dropped, 0), len(kept))
		}
		return append(dst, kept...), nil
	}
}

// addNormalizer reports whether the part does the same to a word whatever stands beyond the white space around it.
func (t *Tokenizer) addNormalizer(p *part) (isLocal bool, err error) {
	add := func(isUsed bool, c change) {
		if isUsed {
			t.normalizers = append(t.normalizers, c.normalize)
		}
	}
	switch form, isForm := normalForms[p.Type]; {
	case p.Type == "Sequence":
		isLocal = true
		for i := 0; i < len(p.Normalizers) && err == nil; i++ {
			var own bool
			own, err = t.addNormalizer(&p.Normalizers[i])
			isLocal = isLocal && own
		}
		return isLocal, err
	case isForm:
		t.normalizers = append(t.normalizers, inForm(form))
	case p.Type == "Lowercase":
		add(true, appendLowercase)
	case p.Type == "StripAccents":
		add(true, without(mark))
	case p.Type == "BertNormalizer":
		stripsAccents := p.StripAccents != nil && *p.StripAccents || p.StripAccents == nil && p.Lowercase
		add(p.CleanText, mapped(cleanForBERT))
		add(p.HandleChineseChars, appendSpacedIdeographs)
		if stripsAccents {
			t.normalizers = append(t.normalizers, inForm(norm.NFD))
		}
		add(stripsAccents, without(accent))
		add(p.Lowercase, appendLowercase)
	case p.Type == "Nmt":
		add(true, mapped(cleanForNMT))
	case p.Type == "Strip":
		t.normalizers = append(t.normalizers, stripping(p.StripLeft, p.StripRight))
	case p.Type == "Prepend":
		add(true, func(dst, text []byte) []byte {
			return append(append(dst, p.Prepend[:len(p.Prepend)*min(len(text), 1)]...), text...)
		})
		return false, nil
	case p.Type == "Replace":
		find, err := p.Pattern.finder()
		t.normalizers = append(t.normalizers, replacing(find, p.Content))
		return p.Pattern.Regex == " {2,}" && p.Content == " ", err
	case p.Type == "Precompiled":
		data, err := base64.StdEncoding.DecodeString(p.Charsmap)
		if err != nil {
			return false, errCharacterMap
		}
		m, err := newCharacterMap(data)
		t.normalizers = append(t.normalizers, m.normalize)
		return true, err
	default:
		return false, unsupported("normalizer", p.Type)
	}
	return true, nil
}

// mapped leaves out a character that the function turns into -1.
func mapped(to func(rune) rune) change {
	return func(dst, text []byte) []byte {
		for _, r := range values.ViewString(text) {
			r = to(r)
			if r >= 0 {
				dst = utf8.AppendRune(dst, r)
			}
		}
		return dst
	}
}

func without(c class) change {
	return mapped(func(r rune) rune {
		if is(r, c) {
			return -1
		}
		return r
	})
}

func cleanForBERT(r rune) rune {
	if is(r, control) {
		return -1
	} else if isSpace(r) {
		return ' '
	}
	return r
}

func cleanForNMT(r rune) rune {
	switch {
	case r == '\t', r == '\n', r == '\f', r == '\r', r == 0x1680, r >= 0x200b && r <= 0x200f,
		r == 0x2028, r == 0x2029, r == 0x2581, r == 0xfeff, r == 0xfffd:
		return ' '
	case r >= 1 && r < ' ', r == 0x7f, r == 0x8f, r == 0x9f:
		return -1
	}
	return r
}

func appendLowercase(dst, text []byte) []byte {
	for _, r := range values.ViewString(text) {
		switch {
		case r >= 'A' && r <= 'Z':
			r += 'a' - 'A'
		case r == 'İ':
			dst, r = append(dst, 'i'), 0x307
		case r >= utf8.RuneSelf && lowercase[r] != 0:
			r = lowercase[r]
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

var ideographs = [][2]rune{
	{0x4e00, 0x9fff}, {0x3400, 0x4dbf}, {0x20000, 0x2a6df}, {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf}, {0xf900, 0xfaff}, {0x2f800, 0x2fa1f},
}

func appendSpacedIdeographs(dst, text []byte) []byte {
	for _, r := range values.ViewString(text) {
		if r >= 0x3400 && slices.ContainsFunc(ideographs, func(span [2]rune) bool { return r >= span[0] && r <= span[1] }) {
			dst = append(utf8.AppendRune(append(dst, ' '), r), ' ')
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// replacing lets the content stand for the last character of a match, as the library does.
func replacing(find finder, content string) normalizer {
	return func(dst, text []byte, offsets []int) ([]byte, error) {
		from := 0
		copyUpTo := func(start, end int) {
			for ; len(offsets) > 0 && offsets[0] < end; offsets = offsets[1:] {
				offsets[0] = len(dst) + min(offsets[0], start) - from
			}
			dst, from = append(dst, text[from:start]...), end
		}
		if len(text) == 0 {
			return dst, nil
		}
		err := find(text, func(start, end int) {
			copyUpTo(start, end)
			dst = append(dst, content...)
		})
		copyUpTo(len(text), len(text)+1)
		return dst, err
	}
}
