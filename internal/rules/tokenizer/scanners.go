package tokenizer

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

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
	table := classes
	for i < len(text) {
		if kind == letter && i+8 <= len(text) {
			// The top bit of each byte that is no ASCII letter.
			const ones, tops = 0x0101010101010101, 0x8080808080808080
			word := binary.LittleEndian.Uint64(text[i:])
			lower := word&^tops | 0x20*ones
			others := (word | ^(lower + (0x80-'a')*ones) | (lower + (0x7f-'z')*ones)) & tops
			i += bits.TrailingZeros64(others) / 8
			if others == 0 {
				continue
			}
		}
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text[i:])
		}
		if table[r]&kinds != kind {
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

func scanGPT2(w *words) error {
	text := w.text
	for start, end := 0, 0; start < len(text); start = end {
		end = start
		if text[start] == ' ' && start+1 < len(text) {
			end++
		}
		own, size := classAt(text, end)
		switch {
		case text[start] == '\'' && contraction(text[start:], false) > 0:
			end = start + contraction(text[start:], false)
		case own&space == 0:
			end = endOfRun(text, end+size, own&kinds)
		default:
			end = endOfSpace(text, start, endOfRun(text, end+size, space))
		}
		w.add(start, end)
	}
	return nil
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func scanLlama3(mostDigits int) splitter {
	return func(w *words) error {
		text := w.text
		for start, end := 0, 0; start < len(text); start = end {
			own, size := classAt(text, start)
			next, nextSize := space, 0
			end = start + size
			if end < len(text) {
				next, nextSize = classAt(text, end)
			}
			switch {
			case text[start] == '\'' && contraction(text[start:], true) > 0:
				end = start + contraction(text[start:], true)
			case own&letter != 0, next&letter != 0 && own&number == 0 && !isLineEnd(text[start]):
				end = endOfRun(text, end, letter)
			case own&number != 0:
				for digits := 1; digits < mostDigits && next&number != 0; digits++ {
					end, next = end+nextSize, space
					if end < len(text) {
						next, nextSize = classAt(text, end)
					}
				}
			case own&space == 0, text[start] == ' ' && next&kinds == 0:
				for end = endOfRun(text, end, 0); end < len(text) && isLineEnd(text[end]); end++ {
				}
			default:
				end = endOfLines(text, start, endOfRun(text, end, space))
			}
			w.add(start, end)
		}
		return nil
	}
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
