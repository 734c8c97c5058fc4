package textstats

import (
	"bytes"
	"encoding/binary"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/rules/words"
)

// A class says what a character does to the tokens.
type class uint8

const (
	letter class = 1 << iota
	digit
	space
	// A joiner is a mark that stays inside a word if a letter or a digit follows, and a divider one that never does.
	joiner
	divider
	// ownWord is a letter of a script without spaces.
	ownWord
	// beyondASCII is the class of a byte whose character must be decoded.
	beyondASCII

	ofWord = letter | digit
)

func classOf(r rune) class {
	switch {
	case unicode.Is(unicode.Variation_Selector, r):
		return joiner
	case unicode.IsLetter(r) && words.IsOwnWord(r):
		return ownWord
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return letter
	case unicode.IsNumber(r):
		return digit
	case unicode.IsSpace(r):
		return space
	case r == '-' || r == '/' || r >= utf8.RuneSelf && r != '’' && !unicode.Is(unicode.Cf, r):
		return divider
	}
	return joiner
}

var byteClasses = func() (all [256]class) {
	for b := range all {
		if all[b] = beyondASCII; b < utf8.RuneSelf {
			all[b] = classOf(rune(b))
		}
	}
	return all
}()

var commonClasses = sync.OnceValue(func() *[1 << 16]class {
	var all [1 << 16]class
	for r := range all {
		all[r] = classOf(rune(r))
	}
	return &all
})

// classAt returns the class and the size of the character at an offset. The text's end is a space.
func classAt(text []byte, i int) (_ class, size int) {
	if i == len(text) {
		return space, 0
	} else if own := byteClasses[text[i]]; own != beyondASCII {
		return own, 1
	}
	r, size := utf8.DecodeRune(text[i:])
	if r < 1<<16 {
		return commonClasses()[r], size
	}
	return classOf(r), size
}

// isRunningMark reports whether a run of a character is one token.
func isRunningMark(c byte) bool { return c == '.' || c == '-' || c == '~' || c == '^' }

func (c *counter) countTokens(text []byte, keepsThem bool) {
	c.hashes, c.newlines = bytes.Count(text, []byte("#")), bytes.Count(text, []byte("\n"))
	c.ellipses = bytes.Count(text, []byte("...")) + bytes.Count(text, []byte("…"))
	c.tokenHashes, c.starts = c.tokenHashes[:0], append(c.starts[:0], 0)
	for start, total := 0, 0; start < len(text); {
		if byteClasses[text[start]] == space {
			start++
			continue
		}
		first, size := classAt(text, start)
		end, characters := start+size, 1
		switch {
		case first == space:
			start = end
			continue
		case first&(ofWord|ownWord) != 0:
			end, characters = c.countWord(text, start, first)
		case isRunningMark(text[start]):
			for ; end < len(text) && text[end] == text[start]; end++ {
				characters++
			}
		}
		if c.tokens++; keepsThem {
			total += characters
			c.tokenHashes, c.starts = append(c.tokenHashes, hashOf(text[start:end])), append(c.starts, int32(total))
		}
		start = end
	}
}

func (c *counter) countWord(text []byte, start int, first class) (end, characters int) {
	seen := letter
	if first == ownWord {
		_, size := classAt(text, start)
		end, characters = start+size, 1
	} else {
		end, characters, seen = wordAt(text, start)
	}
	c.words++
	c.wordCharacters += characters
	c.alphabetic += int(seen & letter)
	if end-start <= len("that") {
		code := shortCode(text[start:end])
		for i, stop := range stopWords {
			if code == stop {
				c.stopWords |= 1 << i
			}
		}
	}
	return end, characters
}

var stopWords = func() (codes [8]uint64) {
	for i, word := range strings.Fields("the be to of and that have with") {
		codes[i] = shortCode([]byte(word))
	}
	return codes
}()

// shortCode returns the bytes of a token of 1 to 8 as a number. It may read, but does not use, those up to its capacity.
func shortCode(token []byte) uint64 {
	if cap(token) < 8 {
		token = append(make([]byte, 0, 8), token...)
	}
	return binary.LittleEndian.Uint64(token[:8]) << ((64 - 8*len(token)) & 63)
}

func hashOf(token []byte) uint64 {
	if len(token) > 8 {
		return xxh3.Hash(token)
	}
	return words.Mix(shortCode(token), 0)
}

// wordAt returns where a word ends, how many characters it has, and their classes.
func wordAt(text []byte, start int) (end, characters int, seen class) {
	// spare counts the bytes that begin no character.
	spare := 0
	for end = start; ; {
		for ; end < len(text) && byteClasses[text[end]]&ofWord != 0; end++ {
			seen |= byteClasses[text[end]]
		}
		if end == len(text) || byteClasses[text[end]] == space {
			return end, end - start - spare, seen
		}
		next, moreSpare := end, 0
		own, size := classAt(text, next)
		for ; own == joiner; own, size = classAt(text, next) {
			next, moreSpare = next+size, moreSpare+size-1
		}
		if next > end && bytes.HasPrefix(text[next-1:], []byte("://")) {
			return addressAt(text, start)
		} else if own&ofWord == 0 {
			return end, end - start - spare, seen
		}
		end, spare = next+size, spare+moreSpare+size-1
		seen |= own
	}
}

// addressAt is wordAt for a URL, which goes on to the next space.
func addressAt(text []byte, start int) (end, characters int, seen class) {
	end = start
	for own, size := classAt(text, end); own != space; own, size = classAt(text, end) {
		end, characters = end+size, characters+1
	}
	return end, characters, letter
}
