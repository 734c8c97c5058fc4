package tokenizer

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/rules/tokenizer/oniguruma"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A finder visits the places in a text that match.
type finder func(text []byte, visit func(start, end int)) error

// A pattern is plain text, or a regular expression in Oniguruma's syntax.
type pattern struct{ String, Regex string }

func (p pattern) finder() (finder, error) {
	if p.Regex == "" {
		return literal(p.String), nil
	}
	expression, err := oniguruma.Compile(p.Regex)
	if err != nil {
		return nil, fmt.Errorf("the pattern %s: %w", display.Quote(p.Regex), err)
	}
	return expression.Find, nil
}

func characters(c class) finder {
	return func(text []byte, visit func(start, end int)) error {
		table := classes
		for i := 0; i < len(text); {
			r, size := rune(text[i]), 1
			if r >= utf8.RuneSelf {
				r, size = utf8.DecodeRune(text[i:])
			}
			if table[r]&c != 0 {
				visit(i, i+size)
			}
			i += size
		}
		return nil
	}
}

func literal(part string) finder {
	pattern := []byte(part)
	return func(text []byte, visit func(start, end int)) error {
		if len(text) >= stretchBytes/4 && utf8.RuneCount(pattern) == 1 {
			findCharacter(text, pattern, visit)
			return nil
		}
		for from := 0; len(pattern) > 0; from += len(pattern) {
			i := bytes.Index(text[from:], pattern)
			if i < 0 {
				break
			}
			from += i
			visit(from, from+len(pattern))
		}
		return nil
	}
}

const stretchBytes = 512

// findCharacter finds all of a stretch at once, since a space or its mark is too frequent for a search each.
func findCharacter(text, character []byte, visit func(start, end int)) {
	var room [stretchBytes + 64]uint32
	first := character[0]
	for from := 0; from < len(text); from += stretchBytes {
		for _, after := range simd.AppendMarks(room[:0], text[from:min(from+stretchBytes, len(text))], first, first, first) {
			if start := from + int(after) - 1; len(character) == 1 || bytes.HasPrefix(text[start:], character) {
				visit(start, start+len(character))
			}
		}
	}
}
