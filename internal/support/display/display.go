// Package display makes users' text and numbers fit for messages.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ExcerptLimit is the most bytes of a value that a message quotes.
const ExcerptLimit = 256

// Excerpt returns the start of a value, escaped as by [Escape].
func Excerpt[T string | []byte](value T) string {
	if len(value) <= ExcerptLimit {
		return Escape(string(value))
	}
	end := ExcerptLimit
	for end > ExcerptLimit-utf8.UTFMax && !utf8.RuneStart(value[end]) {
		end--
	}
	return Escape(string(value[:end])) + "..."
}

// Quote returns an excerpt between double quotes.
func Quote[T string | []byte](value T) string { return `"` + Excerpt(value) + `"` }

// Escape spells out control characters and invalid bytes, so that text cannot steer a terminal.
func Escape(text string) string {
	plain := 0
	for plain < len(text) && text[plain] >= ' ' && text[plain] <= '~' {
		plain++
	}
	if plain == len(text) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

// Number writes n with thousands separators.
func Number[T int | int64](n T) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes n and a noun, in the plural where needed.
func Count[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Bytes writes a size in binary units.
func Bytes(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1024, 0
	for ; size >= 1024; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}

// Nearest returns the candidate that word most resembles, and whether it is
// close enough to be a slip of the hand. With no candidates it returns "".
func Nearest(word string, candidates []string) (nearest string, isClose bool) {
	folded, best := clip(strings.ToLower(word)), -1
	for _, candidate := range candidates {
		other := clip(strings.ToLower(candidate))
		d := distance(folded, other)
		if min(len(folded), len(other)) >= 3 && (strings.Contains(other, folded) || strings.Contains(folded, other)) {
			d = min(d, 1)
		}
		if best < 0 || d < best || d == best && candidate < nearest {
			nearest, best = candidate, d
		}
	}
	return nearest, best >= 0 && best <= (len(folded)+1)/3
}

// Suggest returns `; did you mean "x"?` where a candidate is close to word, or else "".
func Suggest(word string, candidates []string) string {
	if nearest, isClose := Nearest(word, candidates); isClose {
		return "; did you mean " + Quote(nearest) + "?"
	}
	return ""
}

// clip bounds the cost of a comparison.
func clip(word string) string { return word[:min(len(word), 64)] }

// distance counts insertions, deletions, changes and swaps of neighbours.
func distance(a, b string) int {
	before, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := last[j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			row[j] = min(change, last[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
		before, last, row = last, row, before
	}
	return last[len(b)]
}
