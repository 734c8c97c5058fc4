package tokenizer

import (
	"bytes"
	"errors"
	"slices"
	"unicode"
	"unicode/utf8"
)

// An Encoder is one goroutine's means to run a tokenizer.
type Encoder struct {
	*Tokenizer
	specialAsText bool
	cache         cache
	scratch
	// normalizing and splitting hold the text between two normalizers, and after each splitter.
	normalizing [2][]byte
	splitting   []words
	separated   words
	special     int
	// mostIDs is how many the text may give, and end the length that the result then has.
	mostIDs, end int
	err          error
}

// scratch holds the buffers of the models.
type scratch struct {
	symbols []symbol
	queue   []candidate
	paths   []path
	text    []byte
}

// NewEncoder returns one that takes the text of a special token as that token, or else as plain text.
func (t *Tokenizer) NewEncoder(specialAsText bool) *Encoder {
	return &Encoder{Tokenizer: t, specialAsText: specialAsText, splitting: make([]words, len(t.splitters))}
}

var errUnknown = errors.New("the text has a character that the tokenizer has no token for, and it names no unknown token")

// Append appends the ids of valid UTF-8, without Before and After. It also returns how many of them are special tokens.
func (e *Encoder) Append(dst []int64, text []byte) (_ []int64, special int, _ error) {
	e.special, e.err = 0, nil
	e.mostIDs = mostIDs(len(text))
	e.end = len(dst) + e.mostIDs
	if len(text) > smallBytes {
		// A slice that grows step by step leaves several times its size behind.
		dst = slices.Grow(dst, min(len(text), e.mostIDs)+manyWords)
	}
	piece := e.appendPiece
	if e.isSeparator != nil {
		piece = e.appendSeparated
	}
	dst = e.appendBetween(dst, text, &e.raw, true, piece)
	if e.hasFailed(dst) {
		return dst, e.special, e.err
	}
	return dst, e.special, nil
}

// hasFailed reports whether there is no use in going on with the text.
func (e *Encoder) hasFailed(dst []int64) bool {
	if len(dst) > e.end {
		e.failForIDs()
	}
	return e.err != nil
}

func (e *Encoder) failForIDs() {
	if e.err == nil {
		e.err = tooManyIDs(e.mostIDs)
	}
}

// appendBetween appends the added tokens, and has the function append what lies between them.
func (e *Encoder) appendBetween(dst []int64, text []byte, added *addedTokens, isFirst bool, between func([]int64, []byte, bool) []int64) []int64 {
	for from := 0; from < len(text) && !e.hasFailed(dst); {
		token, start, end := added.next(text, from, e.specialAsText)
		if start > from {
			dst = between(dst, text[from:start], isFirst && from == 0)
		}
		from = end
		if token != nil {
			dst = append(dst, int64(token.ID))
		}
		if token != nil && token.Special {
			e.special++
		}
	}
	return dst
}

func (t *Tokenizer) normalize(text []byte, buffers *[2][]byte) (_ []byte, err error) {
	for i, normalize := range t.normalizers {
		size := 0
		if len(text) > smallBytes {
			if size, err = normalizedSize(normalize, text); err != nil {
				return nil, err
			}
		}
		if text, err = normalize(slices.Grow(buffers[i%2][:0], size), text); err != nil {
			return nil, err
		}
		buffers[i%2] = text
	}
	return text, nil
}

func (e *Encoder) appendPiece(dst []int64, text []byte, isFirst bool) []int64 {
	text, err := e.normalize(text, &e.normalizing)
	if err != nil {
		e.err = err
	}
	return e.appendBetween(dst, text, &e.normalized, isFirst, e.appendNormalized)
}

func (e *Encoder) appendNormalized(dst []int64, text []byte, isFirst bool) []int64 {
	return e.split(dst, text, 0, isFirst)
}

// split takes a text through the splitters from the one with the given number on.
func (e *Encoder) split(dst []int64, text []byte, number int, isFirst bool) []int64 {
	if number == len(e.splitters) {
		return e.appendUnsplit(dst, text)
	}
	w := &e.splitting[number]
	for rest := text; len(rest) > 0 && !e.hasFailed(dst); isFirst = false {
		*w = words{text: rest, spans: w.spans[:0], buffer: w.buffer, most: e.mostIDs}
		e.splitters[number](w, isFirst)
		if w.isFull {
			e.failForIDs()
			break
		}
		if w.err != nil {
			e.err = w.err
			break
		}
		rest = w.rest
		if number+1 == len(e.splitters) && e.wordStart == nil && e.isSeparator == nil {
			dst = e.appendWords(dst, w)
			continue
		}
		for _, s := range w.spans {
			if e.hasFailed(dst) {
				break
			}
			dst = e.split(dst, w.text[s.start:s.end], number+1, isFirst && s.start == 0)
		}
	}
	return dst
}

// appendUnsplit cuts a text where no token could reach across, so that its words can be remembered.
func (e *Encoder) appendUnsplit(dst []int64, text []byte) []int64 {
	if e.isSeparator != nil || e.wordStart == nil && len(e.splitters) == 0 {
		return e.appendModel(dst, text)
	}
	for from := 1; e.wordStart != nil && from < len(text); from++ {
		i := bytes.Index(text[from:], e.wordStart)
		if i < 0 {
			break
		}
		from += i
		if before, _ := utf8.DecodeLastRune(text[:from]); !e.joinsWord[before] {
			dst, text, from = e.appendWord(dst, text[:from]), text[from:], 0
			if e.hasFailed(dst) {
				return dst
			}
		}
	}
	return e.appendWord(dst, text)
}

func (e *Encoder) appendModel(dst []int64, word []byte) []int64 {
	if len(word) > mostWordBytes && !takesAnyWord(e.model) {
		e.err = errLongWord
		return dst
	}
	dst, ok := e.model.appendIDs(dst, word, &e.scratch)
	if !ok {
		e.err = errUnknown
	}
	return dst
}

// appendSeparated takes each run between separators as a word, so that normalizing too is done only for a new one.
func (e *Encoder) appendSeparated(dst []int64, text []byte, _ bool) []int64 {
	isSeparator, w := e.isSeparator, &e.separated
	w.text, w.spans = text, w.spans[:0]
	flush := func() { dst, w.spans = e.appendWords(dst, w), w.spans[:0] }
	for start := 0; start < len(text); start++ {
		if isSeparator[text[start]] {
			continue
		}
		end := start + 1
		for end < len(text) && !isSeparator[text[end]] {
			end++
		}
		if start > 0 && text[start] >= 0xcc && extendsSeparator(text[start:end]) {
			flush()
			dst = e.appendPiece(dst, text[start-1:end], false)
		} else if w.add(start, end); len(w.spans) == mostSpans {
			flush()
		}
		start = end
	}
	flush()
	return dst
}

// extendsSeparator reports whether a word's first character may form one grapheme with a space before it.
func extendsSeparator(word []byte) bool {
	r, _ := utf8.DecodeRune(word)
	return !is(r, letter|punctuation) && unicode.In(r, unicode.M, unicode.Cf, unicode.Sk) || r == 0xe33 || r == 0xeb3 || r == 0xff9e || r == 0xff9f
}

// appendNew makes the ids of a word that is not remembered.
func (e *Encoder) appendNew(dst []int64, word []byte) (_ []int64, mayRemember bool) {
	special := e.special
	if e.isSeparator != nil {
		dst = e.appendPiece(dst, word, false)
	} else {
		dst = e.appendModel(dst, word)
	}
	return dst, e.err == nil && e.special == special
}
