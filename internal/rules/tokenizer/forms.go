package tokenizer

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/recordmill/recordmill/internal/values"
)

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func inForm(form norm.Form) normalizer {
	return func(dst, text []byte, offsets []int) ([]byte, error) {
		dst, err := appendKnownInForm(dst, text, form)
		if err != nil {
			return nil, err
		}
		change(func(dst, part []byte) []byte {
			dst, _ = appendKnownInForm(dst, part, form) // the whole has not failed
			return dst
		}).move(offsets, text, dst)
		return dst, nil
	}
}

// appendKnownInForm passes over the characters that are newer than the library's tables.
func appendKnownInForm(dst, text []byte, form norm.Form) (_ []byte, err error) {
	if form.QuickSpan(text) == len(text) {
		return append(dst, text...), nil
	}
	from := 0
	for i, r := range values.ViewString(text) {
		if r < 0x700 || is(r, normalizable) {
			continue
		}
		if own := norm.NFKD.Properties(text[i:]); own.CCC() != 0 || own.Decomposition() != nil {
			if dst, err = appendInForm(dst, text[from:i], form); err != nil {
				return nil, err
			}
			from = i + own.Size()
			dst = append(dst, text[i:from]...)
		}
	}
	return appendInForm(dst, text[from:], form)
}

// appendInForm takes a text in parts, each of which begins with ASCII, since that joins nothing before it.
func appendInForm(dst, text []byte, form norm.Form) ([]byte, error) {
	const partBytes = 4 << 10
	joiner := []byte(norm.GraphemeJoiner)
	for len(text) > 0 {
		end := min(partBytes, len(text))
		for end < len(text) && text[end] >= utf8.RuneSelf {
			end++
		}
		part := text[:end]
		text = text[end:]
		// Go adds to the standard a joiner after every 30 marks.
		switch result := form.Bytes(part); {
		case bytes.Count(result, joiner) == bytes.Count(part, joiner):
			dst = append(dst, result...)
		case len(part) > mostMarkedBytes:
			return nil, errManyMarks
		default:
			dst = appendWithoutJoiners(dst, part, form)
		}
	}
	return dst, nil
}

// A marked is a character with its combining class, which is 0 for one that marks can follow.
type marked struct {
	character rune
	class     uint8
}

// appendWithoutJoiners follows the standard step by step.
func appendWithoutJoiners(dst, text []byte, form norm.Form) []byte {
	decomposition := norm.NFD
	if form == norm.NFKC || form == norm.NFKD {
		decomposition = norm.NFKD
	}
	characters := decompose(text, decomposition)
	if form != decomposition {
		characters = compose(characters)
	}
	for _, c := range characters {
		dst = utf8.AppendRune(dst, c.character)
	}
	return dst
}

func decompose(text []byte, form norm.Form) (characters []marked) {
	for len(text) > 0 {
		_, size := utf8.DecodeRune(text)
		parts := form.Bytes(text[:size])
		for i, r := range values.ViewString(parts) {
			characters = append(characters, marked{r, norm.NFD.Properties(parts[i:]).CCC()})
		}
		text = text[size:]
	}
	for start, end := 0, 0; start < len(characters); start = end + 1 {
		end = start
		for end < len(characters) && characters[end].class != 0 {
			end++
		}
		slices.SortStableFunc(characters[start:end], func(a, b marked) int { return cmp.Compare(a.class, b.class) })
	}
	return characters
}

func compose(characters []marked) []marked {
	joined, base := characters[:0], -1
	for _, c := range characters {
		if last := len(joined) - 1; base >= 0 && (base == last || joined[last].class < c.class) {
			if pair := []rune(norm.NFC.String(string([]rune{joined[base].character, c.character}))); len(pair) == 1 {
				joined[base].character = pair[0]
				continue
			}
		}
		joined = append(joined, c)
		if c.class == 0 {
			base = len(joined) - 1
		}
	}
	return joined
}
