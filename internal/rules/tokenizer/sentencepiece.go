package tokenizer

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

var errNoModel = errors.New("it is neither a tokenizer.json nor a SentencePiece model")

// A message has the last value of each field of a protocol buffer, and every value of its first.
type message struct {
	numbers map[protowire.Number]uint64
	texts   map[protowire.Number][]byte
	firsts  [][]byte
}

func parseMessage(data []byte) (m message, ok bool) {
	m.numbers, m.texts = map[protowire.Number]uint64{}, map[protowire.Number][]byte{}
	for len(data) > 0 {
		field, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return m, false
		}
		_, _, tagSize := protowire.ConsumeTag(data)
		switch value := data[tagSize:size]; kind {
		case protowire.VarintType:
			m.numbers[field], _ = protowire.ConsumeVarint(value)
		case protowire.Fixed32Type:
			bits, _ := protowire.ConsumeFixed32(value)
			m.numbers[field] = uint64(bits)
		case protowire.BytesType:
			m.texts[field], _ = protowire.ConsumeBytes(value)
			if field == 1 {
				m.firsts = append(m.firsts, m.texts[field])
			}
		}
		data = data[size:]
	}
	return m, true
}

func (m message) isOn(field protowire.Number, usually bool) bool {
	value, isGiven := m.numbers[field]
	return value != 0 || !isGiven && usually
}

// The numbers of sentencepiece_model.proto.
const (
	trainerField, normalizerField                                        = 2, 3
	pieceField, scoreField, kindField                                    = 1, 2, 3
	modelTypeField, spaceAsSuffixField, byteFallbackField, padPieceField = 3, 24, 35, 48
	charsmapField, dummyPrefixField, trimsSpaceField, escapesSpaceField  = 2, 3, 4, 5

	normalPiece, unknownPiece, userPiece, unusedPiece = 1, 2, 4, 5
	unigramModel, bpeModel                            = 1, 2
)

func (t *Tokenizer) readSentencePiece(content []byte) error {
	file, ok := parseMessage(content)
	trainer, trainerOK := parseMessage(file.texts[trainerField])
	settings, settingsOK := parseMessage(file.texts[normalizerField])
	if !ok || !trainerOK || !settingsOK || file.firsts == nil {
		return errNoModel
	}
	loadClasses()
	scores, pieceKinds, unknown := make([]float64, len(file.firsts)), make([]uint64, len(file.firsts)), int32(-1)
	for id, data := range file.firsts {
		piece, ok := parseMessage(data)
		t.add(piece.texts[pieceField], id)
		if !ok || len(piece.texts[pieceField]) == 0 {
			return errNoModel
		}
		scores[id], pieceKinds[id] = float64(math.Float32frombits(uint32(piece.numbers[scoreField]))), cmp.Or(piece.numbers[kindField], normalPiece)
		if pieceKinds[id] == unknownPiece {
			unknown = int32(id)
		}
	}
	if pad := cmp.Or(string(trainer.texts[padPieceField]), "<pad>"); t.ID(pad) >= 0 {
		t.padText = pad
	}
	charmap, err := newCharacterMap(settings.texts[charsmapField])
	hasFallback := trainer.isOn(byteFallbackField, false)
	switch kind := cmp.Or(trainer.numbers[modelTypeField], unigramModel); {
	case err != nil:
		return err
	case unknown < 0 || hasFallback && !t.canFallBack():
		return errNoModel
	case trainer.isOn(spaceAsSuffixField, false):
		return unsupported("setting", "treat_whitespace_as_suffix")
	case kind == unigramModel:
		t.model = t.sentenceUnigram(scores, pieceKinds, unknown, hasFallback)
	case kind != bpeModel:
		return unsupported("model type", map[uint64]string{3: "word", 4: "char"}[kind])
	case slices.Contains(pieceKinds, unusedPiece):
		return unsupported("kind of piece in a BPE model", "unused")
	default:
		t.model = t.sentenceBPE(scores, pieceKinds, unknown, hasFallback)
	}
	n := &sentenceNormalizer{
		characterMap: charmap, users: newTrie(&t.vocabulary, func(id int32) bool { return pieceKinds[id] == userPiece }),
		space: " ", addsPrefix: settings.isOn(dummyPrefixField, true), trims: settings.isOn(trimsSpaceField, true),
	}
	t.normalizers = []normalizer{change(n.appendNormalized).normalize}
	if settings.isOn(escapesSpaceField, true) {
		n.space = spaceMark
	}
	return nil
}

func (t *Tokenizer) sentenceUnigram(scores []float64, kinds []uint64, unknown int32, hasFallback bool) model {
	least := math.Inf(1)
	for id, score := range scores {
		switch kinds[id] {
		case normalPiece:
			least = min(least, score)
		case userPiece:
			scores[id] = float64(float32(0.1 * float64(len(t.tokens.At(int(t.numbers[id])))-1)))
		}
	}
	return &unigram{
		trie:       newTrie(&t.vocabulary, func(id int32) bool { return kinds[id] == normalPiece || kinds[id] == userPiece }),
		vocabulary: &t.vocabulary, scores: scores, unknown: unknown, unknownScore: float64(float32(least - unknownPenalty)), hasFallback: hasFallback, isNarrow: true,
	}
}

// sentenceBPE makes a merge of every two pieces that join to a third, which ranks by its score.
func (t *Tokenizer) sentenceBPE(scores []float64, kinds []uint64, unknown int32, hasFallback bool) model {
	ranked := slices.Compact(slices.Sorted(slices.Values(scores)))
	var found [][4]int32
	for number, id := range t.ids {
		piece := t.tokens.At(number)
		if kinds[id] == userPiece {
			t.added = append(t.added, addedToken{ID: int(id), Content: string(piece), pattern: piece})
		}
		rank, _ := slices.BinarySearch(ranked, scores[id])
		for cut := 1; cut < len(piece) && kinds[id] == normalPiece; cut++ {
			if left, right := t.find(piece[:cut]), t.find(piece[cut:]); left >= 0 && right >= 0 {
				found = append(found, [4]int32{left, right, int32(len(ranked) - rank), id})
			}
		}
	}
	b := &bpe{vocabulary: &t.vocabulary, hasFallback: hasFallback, fusesUnknown: true, unknown: unknown}
	b.prepare(len(found))
	for _, m := range found {
		b.addMerge(m[0], m[1], m[2], m[3])
	}
	t.findWordStarts()
	return b
}

type sentenceNormalizer struct {
	*characterMap
	// users has the pieces that the model's maker defined, which are never changed.
	users             trie
	space             string
	addsPrefix, trims bool
}

// next returns what the start of a text becomes, and the size of that start.
func (n *sentenceNormalizer) next(text []byte) (replacement []byte, size int) {
	for i, node := 0, int32(root); i < len(text) && node >= 0; i++ {
		node = n.users.child(node, text[i])
		if node >= 0 && n.users.nodes[node].id >= 0 {
			size = i + 1
		}
	}
	if size == 0 {
		replacement, size = n.match(text, true)
		if size > 0 {
			return replacement, size
		}
		_, size = utf8.DecodeRune(text)
	}
	return text[:size], size
}

func (n *sentenceNormalizer) appendNormalized(dst, text []byte) []byte {
	start, followsSpace := len(dst), n.trims
	if n.addsPrefix {
		dst = append(dst, n.space...)
	}
	for len(text) > 0 {
		replacement, size := n.next(text)
		text = text[size:]
		if followsSpace {
			replacement = bytes.TrimLeft(replacement, " ")
		}
		for _, c := range replacement {
			followsSpace = n.trims && c == ' '
			if c == ' ' {
				dst = append(dst, n.space...)
			} else {
				dst = append(dst, c)
			}
		}
	}
	for n.trims && bytes.HasSuffix(dst[start:], []byte(n.space)) {
		dst = dst[:len(dst)-len(n.space)]
	}
	return dst
}
