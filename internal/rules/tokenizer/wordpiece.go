package tokenizer

import "unicode/utf8"

// A wordPiece takes the longest token at each place of a word. A word that it cannot finish is unknown as a whole.
type wordPiece struct {
	trie
	// inside is the node of the prefix that tokens have within a word, or -1.
	inside, unknown int32
	mostCharacters  int
}

func (w *wordPiece) appendIDs(dst []int64, word []byte, s *scratch) ([]int64, bool) {
	before, node := len(dst), int32(root)
	isKnown := len(word) <= w.mostCharacters || utf8.RuneCount(word) <= w.mostCharacters
	for end := 0; end < len(word) && isKnown; node = w.inside {
		id, size := w.longest(node, word[end:])
		dst, isKnown = append(dst, int64(id)), id >= 0
		end += size
		s.noteEnd(end)
	}
	if !isKnown {
		s.ends = s.ends[:0]
		s.noteEnd(len(word))
		return append(dst[:before], int64(w.unknown)), w.unknown >= 0
	}
	return dst, true
}
