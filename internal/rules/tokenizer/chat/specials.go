package chat

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
)

// specials is a trie of the texts of special tokens, whose root comes first.
type specials []trieNode

type trieNode struct {
	// bytes has the byte that leads to each of the children.
	bytes    []byte
	children []int32
	isEnd    bool
}

func newSpecials(texts []string) specials {
	trie := specials{{}}
	for _, text := range texts {
		at := int32(0)
		for _, b := range []byte(text) {
			i := bytes.IndexByte(trie[at].bytes, b)
			if i < 0 {
				i = len(trie[at].bytes)
				trie[at].bytes = append(trie[at].bytes, b)
				trie[at].children = append(trie[at].children, int32(len(trie)))
				trie = append(trie, trieNode{})
			}
			at = trie[at].children[i]
		}
		trie[at].isEnd = true
	}
	return trie
}

// longest returns the size of the longest token that a text starts with, or 0.
func (s specials) longest(text []byte) (size int) {
	node := &s[0]
	for i, b := range text {
		child := slices.Index(node.bytes, b)
		if child < 0 {
			break
		}
		if node = &s[node.children[child]]; node.isEnd {
			size = i + 1
		}
	}
	return size
}

// appendAll finds the longest token at every offset, in rising order.
func (s specials) appendAll(found []Span, text []byte) []Span {
	for _, first := range s[0].bytes {
		for at := 0; ; at++ {
			skipped := bytes.IndexByte(text[at:], first)
			if skipped < 0 {
				break
			}
			at += skipped
			if size := s.longest(text[at:]); size > 0 {
				found = append(found, Span{at, at + size})
			}
		}
	}
	slices.SortFunc(found, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	return found
}

// findTokens sets tokens, and reports whether there are others, which have text of the record in them.
func (r *Renderer) findTokens() (hasSpecialText bool) {
	all := r.template.specials.appendAll(r.tokens[:0], r.out.Text)
	r.tokens = all[:0]
	marks, end := r.out.Marks, 0
	for _, token := range all {
		for marks[0].End <= token.Start {
			marks = marks[1:]
		}
		isGiven := marks[0].Field != 0
		for i := 1; !isGiven && marks[i-1].End < token.End; i++ {
			isGiven = marks[i].Field != 0
		}
		switch {
		case token.End <= end: // it lies within one of the template's
		case isGiven:
			hasSpecialText = true
		case token.Start >= end:
			r.tokens, end = append(r.tokens, token), token.End
		}
	}
	return hasSpecialText
}

func (r *Renderer) findGiven() []Span {
	r.given = r.given[:0]
	start := 0
	for _, mark := range r.out.Marks {
		if mark.Field != 0 {
			r.given = addSpan(r.given, Span{start, mark.End})
		}
		start = mark.End
	}
	return r.given
}

// tokensIn returns the template's special tokens that lie between two offsets.
func (r *Renderer) tokensIn(start, end int) []Span {
	rest := r.tokens[sort.Search(len(r.tokens), func(i int) bool { return r.tokens[i].Start >= start }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].End > end })]
}

func (r *Renderer) spells(s Span, text string) bool { return string(r.out.Text[s.Start:s.End]) == text }

func (r *Renderer) isBlank(start, end int) bool {
	return len(bytes.TrimSpace(r.out.Text[start:end])) == 0
}
