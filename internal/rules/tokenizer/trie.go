package tokenizer

import (
	"bytes"
	"slices"
)

// A trie finds the tokens that begin a text. A node's children lie side by side, with their bytes in labels.
type trie struct {
	nodes  []trieNode
	labels []byte
}

// A trieNode has the id of the token that ends there, or -1. One with 256 children has them by their bytes, gaps included.
type trieNode struct{ id, first, children int32 }

const root = 0

// newTrie takes the tokens whose ids are wanted, which nil says of all.
func newTrie(v *vocabulary, isWanted func(id int32) bool) (t trie) {
	var numbers []int32
	for number, id := range v.ids {
		if isWanted == nil || isWanted(id) {
			numbers = append(numbers, int32(number))
		}
	}
	text := func(number int32) []byte { return v.tokens.At(int(number)) }
	slices.SortFunc(numbers, func(a, b int32) int { return bytes.Compare(text(a), text(b)) })
	t.nodes, t.labels = []trieNode{{id: -1}}, []byte{0}
	var grow func(node int, numbers []int32, depth int)
	grow = func(node int, numbers []int32, depth int) {
		if len(numbers) > 0 && len(text(numbers[0])) == depth {
			t.nodes[node].id, numbers = v.ids[numbers[0]], numbers[1:]
		}
		first := len(t.nodes)
		for i, number := range numbers {
			if label := text(number)[depth]; i == 0 || label != t.labels[len(t.labels)-1] {
				t.nodes, t.labels = append(t.nodes, trieNode{id: -1}), append(t.labels, label)
			}
		}
		if len(t.nodes)-first > 24 {
			t.nodes, t.labels = t.nodes[:first], t.labels[:first]
			for label := range 256 {
				t.nodes, t.labels = append(t.nodes, trieNode{id: -1}), append(t.labels, byte(label))
			}
		}
		end := len(t.nodes)
		t.nodes[node].first, t.nodes[node].children = int32(first), int32(end-first)
		for child := first; child < end; child++ {
			count := 0
			for count < len(numbers) && text(numbers[count])[depth] == t.labels[child] {
				count++
			}
			if count > 0 {
				grow(child, numbers[:count], depth+1)
			}
			numbers = numbers[count:]
		}
	}
	grow(root, numbers, 0)
	return t
}

// child returns the node that a byte leads to. A missing child is -1, or an empty node if the parent has all 256 slots.
func (t *trie) child(node int32, label byte) int32 {
	n := &t.nodes[node]
	if n.children == 256 {
		return n.first + int32(label)
	}
	for i, own := range t.labels[n.first : n.first+n.children] {
		if own == label {
			return n.first + int32(i)
		}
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
