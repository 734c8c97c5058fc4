// Package oniguruma matches regular expressions as Oniguruma does, which is the engine of Hugging Face's tokenizers.
//
// It has the part of the syntax that tokenizers use, with Oniguruma's version of Unicode. Compile refuses the rest by name.
// Go's engines differ in the syntax of classes and repeats, and either lack look-ahead or need the whole text as runes.
package oniguruma

import (
	"errors"
	"fmt"
	"sync"
	"unicode/utf8"
)

// A Pattern never changes, and goroutines share it.
type Pattern struct {
	program []instruction
	// first marks the bytes at which a match can start, unless it may be empty.
	first    *[256]bool
	matchers sync.Pool
}

const (
	mostPatternBytes = 64 << 10
	mostInstructions = 10_000
	mostDepth        = 100
	// A text may take freeSteps, which is a few seconds, and stepsPerByte more for each of its bytes.
	freeSteps    = 1 << 29
	stepsPerByte = 256
	// mostChoices bounds the places that one match may go back to, at 12 bytes each.
	mostChoices = 1 << 22
)

// ErrTooHard says that a search was given up. It depends only on the pattern and the text, and not on a clock.
var ErrTooHard = errors.New("the tokenizer's regular expression takes too long on this text")

func lacks(what string, args ...any) error {
	return fmt.Errorf("%s is not implemented", fmt.Sprintf(what, args...))
}

// Compile gives an error that names what is malformed or not implemented.
func Compile(expression string) (*Pattern, error) {
	if len(expression) > mostPatternBytes {
		return nil, lacks("a pattern of more than %d KiB", mostPatternBytes>>10)
	}
	tree, err := parse(expression)
	if err != nil {
		return nil, err
	}
	var c compiler
	c.addWhole(tree)
	if c.isFull() {
		return nil, lacks("a pattern of more than %d steps", mostInstructions)
	}
	return &Pattern{program: c.program, first: tree.firstBytes()}, nil
}

// Find visits the matches in valid UTF-8 of under 2 GiB. An empty match right after another match does not count.
func (p *Pattern) Find(text []byte, visit func(start, end int)) error {
	m, _ := p.matchers.Get().(*matcher)
	if m == nil {
		m = new(matcher)
	}
	*m = matcher{program: p.program, text: text, choices: m.choices[:0], steps: freeSteps + stepsPerByte*len(text)}
	defer func() {
		m.text = nil
		p.matchers.Put(m)
	}()
	for start, lastEnd := 0, -1; start <= len(text); {
		if p.first != nil {
			for start < len(text) && !p.first[text[start]] {
				start++
			}
			if start == len(text) {
				break
			}
		}
		end := m.run(0, start)
		if m.steps < 0 {
			return ErrTooHard
		}
		if end > start || end == start && end != lastEnd {
			visit(start, end)
			lastEnd = end
		}
		if end <= start {
			_, size := utf8.DecodeRune(text[start:])
			end = start + max(size, 1)
		}
		start = end
	}
	return nil
}
