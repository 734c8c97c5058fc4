package words

import (
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// appendFolded appends a text's words in one case and one normal form, with at least one 0 between two.
func appendFolded(dst, text []byte) []byte {
	for len(text) > 0 {
		dst, text = simd.AppendFolded(dst, text)
		// The spaces between the words of another script are not worth going back to that loop.
		const longRun = 3
		for run := 0; len(text) > 0 && run < longRun; {
			if c := text[0]; c < utf8.RuneSelf {
				dst, text = append(dst, simd.FoldedASCII[c]), text[1:]
				run++
				continue
			}
			r, size := utf8.DecodeRune(text)
			dst, text = formOf(r).append(dst), text[size:]
			run = 0
		}
	}
	return dst
}

// A form is what a character is folded to.
type form struct {
	text string
	// isMark says that it belongs to the character before it, even if that is a word by itself.
	isMark bool
}

func (f *form) append(dst []byte) []byte {
	if end := len(dst) - 1; f.isMark && end >= 0 && dst[end] == 0 {
		return append(append(dst[:end], f.text...), 0)
	}
	return append(dst, f.text...)
}

// A page has the forms of some neighbouring characters. It is made when a text first needs it.
type page [128]form

var pages [(unicode.MaxRune + 1) / len(page{})]atomic.Pointer[page]

func formOf(r rune) *form {
	const size = rune(len(page{}))
	own := pages[r/size].Load()
	if own == nil {
		own = new(page)
		for i := range size {
			own[i] = newForm(r/size*size + i)
		}
		pages[r/size].Store(own)
	}
	return &own[r%size]
}

const zeroWidthSpace = '\u200b'

func newForm(r rune) form {
	switch {
	case r == zeroWidthSpace:
		return form{text: "\x00"}
	case r == 'İ' || r == 'ı': // Turkish has them for the other case of i and I
		return form{text: "i"}
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return form{}
	case !isOfWord(r) && !unicode.Is(unicode.So, r), r == '™':
		return form{text: "\x00"}
	}
	var folded []byte
	parts := norm.NFKD.String(cases.Fold().String(norm.NFKD.String(string(r))))
	for _, part := range parts {
		switch {
		case !isOfWord(part):
			folded = append(folded, 0)
		case IsOwnWord(part):
			folded = append(utf8.AppendRune(append(folded, 0), part), 0)
		default:
			folded = (&form{string(part), unicode.IsMark(part)}).append(folded)
		}
	}
	first, _ := utf8.DecodeRuneInString(parts)
	return form{text: string(folded), isMark: unicode.IsMark(first) && folded[len(folded)-1] != 0}
}

func isOfWord(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.N) }

// IsOwnWord reports whether a character is a letter of a script that is written without spaces.
func IsOwnWord(r rune) bool {
	const first, prolongedSound = '\u0e00', 'ー'
	if r < first || unicode.IsMark(r) || unicode.IsDigit(r) {
		return false
	}
	return r == prolongedSound || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
