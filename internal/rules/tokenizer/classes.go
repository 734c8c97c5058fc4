package tokenizer

import (
	_ "embed" // for the classes
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A class is a set of characters as the tokenizers library has it, which is not quite as Go does.
type class uint16

const (
	letter class = 1 << iota
	number
	space
	wordPart
	digit
	punctuation
	control
	accent
	mark
	normalizable
)

//go:embed classes.txt
var classesText string

var (
	classes   *[unicode.MaxRune + 1]class
	lowercase map[rune]rune
)

// loadClasses must come before any use of them.
var loadClasses = sync.OnceFunc(func() {
	classes, lowercase = new([unicode.MaxRune + 1]class), map[rune]rune{}
	for i, line := range strings.Split(classesText, "\n")[1:] {
		name, pairs, _ := strings.Cut(line, " ")
		for pair := range strings.FieldsSeq(pairs) {
			a, b, _ := strings.Cut(pair, "-")
			first, _ := strconv.ParseInt(a, 16, 32)
			second, _ := strconv.ParseInt(b, 16, 32)
			if name == "lower" {
				lowercase[rune(first)] = rune(second)
				continue
			}
			for r := first; r <= second; r++ {
				classes[r] |= 1 << i
			}
		}
	}
})

func is(r rune, c class) bool { return classes[r]&c != 0 }

func isSpace(r rune) bool { return is(r, space) }

// classAt returns the classes and the size of the character at an offset.
func classAt(text []byte, i int) (class, int) {
	if text[i] < utf8.RuneSelf {
		return classes[text[i]], 1
	}
	r, size := utf8.DecodeRune(text[i:])
	return classes[r], size
}
