package tokenizer

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// findSeparators is for a tokenizer that drops white space and normalizes each word by itself, as BERT's and T5's do.
// Its cache can hold the words as the text has them, so that only a new one is normalized.
func (t *Tokenizer) findSeparators() {
	t.isSeparator = new([256]bool)
	for _, c := range []byte(" \t\n\r") {
		normalized, _ := normalize(t.normalizers, []byte{'a', c, 'a'}, nil, new([2][]byte)) // a failure gives no separator
		t.isSeparator[c] = len(bytes.FieldsFunc(normalized, isSpace)) == 2 && len(normalized) == 3
	}
}

// separate makes a word of each run between separators.
func (t *Tokenizer) separate(w *words) error {
	isSeparator, text := t.isSeparator, w.text
	for start := 0; start < len(text); start++ {
		if isSeparator[text[start]] {
			continue
		}
		end := start + 1
		for end < len(text) && !isSeparator[text[end]] {
			end++
		}
		if start > 0 && text[start] >= 0xcc && extendsSeparator(text[start:end]) {
			start--
		}
		w.add(start, end)
		start = end
	}
	return nil
}

// extendsSeparator reports whether a word's first character may form one grapheme with a space before it.
func extendsSeparator(word []byte) bool {
	r, _ := utf8.DecodeRune(word)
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
	findMarks, joinsWord := literal(spaceMark), map[rune]bool{}
	for number := range t.tokens.Len() {
		token := t.tokens.At(number)
		_ = findMarks(token, func(start, _ int) { // only a pattern can fail
			if before, size := utf8.DecodeLastRune(token[:start]); size > 0 {
				joinsWord[before] = true
			}
		})
	}
	t.splitters = append(t.splitters, func(w *words) error {
		from := 0
		err := findMarks(w.text, func(start, _ int) {
			if before, _ := utf8.DecodeLastRune(w.text[:start]); !joinsWord[before] {
				w.add(from, start)
				from = start
			}
		})
		w.add(from, len(w.text))
		return err
	})
}

// findCachedStage returns the first stage that is skipped for a word that the cache has.
func (t *Tokenizer) findCachedStage() int {
	switch {
	case t.isSeparator != nil:
		return normalizingStage
	case t.byteLevelStage > 0:
		return t.byteLevelStage
	case len(t.splitters) > 0:
		return len(t.splitters)
	}
	return noStage
}
