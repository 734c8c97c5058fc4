package textstats

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf8"
)

// work says which parts of the counts are wanted. The characters are always counted.
type work uint8

const (
	ofLines work = 1 << iota
	ofTokens
	ofGrams
)

// A measure is an amount, as a share of a whole.
type measure struct {
	needs work
	of    func(*counts) (amount, whole int)
}

var measures = withGrams(map[string]measure{
	"characters": {0, func(c *counts) (int, int) { return c.characters, 1 }},
	"words":      {ofTokens, func(c *counts) (int, int) { return c.words, 1 }},
	"lines":      {ofLines, func(c *counts) (int, int) { return c.lines.all, 1 }},
	"paragraphs": {ofLines, func(c *counts) (int, int) { return c.paragraphs.all, 1 }},
	"stop_words": {ofTokens, func(c *counts) (int, int) { return bits.OnesCount(c.stopWords), 1 }},

	"mean_word_length":  {ofTokens, func(c *counts) (int, int) { return c.wordCharacters, c.words }},
	"alphabetic_tokens": {ofTokens, func(c *counts) (int, int) { return c.alphabetic, c.tokens }},
	"hashes":            {ofTokens, func(c *counts) (int, int) { return c.hashes, c.tokens }},
	"ellipses":          {ofTokens, func(c *counts) (int, int) { return c.ellipses, c.tokens }},
	"newlines":          {ofTokens, func(c *counts) (int, int) { return c.newlines, c.tokens }},

	"bullet_lines":     {ofLines, func(c *counts) (int, int) { return c.bulletLines, c.lines.all }},
	"ellipsis_lines":   {ofLines, func(c *counts) (int, int) { return c.ellipsisLines, c.lines.all }},
	"punctuated_lines": {ofLines, func(c *counts) (int, int) { return c.punctuatedLines, c.lines.all }},
	"short_lines":      {ofLines, func(c *counts) (int, int) { return c.shortLines, c.lines.all }},

	"duplicate_lines":                {ofLines, func(c *counts) (int, int) { return c.lines.repeats, c.lines.all }},
	"duplicate_line_characters":      {ofLines, func(c *counts) (int, int) { return c.lines.repeatedCharacters, c.characters }},
	"duplicate_paragraphs":           {ofLines, func(c *counts) (int, int) { return c.paragraphs.repeats, c.paragraphs.all }},
	"duplicate_paragraph_characters": {ofLines, func(c *counts) (int, int) { return c.paragraphs.repeatedCharacters, c.characters }},
})

// Of n-grams up to longestTop the most frequent is measured, and of longer ones all that repeat.
const longestTop, longestGram = 4, 10

func withGrams(all map[string]measure) map[string]measure {
	for n := 2; n <= longestGram; n++ {
		name := fmt.Sprintf("duplicate_%dgram", n)
		if n <= longestTop {
			name = fmt.Sprintf("top_%dgram", n)
		}
		all[name] = measure{ofTokens | ofGrams, func(c *counts) (int, int) { return c.gramCharacters[n], c.characters }}
	}
	return all
}

// counts are those of one text.
type counts struct {
	characters int

	lines, paragraphs                                       repeats
	bulletLines, ellipsisLines, punctuatedLines, shortLines int

	tokens, words, wordCharacters, alphabetic int
	hashes, ellipses, newlines                int
	// stopWords has a bit for each that occurs.
	stopWords uint

	// gramCharacters is by n.
	gramCharacters [longestGram + 1]int
}

// A counter has the buffers of one thread.
type counter struct {
	counts
	table table
	// pieces has the lines that are not blank, and joined the paragraphs.
	pieces, joined []piece
	// tokenHashes has one for each token, and starts how many characters those before it have. That ends with the total.
	tokenHashes []uint64
	starts      []int32
	grams       []gram
}

func (c *counter) count(text []byte, needs work) *counts {
	// A line's end is one character, however the file was saved.
	c.counts = counts{characters: countCharacters(text) - bytes.Count(text, []byte("\r\n"))}
	if needs&ofLines != 0 {
		c.countLines(text)
	}
	if needs&ofTokens != 0 {
		c.countTokens(text, needs&ofGrams != 0)
	}
	if needs&ofGrams != 0 {
		c.countGrams()
	}
	return &c.counts
}

// countCharacters takes valid UTF-8, and leaves out the bytes that go on with a character.
func countCharacters(text []byte) int {
	count := len(text)
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		count -= bits.OnesCount64(word &^ (word << 1) & 0x8080808080808080)
	}
	for _, c := range text {
		if !utf8.RuneStart(c) {
			count--
		}
	}
	return count
}
