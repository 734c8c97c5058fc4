package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"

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
	bosPieceField, eosPieceField                                         = 46, 47
	charsmapField, dummyPrefixField, trimsSpaceField, escapesSpaceField  = 2, 3, 4, 5

	normalPiece, unknownPiece, controlPiece, userPiece, unusedPiece = 1, 2, 3, 4, 5
	unigramModel, bpeModel                                          = 1, 2
)

func (t *Tokenizer) readSentencePiece(content []byte) error {
	file, ok := parseMessage(content)
	trainer, trainerOK := parseMessage(file.texts[trainerField])
	settings, settingsOK := parseMessage(file.texts[normalizerField])
	if !ok || !trainerOK || !settingsOK || file.firsts == nil {
		return errNoModel
	}
	n := &sentenceModel{space: " ", addsPrefix: settings.isOn(dummyPrefixField, true), trims: settings.isOn(trimsSpaceField, true)}
	scores, pieceKinds, unknown := make([]float64, len(file.firsts)), make([]uint64, len(file.firsts)), int32(-1)
	for id, data := range file.firsts {
		piece, ok := parseMessage(data)
		t.add(piece.texts[pieceField], id)
		if !ok || len(piece.texts[pieceField]) == 0 {
			return errNoModel
		}
		scores[id] = float64(math.Float32frombits(uint32(piece.numbers[scoreField])))
		pieceKinds[id] = cmp.Or(piece.numbers[kindField], normalPiece)
		switch pieceKinds[id] {
		case unknownPiece:
			unknown = int32(id)
		case controlPiece:
			n.controls = append(n.controls, id)
		}
	}
	if pad := cmp.Or(string(trainer.texts[padPieceField]), "<pad>"); t.ID(pad) >= 0 {
		n.padText = pad
	}
	n.roles = map[string]string{
		"bos_token": cmp.Or(string(trainer.texts[bosPieceField]), "<s>"),
		"eos_token": cmp.Or(string(trainer.texts[eosPieceField]), "</s>"),
		"unk_token": string(t.text(int(unknown))),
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
		t.model, err = t.sentenceBPE(scores, pieceKinds, unknown, hasFallback)
	}
	if err != nil {
		return err
	}
	n.characterMap = charmap
	n.users = newTrie(&t.vocabulary, func(id int32) bool { return pieceKinds[id] == userPiece })
	if settings.isOn(escapesSpaceField, true) {
		n.space = spaceMark
	}
	t.sentence, t.normalizers = n, []normalizer{n.normalize}
	t.unknown, t.pairErr = unknown, errNoPair
	return t.readAddedField(file.texts[addedField])
}

// addedField is an extension of our own, which sentencepiece passes over. It holds the added tokens of the model's folder as JSON.
const addedField = 20_000

func withAddedField(model, added []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(slices.Clone(model), addedField, protowire.BytesType), added)
}

func (t *Tokenizer) readAddedField(field []byte) error {
	if field == nil {
		return nil
	}
	var added []addedToken
	if json.Unmarshal(field, &added) != nil {
		return errNoModel
	}
	a := t.newAdder()
	for _, token := range added {
		if token.ID < 0 || token.ID >= mostTokens {
			return errNoModel
		}
		token.isPiece = token.Normalized
		a.putWithID(token)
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
	u := &unigram{
		vocabulary: &t.vocabulary, unknown: unknown, unknownScore: float64(float32(least - unknownPenalty)),
		hasFallback: hasFallback, isNarrow: true,
	}
	u.prepare(scores, func(id int32) bool { return kinds[id] == normalPiece || kinds[id] == userPiece })
	return u
}

// sentenceBPE makes a merge of every two pieces that join to a third, which ranks by its score.
func (t *Tokenizer) sentenceBPE(scores []float64, kinds []uint64, unknown int32, hasFallback bool) (model, error) {
	ranked := slices.Compact(slices.Sorted(slices.Values(scores)))
	var found []merge
	for number, id := range t.ids {
		piece := t.tokens.At(number)
		if kinds[id] == userPiece {
			t.added = append(t.added, addedToken{ID: int(id), Content: string(piece), Normalized: true, isPiece: true})
		}
		rank, _ := slices.BinarySearch(ranked, scores[id])
		for cut := 1; cut < len(piece) && kinds[id] == normalPiece; cut++ {
			if left, right := t.find(piece[:cut]), t.find(piece[cut:]); left >= 0 && right >= 0 {
				found = append(found, merge{left, right, int32(len(ranked) - rank), id})
			}
		}
	}
	b := &bpe{vocabulary: &t.vocabulary, hasFallback: hasFallback, fusesUnknown: true, unknown: unknown}
	t.findWordStarts()
	return b, b.prepare(found)
}
