package tokenizer

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A unigram cuts a word into the tokens with the highest sum of scores. Of equal sums, the first that was found stays.
type unigram struct {
	trie
	*vocabulary
	unknown      int32
	unknownScore float64
	hasFallback  bool
	// isNarrow rounds each sum to float32, as SentencePiece does.
	isNarrow bool
	pieces   []unigramPiece
	// reach is a power of two above the size of any token or character.
	reach int
}

type unigramPiece struct {
	score float64
	size  int
}

const unknownPenalty = 10

// These stand in a word's lasts where no token's id does.
const (
	unreached = -1
	stranger  = -2
)

// prepare takes the score of each id, and the tokens that a text may be cut into, as newTrie does.
func (u *unigram) prepare(scores []float64, isWanted func(id int32) bool) {
	u.trie = newTrie(u.vocabulary, isWanted)
	u.pieces = make([]unigramPiece, len(scores))
	longest := utf8.UTFMax
	for id, score := range scores {
		u.pieces[id] = unigramPiece{score, len(u.text(id))}
		longest = max(longest, u.pieces[id].size)
	}
	u.reach = 1 << bits.Len(uint(longest))
}

// appendIDs keeps for each offset the last token of the best way there. The scores are needed only as far as a token reaches.
func (u *unigram) appendIDs(dst []int64, word []byte, s *scratch) ([]int64, bool) {
	s.lasts = slices.Grow(s.lasts[:0], len(word)+1)[:len(word)+1]
	s.scores = slices.Grow(s.scores[:0], u.reach)[:u.reach]
	lasts, scores, mask := s.lasts, s.scores, u.reach-1
	for i := range lasts {
		lasts[i] = unreached
	}
	offer := func(end int, score float64, id int32) {
		if u.isNarrow {
			score = float64(float32(score))
		}
		if lasts[end] == unreached || score > scores[end&mask] {
			lasts[end], scores[end&mask] = id, score
		}
	}
	scores[0] = 0
	for start, width := 0, 0; start < len(word); start += width {
		if width = 1; word[start] >= utf8.RuneSelf {
			width = firstSize(word[start:])
		}
		before, isKnown := scores[start&mask], false
		for end, node := start, int32(root); end < len(word); {
			node = u.child(node, word[end])
			if node < 0 {
				break
			}
			end++
			if id := u.nodes[node].id; id >= 0 {
				offer(end, before+u.pieces[id].score, id)
				isKnown = isKnown || end-start == width
			}
		}
		if !isKnown {
			offer(start+width, before+u.unknownScore, stranger)
		}
	}
	return u.appendBest(dst, word, s)
}

// before returns the last token of the best way to an offset, and where it starts.
func (u *unigram) before(word []byte, lasts []int32, end int) (id int32, start int) {
	if id = lasts[end]; id >= 0 {
		return id, end - u.pieces[id].size
	}
	_, size := utf8.DecodeLastRune(word[:end])
	return u.unknown, end - size
}

// appendBest joins neighbouring unknown characters into one token, or else writes their bytes.
func (u *unigram) appendBest(dst []int64, word []byte, s *scratch) (_ []int64, ok bool) {
	first := len(dst)
	for end := len(word); end > 0; {
		id, start := u.before(word, s.lasts, end)
		for id == u.unknown && start > 0 && (s.lasts[start] == stranger || s.lasts[start] == u.unknown) {
			_, start = u.before(word, s.lasts, start)
		}
		switch {
		case id < 0:
			return dst[:first], false
		case id == u.unknown && u.hasFallback && u.find(word[start:end]) != id:
			for i := end - 1; i >= start; i-- {
				dst = append(dst, int64(u.find(byteToken(int(word[i])))))
				s.noteEnd(i + 1)
			}
		default:
			dst = append(dst, int64(id))
			s.noteEnd(end)
		}
		end = start
	}
	slices.Reverse(dst[first:])
	slices.Reverse(s.ends)
	return dst, true
}

// parseScore rounds twice, as the library's JSON reader does: the digits to a float, and then that by their power of ten.
// The last bit decides between paths that would otherwise tie, as in a long row of dashes.
func parseScore(text string) (float64, error) {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, err := strconv.ParseInt(whole+fraction, 10, 64)
	power, _ := strconv.Atoi(exponent) // none is 0
	power -= len(fraction)
	if err != nil || power > 0 || power < -308 {
		return strconv.ParseFloat(text, 64)
	}
	return float64(digits) / math.Pow10(-power), nil
}

// canFallBack reports whether there is a token for each byte.
func (v *vocabulary) canFallBack() bool {
	for b := range 256 {
		if v.find(byteToken(b)) < 0 {
			return false
		}
	}
	return true
}
