package tokenizer

import (
	"bytes"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"
)

// separators cut the raw text of a tokenizer that drops white space and normalizes each word by itself, as BERT's and T5's do.
// Its cache can then hold the words as the text has them, so that only a new one is normalized.
type separators struct {
	// codeA marks the bytes between words. CodeB marks punctuation, if the tokenizer takes that apart from what is around it.
	codes byteCodes
	// normalized has what each printable ASCII character turns into, if that is one byte, and else 0.
	normalized [256]byte
}

func (t *Tokenizer) findSeparators(isolatesPunctuation bool) {
	t.separators = new(separators)
	normalized := func(text ...byte) []byte {
		text, _ = normalize(t.normalizers, text, nil, new([2][]byte)) // a failure gives nothing
		return text
	}
	for _, c := range []byte(" \t\n\r") {
		if text := normalized('a', c, 'a'); len(bytes.FieldsFunc(text, isSpace)) == 2 && len(text) == 3 {
			t.separators.codes[c] = codeA
		}
	}
	for c := byte('!'); c <= '~'; c++ {
		if text := normalized(c); len(text) == 1 {
			t.separators.normalized[c] = text[0]
		}
		if isolatesPunctuation && is(rune(c), punctuation) {
			t.separators.codes[c] = codeB
		}
	}
}

// wouldCut reports whether a normalized text may lie in more than one word.
func (s *separators) wouldCut(text []byte) bool {
	return bytes.ContainsFunc(text, isSpace) || slices.ContainsFunc(text, func(c byte) bool { return s.codes[c] != 0 })
}

// appendNormalized is a shortcut for a word of ASCII, and reports false for another.
func (s *separators) appendNormalized(dst, word []byte) (_ []byte, ok bool) {
	dst = append(dst, word...)
	for i, c := range dst {
		if dst[i] = s.normalized[c]; dst[i] == 0 {
			return dst, false
		}
	}
	return dst, true
}

// split makes a word of each run of punctuation, and of each run of other bytes that are no separators.
func (s *separators) split(w *words) error {
	text := w.text
	for start := 0; start < len(text); {
		if start+blockBytes <= len(text) {
			if next := s.splitBlock(w, start); next > start {
				start = next
				continue
			}
		}
		code, end := s.codes[text[start]], start+1
		for end < len(text) && s.codes[text[end]] == code {
			end++
		}
		if code != codeA {
			w.add(s.widened(text, start), end)
		}
		start = end
	}
	return nil
}

// splitBlock adds the words that end in a block, and returns where the last does.
func (s *separators) splitBlock(w *words, offset int) (end int) {
	text := w.text
	between, signs, _, _ := s.codes.masks((*[blockBytes]byte)(text[offset:]))
	others := ^(between | signs)
	starts, ends := firsts(signs)|firsts(others), signs<<1&^signs|others<<1&^others
	spans := w.room(bits.OnesCount64(ends))
	for i := range spans {
		end = offset + bits.TrailingZeros64(ends)
		spans[i] = span{int32(s.widened(text, offset+bits.TrailingZeros64(starts))), int32(end)}
		starts, ends = starts&(starts-1), ends&(ends-1)
	}
	return end
}

// widened moves a word's start back to the separator before it, if the two may be normalized as one.
func (s *separators) widened(text []byte, start int) int {
	if text[start] >= 0xcc && s.extendsSeparator(text, start) {
		return start - 1
	}
	return start
}

// extendsSeparator reports whether a word's first character may form one grapheme with a space before it.
func (s *separators) extendsSeparator(text []byte, start int) bool {
	if start == 0 || s.codes[text[start-1]] != codeA {
		return false
	}
	r, _ := utf8.DecodeRune(text[start:])
	if r == 0xe33 || r == 0xeb3 || r == 0xff9e || r == 0xff9f {
		return true
	}
	return !is(r, letter|punctuation) && unicode.In(r, unicode.M, unicode.Cf, unicode.Sk)
}

// findWordStarts lets a model that takes whole texts take them a word at a time, where none of its tokens reaches across.
func (t *Tokenizer) findWordStarts() {
	if t.find([]byte(spaceMark)) < 0 {
		return
	}
	// The last bytes of the characters tell about most without a look at the map.
	findMarks, joinsWord, mayJoin := literal(spaceMark), map[rune]bool{}, new([256]bool)
	for number := range t.tokens.Len() {
		token := t.tokens.At(number)
		_ = findMarks(token, func(start, _ int) { // only a pattern can fail
			if before, size := utf8.DecodeLastRune(token[:start]); size > 0 {
				joinsWord[before], mayJoin[token[start-1]] = true, true
			}
		})
	}
	t.splitters = append(t.splitters, func(w *words) error {
		from := 0
		err := findMarks(w.text, func(start, _ int) {
			if start > 0 && mayJoin[w.text[start-1]] {
				if before, _ := utf8.DecodeLastRune(w.text[:start]); joinsWord[before] {
					return
				}
			}
			w.add(from, start)
			from = start
		})
		w.add(from, len(w.text))
		return err
	})
}

// findCachedStage returns the first stage that is skipped for a word that the cache has.
func (t *Tokenizer) findCachedStage() int {
	switch {
	case t.separators != nil:
		return normalizingStage
	case t.byteLevelStage > 0:
		return t.byteLevelStage
	case len(t.splitters) > 0:
		return len(t.splitters)
	}
	return noStage
}
