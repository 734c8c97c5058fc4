package textstats

import (
	"github.com/recordmill/recordmill/internal/rules/words"
)

// A gram is some tokens in a row, from the one at start.
type gram struct {
	hash        uint64
	start, slot int32
}

// countGrams goes from the short to the long. Only two neighbours that both repeat can make a longer gram that does.
func (c *counter) countGrams() {
	c.grams = c.grams[:0]
	for i := 1; i < len(c.tokenHashes); i++ {
		c.grams = append(c.grams, gram{hash: words.Mix(c.tokenHashes[i-1], c.tokenHashes[i]), start: int32(i - 1)})
	}
	for n := 2; n <= longestGram && len(c.grams) > 1; n++ {
		c.keepRepeated()
		if n <= longestTop {
			c.gramCharacters[n] = c.charactersOfTop(n)
		} else {
			c.gramCharacters[n] = c.charactersOfRepeats(n)
		}
		c.lengthen(n)
	}
}

func (c *counter) keepRepeated() {
	grams := c.grams
	c.table.reset(len(grams))
	for i := range grams {
		grams[i].slot = int32(c.table.add(grams[i].hash))
	}
	kept := 0
	for _, g := range grams {
		grams[kept] = g
		kept += int(min(c.table.slots[g.slot].count-1, 1))
	}
	c.grams = grams[:kept]
}

func (c *counter) lengthen(n int) {
	grams, kept := c.grams, 0
	for i := 1; i < len(grams); i++ {
		if g := grams[i-1]; grams[i].start == g.start+1 {
			grams[kept] = gram{hash: words.Mix(g.hash, c.tokenHashes[int(g.start)+n]), start: g.start}
			kept++
		}
	}
	c.grams = grams[:kept]
}

func (c *counter) charactersOf(g gram, n int) int {
	return int(c.starts[int(g.start)+n] - c.starts[g.start])
}

// charactersOfTop counts those of the most frequent gram, with a space between its tokens, as often as it occurs.
func (c *counter) charactersOfTop(n int) (characters int) {
	most := int32(1)
	for _, g := range c.grams {
		if count := c.table.slots[g.slot].count; count > most {
			most, characters = count, int(count)*(c.charactersOf(g, n)+n-1)
		}
	}
	return characters
}

// charactersOfRepeats counts those of the grams that have been met before, and goes on after each.
func (c *counter) charactersOfRepeats(n int) (characters int) {
	next := 0
	for _, g := range c.grams {
		switch s := &c.table.slots[g.slot]; {
		case int(g.start) < next:
		case s.isMet:
			characters += c.charactersOf(g, n)
			next = int(g.start) + n
		default:
			s.isMet = true
		}
	}
	return characters
}
