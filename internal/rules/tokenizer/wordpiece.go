package tokenizer

import "unicode/utf8"

// A wordPiece takes the longest token at each place of a word. A word that it cannot finish is unknown as a whole.
type wordPiece struct {
	trie
	// inside is the node of the prefix that tokens have within a word, or -1.
	inside, unknown int32
	mostCharacters  int
}

func (w *wordPiece) appendIDs(dst []int64, word []byte, _ *scratch) ([]int64, bool) {
	before, node := len(dst), int32(root)
	isKnown := len(word) <= w.mostCharacters || utf8.RuneCount(word) <= w.mostCharacters
	for ; len(word) > 0 && isKnown; node = w.inside {
		id, size := int32(-1), 0
		for i := 0; i < len(word) && node >= 0; i++ {
			node = w.child(node, word[i])
			if node >= 0 && w.nodes[node].id >= 0 {
				id, size = w.nodes[node].id, i+1
			}
		}
		dst, word, isKnown = append(dst, int64(id)), word[size:], id >= 0
	}
	if !isKnown {
		return append(dst[:before], int64(w.unknown)), w.unknown >= 0
	}
	return dst, true
}
