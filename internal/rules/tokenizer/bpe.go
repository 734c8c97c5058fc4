package tokenizer

import (
	"errors"
	"slices"
	"unicode/utf8"
)

// A bpe joins a word's neighbouring symbols, always the pair of the lowest rank, and of those the first.
type bpe struct {
	*vocabulary
	merges mergeTable
	// byteIDs has the id of each byte in a byte-level model, or of its fallback token in another. It is -1 where there is none.
	byteIDs [256]int32
	// asciiIDs has that of each character of one byte, or -1.
	asciiIDs [utf8.RuneSelf]int32
	// bytePairs, in a byte-level model without a prefix or a suffix, has the merge of each two bytes.
	bytePairs                                          *[1 << 16]answer
	isByteLevel, hasFallback, fusesUnknown, takesWhole bool
	unknown                                            int32
	prefix, suffix                                     string
}

var errLargeBPE = errors.New("a BPE model with more than two million tokens or four million merges is not implemented")

func (b *bpe) prepare(merges []merge) error {
	if len(b.numbers) >= noSymbol || len(merges) >= noRank {
		return errLargeBPE
	}
	b.merges = newMergeTable(merges)
	for c := range b.byteIDs {
		b.byteIDs[c] = -1
		if b.isByteLevel {
			b.byteIDs[c] = b.find([]byte(string(byteCharacters[c])))
		} else if b.hasFallback {
			b.byteIDs[c] = b.find(byteToken(c))
		}
	}
	for c := range b.asciiIDs {
		b.asciiIDs[c] = b.find([]byte{byte(c)})
	}
	if !b.isByteLevel || b.hasAffixes() {
		return nil
	}
	b.bytePairs = new([1 << 16]answer)
	for two := range b.bytePairs {
		b.bytePairs[two] = b.merges.find(b.byteIDs[two>>8]&noSymbol, b.byteIDs[two&0xff]&noSymbol)
	}
	return nil
}

func (b *bpe) hasAffixes() bool { return b.prefix != "" || b.suffix != "" }

func (b *bpe) appendIDs(dst []int64, word []byte, s *scratch) ([]int64, bool) {
	if id := b.whole(word, s); id >= 0 {
		s.noteEnd(len(word))
		return append(dst, int64(id)), true
	}
	if len(word) > windowBytes && !b.hasAffixes() {
		return b.appendByWindows(dst, word, windowBytes, s), true
	}
	b.setSymbols(s, word)
	b.merges.join(s)
	return s.appendSymbols(dst, s.symbols, 0), true
}

// whole returns the id of a word that the model takes without merging, or -1.
func (b *bpe) whole(word []byte, s *scratch) int32 {
	if !b.takesWhole {
		return -1
	}
	if b.isByteLevel {
		s.text = appendWritten(s.text[:0], word)
		word = s.text
	}
	return b.find(word)
}

// set makes a word of up to fewSymbols bytes ready for joinFew. The model has no affixes.
func (b *bpe) set(w *shortWord, word []byte, s *scratch) {
	if id := b.whole(word, s); id >= 0 {
		w.ids[1] = id
		w.close(1)
	} else if b.bytePairs != nil && b.setBytes(w, word) {
		w.close(len(word))
	} else {
		b.setSymbols(s, word)
		b.merges.set(w, s.symbols)
	}
}

// setBytes reports whether each byte has a token.
func (b *bpe) setBytes(w *shortWord, word []byte) bool {
	all, two := int32(0), uint16(0)
	for i, c := range word {
		two = two<<8 | uint16(c)
		w.note(i, b.bytePairs[two])
		w.ids[(i+1)&63] = b.byteIDs[c]
		all |= b.byteIDs[c]
	}
	return all >= 0
}

func (s *scratch) appendSymbols(dst []int64, symbols []symbol, offset int) []int64 {
	for _, own := range symbols {
		dst = append(dst, int64(own.id))
		s.noteEnd(offset + int(own.end))
	}
	return dst
}

const windowBytes = 4 << 10

// appendByWindows merges a long word a stretch at a time, which takes far less memory and time.
//
// A row of tokens is the result for their text if each two neighbours are the result for theirs. So it drops the end of a window,
// and goes on from there if the next window begins with the first token that was dropped. Otherwise it tries larger windows.
func (b *bpe) appendByWindows(dst []int64, word []byte, size int, s *scratch) []int64 {
	before := len(dst)
	isEdge := func(at int) bool { return at == len(word) || b.isByteLevel || utf8.RuneStart(word[at]) }
	for start, wanted := 0, int32(-1); ; {
		end := min(start+size, len(word))
		for !isEdge(end) {
			end++
		}
		b.setSymbols(s, word[start:end])
		b.merges.join(s)
		isRight := wanted < 0 || len(s.symbols) > 0 && s.symbols[0].id == wanted
		if isRight && end == len(word) {
			return s.appendSymbols(dst, s.symbols, start)
		}
		kept := len(s.symbols) - 1
		for kept > 0 && (int(s.symbols[kept-1].end) > size-size/8 || !isEdge(start+int(s.symbols[kept-1].end))) {
			kept--
		}
		if !isRight || kept <= 0 {
			s.ends = s.ends[:0]
			return b.appendByWindows(dst[:before], word, 4*size, s)
		}
		dst = s.appendSymbols(dst, s.symbols[:kept], start)
		start, wanted = start+int(s.symbols[kept-1].end), s.symbols[kept].id
	}
}

// setSymbols gives each byte or character its own.
func (b *bpe) setSymbols(s *scratch, word []byte) {
	s.symbols = slices.Grow(s.symbols[:0], len(word))
	wasUnknown := false
	for start, end := 0, 0; start < len(word); start = end {
		var id int32
		var token []byte
		switch c := word[start]; {
		case b.bytePairs != nil:
			id, end = b.byteIDs[c], start+1
		case c < utf8.RuneSelf && !b.hasAffixes():
			id, token, end = b.asciiIDs[c], word[start:start+1], start+1
		default:
			token, end = b.character(s, word, start)
			id = b.find(token)
		}
		isUnknown := false
		switch {
		case id >= 0:
			s.symbols = append(s.symbols, symbol{id, int32(end)})
		case b.hasFallback && !slices.ContainsFunc(token, func(c byte) bool { return b.byteIDs[c] < 0 }):
			for i, c := range token {
				s.symbols = append(s.symbols, symbol{b.byteIDs[c], int32(min(start+i+1, end))})
			}
		case b.unknown < 0: // the library leaves the character out
		case wasUnknown && b.fusesUnknown:
			s.symbols[len(s.symbols)-1].end, isUnknown = int32(end), true
		default:
			s.symbols, isUnknown = append(s.symbols, symbol{b.unknown, int32(end)}), true
		}
		wasUnknown = isUnknown
	}
}

// character returns the token for the one at an offset, as the vocabulary writes it, and where it ends.
func (b *bpe) character(s *scratch, word []byte, start int) (token []byte, end int) {
	end = start + 1
	if !b.isByteLevel && word[start] >= utf8.RuneSelf {
		end = start + firstSize(word[start:])
	}
	if !b.hasAffixes() {
		return word[start:end], end
	}
	s.text = s.text[:0]
	if start > 0 {
		s.text = append(s.text, b.prefix...)
	}
	if b.isByteLevel {
		s.text = appendWritten(s.text, word[start:end])
	} else {
		s.text = append(s.text, word[start:end]...)
	}
	if end == len(word) {
		s.text = append(s.text, b.suffix...)
	}
	return s.text, end
}
