package tokenizer

import "bytes"

// A sentenceModel is what a SentencePiece model has beside its pieces.
type sentenceModel struct {
	*characterMap
	// users has the pieces that the model's maker defined, which are never changed.
	users             trie
	space             string
	addsPrefix, trims bool
	// sharesPrefix says that a space at the start of a text serves as its prefix.
	sharesPrefix bool

	// controls has the ids of pieces such as <s>, which the model never gives for a text.
	controls []int
	roles    map[string]string
	padText  string
}

// next returns what the start of a text becomes, and the size of that start.
func (n *sentenceModel) next(text []byte) (replacement []byte, size int) {
	if _, size = n.users.longest(root, text); size > 0 {
		return text[:size], size
	}
	if replacement, size = n.match(text, true); size > 0 {
		return replacement, size
	}
	size = firstSize(text)
	return text[:size], size
}

func (n *sentenceModel) normalize(dst, text []byte, offsets []int) ([]byte, error) {
	followsSpace := n.trims
	needsPrefix := n.addsPrefix
	if n.sharesPrefix && !n.trims && (bytes.HasPrefix(text, []byte(" ")) || bytes.HasPrefix(text, []byte(spaceMark))) {
		needsPrefix = false
	}
	moved := 0
	for at := 0; at < len(text); {
		for ; moved < len(offsets) && offsets[moved] <= at; moved++ {
			offsets[moved] = len(dst)
		}
		replacement, size := n.next(text[at:])
		isKept := size > 1 && bytes.Equal(replacement, text[at:at+size])
		at += size
		if followsSpace {
			replacement = bytes.TrimLeft(replacement, " ")
		}
		if needsPrefix && (len(replacement) > 0 || !n.trims) {
			dst, needsPrefix = append(dst, n.space...), false
		}
		for _, c := range replacement {
			followsSpace = n.trims && c == ' '
			if c == ' ' {
				dst = append(dst, n.space...)
			} else {
				dst = append(dst, c)
			}
		}
		// An offset inside a piece of the model's maker stays inside it.
		for ; isKept && moved < len(offsets) && offsets[moved] < at; moved++ {
			offsets[moved] = len(dst) - min(at-offsets[moved], len(replacement))
		}
	}
	for n.trims && bytes.HasSuffix(dst, []byte(n.space)) {
		dst = dst[:len(dst)-len(n.space)]
	}
	for i := range offsets {
		if i >= moved || offsets[i] > len(dst) {
			offsets[i] = len(dst)
		}
	}
	return dst, nil
}
