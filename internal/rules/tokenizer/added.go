package tokenizer

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// An addedToken is found in the text before the model sees that.
type addedToken struct {
	ID         int    `json:"id"`
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"`
	LStrip     bool   `json:"lstrip"`
	RStrip     bool   `json:"rstrip"`
	Normalized bool   `json:"normalized"`
	Special    bool   `json:"special"`
	// isPiece says that it belongs to a SentencePiece model, whose content is already normalized.
	isPiece bool
}

// addedTokens finds the longest at the first place that has one.
type addedTokens struct {
	// The trie's ids are indexes of tokens.
	trie
	tokens     []*addedToken
	isStart    [256]bool
	starts     []byte
	hasSpecial bool
}

// indexAdded must follow any change to the added tokens.
func (t *Tokenizer) indexAdded() {
	var raw, normalized vocabulary
	t.raw, t.normalized = addedTokens{}, addedTokens{}
	t.addedByID = map[int]*addedToken{}
	for i := range t.added {
		token := &t.added[i]
		t.addedByID[token.ID] = token
		pattern := []byte(token.Content)
		if !token.Normalized {
			t.raw.add(token, pattern, &raw)
			continue
		}
		if !token.isPiece {
			pattern, _ = normalize(t.normalizers, pattern, nil, new([2][]byte)) // what fails on this does so on any text
		}
		t.normalized.add(token, pattern, &normalized)
		if t.separators != nil && (token.SingleWord || t.separators.wouldCut(pattern)) {
			t.separators = nil
		}
	}
	t.raw.trie, t.normalized.trie = newTrie(&raw, nil), newTrie(&normalized, nil)
	t.cachedStage = t.findCachedStage()
}

func (a *addedTokens) add(token *addedToken, pattern []byte, patterns *vocabulary) {
	if len(pattern) == 0 || patterns.find(pattern) >= 0 {
		return
	}
	patterns.add(pattern, len(a.tokens))
	a.tokens = append(a.tokens, token)
	a.hasSpecial = a.hasSpecial || token.Special
	if !a.isStart[pattern[0]] {
		a.isStart[pattern[0]] = true
		a.starts = append(a.starts, pattern[0])
	}
}

func (a *addedTokens) nextStart(text []byte, from int) int {
	switch len(a.starts) {
	case 0:
		return len(text)
	case 1:
		if i := bytes.IndexByte(text[from:], a.starts[0]); i >= 0 {
			return from + i
		}
		return len(text)
	}
	for i, c := range text[from:] {
		if a.isStart[c] {
			return from + i
		}
	}
	return len(text)
}

// next returns the first token from an offset on and where its text stands, or nil.
func (a *addedTokens) next(p *piece, from int, skipsSpecial bool) (token *addedToken, start, end int) {
	for start = a.nextStart(p.text, from); start < len(p.text); start = a.nextStart(p.text, end) {
		token, end = a.at(p, start)
		if token == nil || token.Special && skipsSpecial {
			continue
		}
		if !token.SingleWord || standsAlone(p.text, start, end) {
			return token, start, end
		}
	}
	return nil, len(p.text), len(p.text)
}

// at returns the longest token at an offset, or nil, and where the search goes on.
func (a *addedTokens) at(p *piece, start int) (token *addedToken, end int) {
	for text := p.text[start:]; ; {
		index, size := a.longest(root, text)
		if index < 0 {
			return nil, start + 1
		}
		token, end = a.tokens[index], start+size
		if !token.Special || len(p.plain) == 0 {
			return token, end
		}
		own := start
		if !strings.HasPrefix(token.Content, spaceMark) {
			// A mark that the normalizer has put before the token stands for a space of the text before.
			own = end - len(bytes.TrimPrefix(text[:size], []byte(spaceMark)))
		}
		switch plain := p.plainAfter(own); {
		case len(plain) == 0 || plain[0] >= end:
			return token, end
		case plain[0] <= own && plain[1] >= end:
			return nil, end
		}
		text = text[:size-1] // a shorter token may end before the plain text
	}
}

func standsAlone(text []byte, start, end int) bool {
	before, _ := utf8.DecodeLastRune(text[:start])
	after, _ := utf8.DecodeRune(text[end:])
	return !is(before, wordPart) && !is(after, wordPart)
}

// appendBetween appends the added tokens, and has the function append what lies between them.
func (e *Encoder) appendBetween(p piece, added *addedTokens, between func(piece)) {
	for from, searched := 0, 0; searched < len(p.text) && !e.hasFailed(); {
		token, start, end := added.next(&p, searched, e.specialAsText)
		// As in the library, a token of white space is still found in what the one before has stripped.
		searched = end
		if token != nil && token.LStrip {
			start = from + len(bytes.TrimRightFunc(p.text[from:max(from, start)], isSpace))
		}
		if token != nil && token.RStrip {
			end = len(p.text) - len(bytes.TrimLeftFunc(p.text[max(from, end):], isSpace))
		}
		if start > from {
			own := e.part(&p, from, start)
			if added == &e.raw && e.normalized.hasSpecial {
				own.plain = p.plainWithin(from, start)
			}
			between(own)
		}
		if token != nil && end > start {
			e.settle(len(e.part(&p, start, end).cuts), true)
			e.appendAdded(token)
		}
		from = end
	}
	e.settle(len(p.cuts), false)
}

func (e *Encoder) appendAdded(token *addedToken) {
	e.ids = append(e.ids, int64(token.ID))
	if token.Special {
		e.special++
	}
}
