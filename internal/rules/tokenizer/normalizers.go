package tokenizer

import (
	"bytes"
	"encoding/base64"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/recordmill/recordmill/internal/values"
)

// A normalizer appends a text as it changes it.
type normalizer func(dst, text []byte) ([]byte, error)

// A change is a normalizer that cannot fail.
type change func(dst, text []byte) []byte

func (c change) normalize(dst, text []byte) ([]byte, error) { return c(dst, text), nil }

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
		add(p.StripLeft, func(dst, text []byte) []byte { return append(dst, bytes.TrimLeftFunc(text, isSpace)...) })
		add(p.StripRight, func(dst, text []byte) []byte { return append(dst, bytes.TrimRightFunc(text, isSpace)...) })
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
		add(true, m.appendByGrapheme)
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
	case r == '\t', r == '\n', r == '\f', r == '\r', r == 0x1680, r >= 0x200b && r <= 0x200f, r == 0x2028, r == 0x2029, r == 0x2581, r == 0xfeff, r == 0xfffd:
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

var ideographs = [][2]rune{{0x4e00, 0x9fff}, {0x3400, 0x4dbf}, {0x20000, 0x2a6df}, {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf}, {0xf900, 0xfaff}, {0x2f800, 0x2fa1f}}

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

func replacing(find finder, content string) normalizer {
	return func(dst, text []byte) ([]byte, error) {
		from := 0
		err := find(text, func(start, end int) { dst, from = append(append(dst, text[from:start]...), content...), end })
		return append(dst, text[from:]...), err
	}
}
