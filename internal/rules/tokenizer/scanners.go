package tokenizer

import "unicode/utf8"

// The patterns that most tokenizers split by have scanners, which a test holds to the general engine.
const (
	gpt2Pattern   = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`
	llama3Pattern = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
	qwenPattern   = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
)

var scanners = map[string]splitter{gpt2Pattern: scanGPT2, llama3Pattern: scanLlama3(3), qwenPattern: scanLlama3(1)}

// kinds are the classes that these patterns tell apart. A character in none of them is a sign.
const kinds = letter | number | space

// endOfRun returns where the characters of a kind end.
func endOfRun(text []byte, i int, kind class) int {
	for i < len(text) {
		own, size := classAt(text, i)
		if own&kinds != kind {
			break
		}
		i += size
	}
	return i
}

// contraction returns the size of the one that a text begins with, or 0.
func contraction(text []byte, ignoresCase bool) int {
	var next [3]byte
	copy(next[:], text)
	if ignoresCase && next[1] == 0xc5 && next[2] == 0xbf {
		return 3 // the long s
	} else if ignoresCase && next[1] >= 'A' {
		next[1], next[2] = next[1]|0x20, next[2]|0x20
	}
	switch ending := string(next[1:]); {
	case next[1] == 's' || next[1] == 't' || next[1] == 'm' || next[1] == 'd':
		return 2
	case ending == "re" || ending == "ve" || ending == "ll":
		return 3
	}
	return 0
}

// endOfSpace leaves the last of several spaces to the word that follows.
func endOfSpace(text []byte, start, end int) int {
	if _, size := utf8.DecodeLastRune(text[:end]); end < len(text) && end-size > start {
		return end - size
	}
	return end
}

var scanGPT2 = scanning(startsOfGPT2, endOfGPT2)

func endOfGPT2(text []byte, start int) int {
	end := start
	if text[start] == ' ' && start+1 < len(text) {
		end++
	}
	switch own, size := classAt(text, end); {
	case text[start] == '\'' && contraction(text[start:], false) > 0:
		return start + contraction(text[start:], false)
	case own&space == 0:
		return endOfRun(text, end+size, own&kinds)
	default:
		return endOfSpace(text, start, endOfRun(text, end+size, space))
	}
}

func startsOfGPT2(b *block) uint64 {
	starts := (firsts(b.letters) | firsts(b.numbers) | firsts(b.signs)) &^ (b.blanks << 1)
	starts |= firsts(b.spaces) | b.spaces&^(b.spaces>>1)
	return b.withContractions(starts, false)
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func scanLlama3(mostDigits int) splitter {
	return scanning(
		func(b *block) uint64 { return startsOfLlama3(b, mostDigits) },
		func(text []byte, start int) int { return endOfLlama3(text, start, mostDigits) },
	)
}

func endOfLlama3(text []byte, start, mostDigits int) int {
	own, size := classAt(text, start)
	end, next, nextSize := start+size, space, 0
	if end < len(text) {
		next, nextSize = classAt(text, end)
	}
	switch {
	case text[start] == '\'' && contraction(text[start:], true) > 0:
		return start + contraction(text[start:], true)
	case own&letter != 0, next&letter != 0 && own&number == 0 && !isLineEnd(text[start]):
		return endOfRun(text, end, letter)
	case own&number != 0:
		for digits := 1; digits < mostDigits && next&number != 0; digits++ {
			end, next = end+nextSize, space
			if end < len(text) {
				next, nextSize = classAt(text, end)
			}
		}
		return end
	case own&space == 0, text[start] == ' ' && next&kinds == 0:
		for end = endOfRun(text, end, 0); end < len(text) && isLineEnd(text[end]); end++ {
		}
		return end
	}
	return endOfLines(text, start, endOfRun(text, end, space))
}

// startsOfLlama3 adds masks where a bit is to pass through a run: the carry lands right after it.
func startsOfLlama3(b *block, mostDigits int) uint64 {
	nextCharacter := func(starts uint64) uint64 { return (starts<<1 + b.tails) &^ b.tails }
	inLine := b.spaces &^ b.lineEnds
	signs := firsts(b.signs) &^ (b.blanks << 1)
	starts := signs | firsts(b.letters)&^(inLine<<1)&^nextCharacter(signs)

	// Line ends right after signs belong to them.
	afterSigns := b.lineEnds &^ (b.lineEnds + b.signs<<1&b.lineEnds)
	starts |= firsts(b.spaces&^afterSigns) | inLine&^(b.spaces>>1)
	for indents := inLine & (b.lineEnds << 1); indents != 0; indents &= indents - 1 {
		if own := indents & -indents; (inLine+own)&b.lineEnds == 0 {
			starts |= own
		}
	}

	for digit, count := firsts(b.numbers), 0; digit != 0; digit = nextCharacter(digit) & b.numbers {
		if count == 0 {
			starts, count = starts|digit, mostDigits
		}
		count--
	}
	return b.withContractions(starts, true)
}

// endOfLines ends a run of white space after its last line end, if it has one.
func endOfLines(text []byte, start, end int) int {
	for i := end - 1; i >= start; i-- {
		if isLineEnd(text[i]) {
			return i + 1
		}
	}
	return endOfSpace(text, start, end)
}
