package tokenizer

import (
	"bytes"
	"math/bits"
	"slices"
)

// A trie finds the tokens that begin a text. It is a double array, so that each byte takes one look at memory:
// a node's child for a byte is at the node's base plus that byte, if the node there has it as its parent.
type trie struct{ nodes []trieNode }

// A trieNode has the id of the token that ends there, or -1.
type trieNode struct{ id, base, parent int32 }

const root = 0

// child returns the node that a byte leads to, or -1.
func (t *trie) child(node int32, label byte) int32 {
	if child := t.nodes[node].base + int32(label); t.nodes[child].parent == node {
		return child
	}
	return -1
}

// longest returns the id and the size of the longest token that a text begins with, from a node on, or -1.
func (t *trie) longest(node int32, text []byte) (id int32, size int) {
	id = -1
	for i := 0; i < len(text) && node >= 0; i++ {
		node = t.child(node, text[i])
		if node >= 0 && t.nodes[node].id >= 0 {
			id, size = t.nodes[node].id, i+1
		}
	}
	return id, size
}

func (t *trie) walk(text []byte) int32 {
	node := int32(root)
	for i := 0; i < len(text) && node >= 0; i++ {
		node = t.child(node, text[i])
	}
	return node
}

type trieBuilder struct {
	trie
	// taken has a bit for each node, and the search for free ones starts in its word firstFree.
	taken     []uint64
	firstFree int
	labels    []byte
}

type trieToken struct {
	text []byte
	id   int32
}

// newTrie takes the tokens whose ids are wanted, which nil says of all.
func newTrie(v *vocabulary, isWanted func(id int32) bool) trie {
	tokens := make([]trieToken, 0, len(v.ids))
	for number, id := range v.ids {
		if isWanted == nil || isWanted(id) {
			tokens = append(tokens, trieToken{v.tokens.At(number), id})
		}
	}
	slices.SortFunc(tokens, func(a, b trieToken) int { return bytes.Compare(a.text, b.text) })
	b := trieBuilder{trie: trie{make([]trieNode, 0, 3*len(tokens))}}
	b.extend(256)
	b.taken[0] = 1 << root
	b.grow(root, tokens, 0)
	return b.trie
}

func (b *trieBuilder) extend(size int) {
	for len(b.nodes) < size {
		b.nodes = append(b.nodes, trieNode{id: -1, parent: -1})
	}
	for 64*len(b.taken) < size {
		b.taken = append(b.taken, 0)
	}
}

// grow takes the sorted tokens below a node, which share so many bytes. It calls itself only where they part.
func (b *trieBuilder) grow(node int32, tokens []trieToken, depth int) {
	for ; len(tokens) > 0; depth++ {
		if len(tokens[0].text) == depth {
			b.nodes[node].id, tokens = tokens[0].id, tokens[1:]
		}
		if len(tokens) == 0 {
			return
		}
		b.labels = b.labels[:0]
		for _, token := range tokens {
			if label := token.text[depth]; len(b.labels) == 0 || label != b.labels[len(b.labels)-1] {
				b.labels = append(b.labels, label)
			}
		}
		base := b.place(node)
		for {
			label := tokens[0].text[depth]
			count := slices.IndexFunc(tokens, func(token trieToken) bool { return token.text[depth] != label })
			if node = base + int32(label); count < 0 {
				break
			}
			b.grow(node, tokens[:count], depth+1)
			tokens = tokens[count:]
		}
	}
}

// place gives a node children for the labels, and returns its base. It gives up on gaps that lie far behind.
func (b *trieBuilder) place(node int32) int32 {
	const searchedWords = 16
	b.firstFree = max(b.firstFree, len(b.taken)-searchedWords)
	for word := b.firstFree; ; word++ {
		b.extend(64*(word+1) + 256)
		if word == b.firstFree && ^b.taken[word] == 0 {
			b.firstFree++
		}
		for free := ^b.taken[word]; free != 0; free &= free - 1 {
			base := 64*word + bits.TrailingZeros64(free) - int(b.labels[0])
			if base < 0 || slices.ContainsFunc(b.labels[1:], func(label byte) bool { return b.nodes[base+int(label)].parent >= 0 }) {
				continue
			}
			for _, label := range b.labels {
				child := base + int(label)
				b.nodes[child].parent = node
				b.taken[child/64] |= 1 << (child % 64)
			}
			b.nodes[node].base = int32(base)
			return int32(base)
		}
	}
}
