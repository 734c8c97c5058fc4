package textstats

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/rules/words"
	"github.com/recordmill/recordmill/internal/values"
)

// A piece is a line or a paragraph.
type piece struct {
	hash       uint64
	characters int
}

// repeats counts pieces, and those that equal an earlier one.
type repeats struct{ all, repeats, repeatedCharacters int }

// shortLine is the most characters of one.
const shortLine = 30

func (c *counter) countLines(text []byte) {
	c.pieces, c.joined = c.pieces[:0], c.joined[:0]
	isInParagraph := false
	for line := range strings.Lines(values.ViewString(text)) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line == "" {
			isInParagraph = false
			continue
		}
		own := piece{xxh3.HashString(line), countCharacters(values.View(line))}
		c.countLine(line, own.characters)
		if c.pieces = append(c.pieces, own); isInParagraph {
			last := &c.joined[len(c.joined)-1]
			*last = piece{words.Mix(last.hash, own.hash), last.characters + 1 + own.characters}
		} else {
			c.joined, isInParagraph = append(c.joined, own), true
		}
	}
	c.lines, c.paragraphs = c.repeatsOf(c.pieces), c.repeatsOf(c.joined)
}

func (c *counter) countLine(line string, characters int) {
	if start := strings.TrimSpace(line); start[0] == '-' || strings.HasPrefix(start, "•") {
		c.bulletLines++
	}
	if strings.HasSuffix(line, "...") || strings.HasSuffix(line, "…") {
		c.ellipsisLines++
	}
	if last, _ := utf8.DecodeLastRuneInString(line); unicode.Is(unicode.Sentence_Terminal, last) {
		c.punctuatedLines++
	}
	if characters <= shortLine {
		c.shortLines++
	}
}

func (c *counter) repeatsOf(pieces []piece) repeats {
	found := repeats{all: len(pieces)}
	c.table.reset(len(pieces))
	for _, p := range pieces {
		if c.table.slots[c.table.add(p.hash)].count > 1 {
			found.repeats++
			found.repeatedCharacters += p.characters
		}
	}
	return found
}
