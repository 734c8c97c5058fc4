package csv

import (
	"bytes"

	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// cutter returns a blocks.Cutter that ends records where split does.
func (s Syntax) cutter() blocks.Cutter {
	if s.NoQuotes {
		return blocks.Lines(s.LineEnd)
	}
	return (&quoteCutter{Syntax: s, before: [2]byte{s.LineEnd, s.LineEnd}}).cut
}

// A quoteCutter follows a stream's quotes, to tell the line ends in cells from those of records.
type quoteCutter struct {
	Syntax
	// before holds the last two bytes. A quote just closed may turn out to be a doubled one.
	before               [2]byte
	isInside, justClosed bool
	quotes               []uint32
}

func (c *quoteCutter) cut(p []byte) (first, last int) {
	back := func(i int) byte {
		if i < 0 {
			return c.before[2+i]
		}
		return p[i]
	}
	// The quotes that open and close cells are kept as the bounds of the stretches outside.
	c.quotes = append(simd.AppendMarks(append(c.quotes[:0], 0), p, '"', '"', '"'), 0)
	bounds, closed := c.quotes[:0], -1
	if !c.isInside {
		bounds = c.quotes[:1]
	}
	if c.justClosed {
		closed = 0
	}
	for _, after := range c.quotes[1 : len(c.quotes)-1] {
		i := int(after) - 1
		if len(bounds)%2 == 0 {
			bounds, closed = append(bounds, after), i+1
		} else if previous := back(i - 1); previous == c.Separator || previous == c.LineEnd || i == closed ||
			c.Spaced && previous == ' ' && back(i-2) == c.Separator {
			bounds = append(bounds, after-1)
		}
	}
	c.isInside, c.before = len(bounds)%2 == 0, [2]byte{back(len(p) - 2), back(len(p) - 1)}
	c.justClosed = !c.isInside && closed == len(p)
	if !c.isInside {
		bounds = append(bounds, uint32(len(p)))
	}
	for i := 0; i < len(bounds) && first == 0; i += 2 {
		if end := bytes.IndexByte(p[bounds[i]:bounds[i+1]], c.LineEnd); end >= 0 {
			first = int(bounds[i]) + end + 1
		}
	}
	for i := len(bounds) - 2; i >= 0 && first > 0 && last == 0; i -= 2 {
		if end := bytes.LastIndexByte(p[bounds[i]:bounds[i+1]], c.LineEnd); end >= 0 {
			last = int(bounds[i]) + end + 1
		}
	}
	return first, last
}

// GuessRowStart returns where the first row is likely to begin in text from the middle of a file, after
// a line end, or 0 if none does. The first line end either lies in a quoted cell or does not, and
// the reading with fewer faults wins.
func (d *Dialect) GuessRowStart(text []byte) int {
	outside, _ := blocks.Lines(d.LineEnd)(text)
	if outside == 0 {
		return 0
	}
	inside, _ := (&quoteCutter{Syntax: d.Syntax, isInside: true}).cut(text[outside:])
	if inside > 0 && d.countFaults(text[outside+inside:]) < d.countFaults(text[outside:]) {
		return outside + inside
	}
	return outside
}

func (d *Dialect) countFaults(text []byte) (faults int) {
	var r row
	for len(text) > 0 {
		line, rest, err := r.split(text, d.Syntax)
		// The last row may be cut off.
		if len(rest) > 0 && (err != nil || r.Len() != len(d.Table.Columns) && len(line) > 0 || bytes.Count(line, []byte{'"'})%2 != 0) {
			faults++
		}
		text = rest
	}
	return faults
}
