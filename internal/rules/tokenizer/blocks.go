package tokenizer

import (
	"math/bits"
	"slices"
	"unicode/utf8"
)

// Where a word ends cannot be foreseen, so a loop over its characters pays for a wrong guess at nearly every word.
// The scanners therefore turn 64 bytes at a time into masks, with a bit for each byte, and find all the starts of words by arithmetic.

const blockBytes = 64

// A byteCodes gives each byte four bits, which stand 16 places apart.
type byteCodes [256]uint64

const (
	codeA uint64 = 1 << (16 * iota)
	codeB
	codeC
	codeD
)

// masks returns one for each of the four bits.
func (t *byteCodes) masks(text *[blockBytes]byte) (a, b, c, d uint64) {
	q0, q1 := t.quarter((*[16]byte)(text[:])), t.quarter((*[16]byte)(text[16:]))
	q2, q3 := t.quarter((*[16]byte)(text[32:])), t.quarter((*[16]byte)(text[48:]))
	const even, low = 0x0000ffff0000ffff, 0xffffffff
	ac0, bd0 := q0&even|q1&even<<16, q0>>16&even|q1&^even
	ac1, bd1 := q2&even|q3&even<<16, q2>>16&even|q3&^even
	return ac0&low | ac1<<32, bd0&low | bd1<<32, ac0>>32 | ac1&^low, bd0>>32 | bd1&^low
}

func (t *byteCodes) quarter(s *[16]byte) uint64 {
	four := func(a, b, c, d byte) uint64 { return t[a] + 2*t[b] + 4*(t[c]+2*t[d]) }
	return four(s[0], s[1], s[2], s[3]) | four(s[4], s[5], s[6], s[7])<<4 |
		four(s[8], s[9], s[10], s[11])<<8 | four(s[12], s[13], s[14], s[15])<<12
}

// patternCodes tells apart what the usual patterns do.
var patternCodes = func() (t byteCodes) {
	for c := range t {
		switch {
		case c >= utf8.RuneSelf:
			t[c] = codeA | codeB
		case c|0x20 >= 'a' && c|0x20 <= 'z':
			t[c] = codeA
		case c >= '0' && c <= '9':
			t[c] = codeB
		case c == ' ':
			t[c] = codeC | codeD
		case isLineEnd(byte(c)):
			t[c] = codeC | codeA
		case c >= '\t' && c <= '\r':
			t[c] = codeC
		case c == '\'':
			t[c] = codeD
		}
	}
	return t
}()

// A block has the masks of the bytes from a word's start on. All the bytes of a character are of its kind.
type block struct {
	text                            []byte
	letters, numbers, spaces, signs uint64
	// blanks and lineEnds are among the spaces, and tails are the bytes after a character's first.
	blanks, lineEnds, apostrophes, tails uint64
	// sure marks the bytes for which it does not depend on what follows the block whether a word starts there.
	sure uint64
}

// read takes a text that is some bytes longer than a block. Nothing is sure from white space of several bytes on, which is rare.
func (b *block) read(text []byte) {
	codesA, codesB, codesC, codesD := patternCodes.masks((*[blockBytes]byte)(text))
	letters, numbers, tails, known := codesA&^(codesB|codesC), codesB&^codesA, uint64(0), ^uint64(0)
	for wide := codesA & codesB; wide != 0; {
		at := bits.TrailingZeros64(wide) & 63
		r, size := utf8.DecodeRune(text[at:])
		own := uint64(1<<size-1) << at
		switch kind := classes[r]; {
		case kind&letter != 0:
			letters |= own
		case kind&number != 0:
			numbers |= own
		case kind&space != 0:
			known, wide = 1<<at-1, 0
		}
		tails |= own & (own - 1)
		wide &^= own
	}
	b.text, b.tails = text, tails
	b.letters, b.numbers = letters, numbers
	b.spaces, b.signs = codesC, ^(letters | numbers | codesC)
	b.blanks, b.lineEnds = codesC&codesD, codesC&codesA
	b.apostrophes = codesD &^ codesC
	b.sure = 1<<bits.Len64(known&^codesC) - 1
}

// firsts returns the first bit of each run.
func firsts(mask uint64) uint64 { return mask &^ (mask << 1) }

// withContractions makes a word of each contraction that starts one.
func (b *block) withContractions(starts uint64, ignoresCase bool) uint64 {
	for rest := b.apostrophes & starts; rest != 0; rest &= rest - 1 {
		at := bits.TrailingZeros64(rest)
		if size := contraction(b.text[at:], ignoresCase); size > 0 {
			starts = starts&^(2<<at) | 1<<(at+size)
		}
	}
	return starts
}

// scanning takes a pattern in two forms: where the words of a block start, and where one word ends.
func scanning(startsIn func(*block) uint64, endOfWord func(text []byte, start int) int) splitter {
	return func(w *words) error {
		text, b := w.text, &w.block
		for start := 0; start < len(text); {
			ends := uint64(0)
			if start+blockBytes+utf8.UTFMax <= len(text) {
				b.read(text[start:])
				ends = startsIn(b) & b.sure &^ 1
			}
			if ends != 0 {
				start = w.addEnds(start, ends)
				continue
			}
			end := endOfWord(text, start)
			w.add(start, end)
			start = end
		}
		return nil
	}
}

// room returns the places for so many more words, which the caller fills.
func (w *words) room(count int) []span {
	if len(w.spans) >= mostSpans {
		w.take(w)
	}
	size := len(w.spans)
	w.spans = slices.Grow(w.spans, count)[:size+count]
	return w.spans[size:]
}

// addEnds adds words that follow each other from an offset on, and returns where the last ends.
func (w *words) addEnds(offset int, ends uint64) int {
	start, spans := int32(offset), w.room(bits.OnesCount64(ends))
	for i := range spans {
		end := int32(offset + bits.TrailingZeros64(ends))
		spans[i] = span{start, end}
		start, ends = end, ends&(ends-1)
	}
	return int(start)
}
