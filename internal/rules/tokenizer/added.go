package tokenizer

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// An addedToken is found in the text before the model sees that.
type addedToken struct {
	ID                                  int
	Content                             string
	SingleWord                          bool `json:"single_word"`
	LStrip, RStrip, Normalized, Special bool
	// pattern is the content as it stands in the text that is searched.
	pattern []byte
}

// addedTokens finds the longest at the first place that has one.
type addedTokens struct {
	// byStart has the tokens for each first byte, the longest first, and starts those bytes.
	byStart [256][]addedToken
	starts  []byte
}

func (t *Tokenizer) indexAdded() {
	for _, token := range slices.SortedStableFunc(slices.Values(t.added), func(a, b addedToken) int { return len(b.Content) - len(a.Content) }) {
		index := &t.raw
		if token.Normalized && len(t.normalizers) > 0 || token.pattern != nil {
			index = &t.normalized
		} else if token.Normalized && slices.ContainsFunc(t.added, func(other addedToken) bool { return !other.Normalized }) {
			index = &t.normalized // the others go first
		}
		if token.pattern == nil {
			token.pattern = []byte(token.Content)
			if token.Normalized {
				token.pattern, _ = t.normalize(token.pattern, new([2][]byte)) // a pattern that is too slow for this is so for any text
			}
		}
		if len(token.pattern) > 0 {
			start := token.pattern[0]
			index.byStart[start] = append(index.byStart[start], token)
			if len(index.byStart[start]) == 1 {
				index.starts = append(index.starts, start)
			}
		}
		if token.Normalized && (token.SingleWord || bytes.ContainsFunc(token.pattern, isSpace)) && index == &t.normalized {
			t.isSeparator = nil
		}
	}
}

func (a *addedTokens) nextStart(text []byte, from int) int {
	if len(a.starts) == 1 {
		if i := bytes.IndexByte(text[from:], a.starts[0]); i >= 0 {
			return from + i
		}
		return len(text)
	}
	for from < len(text) && a.byStart[text[from]] == nil {
		from++
	}
	return from
}

// next returns the first token and the span that it takes, or nil.
func (a *addedTokens) next(text []byte, from int, skipsSpecial bool) (token *addedToken, start, end int) {
	for start = from; len(a.starts) > 0; start = end {
		start = a.nextStart(text, start)
		if start == len(text) {
			break
		}
		candidates := a.byStart[text[start]]
		i := slices.IndexFunc(candidates, func(c addedToken) bool { return bytes.HasPrefix(text[start:], c.pattern) })
		end = start + 1
		if i < 0 {
			continue
		}
		token, end = &candidates[i], start+len(candidates[i].pattern)
		before, _ := utf8.DecodeLastRune(text[:start])
		after, _ := utf8.DecodeRune(text[end:])
		if token.Special && skipsSpecial || token.SingleWord && (is(before, wordPart) || is(after, wordPart)) {
			continue
		}
		if token.LStrip {
			start = from + len(bytes.TrimRightFunc(text[from:start], isSpace))
		}
		if token.RStrip {
			end = len(text) - len(bytes.TrimLeftFunc(text[end:], isSpace))
		}
		return token, start, end
	}
	return nil, len(text), len(text)
}
