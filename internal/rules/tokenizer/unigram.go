package tokenizer

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A unigram cuts a word into the tokens with the highest sum of scores. Of equal sums, the first that was found stays.
type unigram struct {
	trie
	*vocabulary
	scores       []float64
	unknown      int32
	unknownScore float64
	hasFallback  bool
	// isNarrow rounds each sum to float32, as SentencePiece does.
	isNarrow bool
}

const unknownPenalty = 10

// A path is the best way to an offset: its score, and its last token with where that starts. It has none yet if start is -1.
type path struct {
	score     float64
	start, id int32
}

func (u *unigram) offer(best *path, score float64, start int, id int32) {
	if u.isNarrow {
		score = float64(float32(score))
	}
	if best.start < 0 || score > best.score {
		*best = path{score, int32(start), id}
	}
}

func (u *unigram) appendIDs(dst []int64, word []byte, s *scratch) ([]int64, bool) {
	s.paths = slices.Grow(s.paths[:0], len(word)+1)[:len(word)+1]
	paths := s.paths
	for i := range paths {
		paths[i] = path{start: -1}
	}
	for start, width := 0, 0; start < len(word); start += width {
		width = 1
		if word[start] >= utf8.RuneSelf {
			_, width = utf8.DecodeRune(word[start:])
		}
		before, isKnown := paths[start].score, false
		for end, node := start, int32(root); end < len(word); {
			node = u.child(node, word[end])
			if node < 0 {
				break
			}
			end++
			if u.nodes[node].id >= 0 {
				id := u.nodes[node].id
				u.offer(&paths[end], before+u.scores[id], start, id)
				isKnown = isKnown || end-start == width
			}
		}
		if !isKnown {
			u.offer(&paths[start+width], before+u.unknownScore, start, u.unknown)
		}
	}
	return u.appendBest(dst, word, paths)
}

// appendBest joins neighbouring unknown characters into one token, or else writes their bytes.
func (u *unigram) appendBest(dst []int64, word []byte, paths []path) (_ []int64, ok bool) {
	before := len(dst)
	for end := len(word); end > 0; {
		id, start := paths[end].id, int(paths[end].start)
		for id == u.unknown && start > 0 && paths[start].id == u.unknown {
			start = int(paths[start].start)
		}
		switch {
		case id < 0:
			return dst[:before], false
		case id == u.unknown && u.hasFallback && u.find(word[start:end]) != id:
			for i := end - 1; i >= start; i-- {
				dst = append(dst, int64(u.find(byteToken(int(word[i])))))
			}
		default:
			dst = append(dst, int64(id))
		}
		end = start
	}
	slices.Reverse(dst[before:])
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
