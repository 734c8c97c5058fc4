package jsonstream

import (
	"bytes"

	"github.com/recordmill/recordmill/internal/feed"
)

// longLine is the offset past which a place on the first line is given as an offset: the file is minified.
const longLine = 4096

func placeAt(line, offset int64) feed.Place {
	if line == 1 && offset > longLine {
		return feed.Place{Unit: feed.Offset, N: offset, Key: offset}
	}
	return feed.Place{Unit: feed.Line, N: line, Key: offset}
}

// within returns the place of an offset in text, which begins at a place.
func within(at feed.Place, text []byte, offset int) feed.Place {
	if at.Unit != feed.Line {
		at.N = 1
	}
	return placeAt(at.N+int64(bytes.Count(text[:offset], []byte{'\n'})), at.Key+int64(offset))
}
