package tokenizer

import (
	"fmt"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/support/display"
)

// Each stage takes many times the size of what it is given, so that one text could fill any memory without these limits.
const (
	// mostWordBytes bounds what a model takes at once, at 4 bytes of memory for each, or 30 if it cannot be merged in parts.
	mostWordBytes = 16 << 20
	// mostMarkedBytes bounds the text around a long run of combining marks, which takes a slow path.
	mostMarkedBytes = 1 << 20
	// A text of up to usualBytes may give usualIDs. A longer one, for which the user has raised a limit, may give more.
	usualBytes = 64 << 20
	usualIDs   = 16 << 20
	// Past smallBytes of text, room is measured and made at once.
	smallBytes = 8 << 20
	spareIDs   = 1 << 20
)

var (
	errLongWord = fmt.Errorf("the text has a stretch of more than %d MiB that the tokenizer takes as one word; "+
		"cut it into several records", mostWordBytes>>20)
	errManyMarks = fmt.Errorf("the text has a long run of combining marks within more than %d MiB that has no ASCII character",
		mostMarkedBytes>>20)
)

func mostIDs(textBytes int) int { return usualIDs + max(textBytes-usualBytes, 0) }

func tooManyIDs(most int) error {
	return fmt.Errorf("the text has more than %s tokens; cut it into several records", display.Number(most))
}

// normalizedSize returns about how long a large text will be, from its parts, and refuses one that grows too much.
func normalizedSize(normalize normalizer, text []byte) (size int, err error) {
	const partBytes = 2 * mostMarkedBytes
	most := max(len(text), usualBytes) * 3 / 2
	var buffer []byte
	for len(text) > 0 {
		end := min(partBytes, len(text))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		if buffer, err = normalize(buffer[:0], text[:end], nil); err != nil {
			return 0, err
		}
		size += len(buffer)
		if size > most {
			return 0, fmt.Errorf("the tokenizer's normalizer makes more than %d MiB of the text; cut it into several records", most>>20)
		}
		text = text[end:]
	}
	return size, nil
}

// takesAnyWord reports whether a model calls a huge word unknown without looking into it.
func takesAnyWord(m model) bool {
	w, isWordPiece := m.(*wordPiece)
	return isWordPiece && w.mostCharacters < mostWordBytes/utf8.UTFMax
}
