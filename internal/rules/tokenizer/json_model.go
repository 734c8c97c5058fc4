package tokenizer

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

type modelSettings struct {
	Type         string
	Dropout      float64
	UnknownToken string `json:"unk_token"`
	UnknownID    *int32 `json:"unk_id"`
	Prefix       string `json:"continuing_subword_prefix"`
	Suffix       string `json:"end_of_word_suffix"`
	FuseUnknown  bool   `json:"fuse_unk"`
	ByteFallback bool   `json:"byte_fallback"`
	IgnoreMerges bool   `json:"ignore_merges"`
	MostInWord   int    `json:"max_input_chars_per_word"`
}

var errVocabulary = errors.New("the model's vocabulary is malformed")

func (t *Tokenizer) readModel(object map[string][]byte) error {
	var m modelSettings
	if err := decode(object, &m, "vocab", "merges"); err != nil {
		return err
	}
	switch {
	case m.Type == "BPE" || m.Type == "" && object["merges"] != nil:
		return t.readBPE(m, object["vocab"], object["merges"])
	case t.isByteLevel:
		return unsupported("pre-tokenizer ByteLevel with the model", m.Type)
	case m.Type == "Unigram" || m.Type == "" && bytes.HasPrefix(object["vocab"], []byte("[")):
		return t.readUnigram(m, object["vocab"])
	case m.Type != "WordPiece" && (m.Type != "" || m.MostInWord == 0):
		return unsupported("model", m.Type)
	}
	if err := t.readVocabulary(object["vocab"]); err != nil {
		return err
	}
	t.unknown = t.find([]byte(m.UnknownToken))
	w := &wordPiece{trie: newTrie(&t.vocabulary, nil), unknown: t.unknown, mostCharacters: m.MostInWord}
	w.inside, t.model, t.subwordPrefix = w.walk([]byte(m.Prefix)), w, m.Prefix
	return nil
}

func (t *Tokenizer) readVocabulary(object []byte) error {
	var s jsonscan.Scanner
	var token values.Token
	s.Reset(object)
	s.Next(&token)
	if token.Kind != values.Object {
		return errVocabulary
	}
	for i := 0; ; i++ {
		key, more := s.Member(i)
		if !more {
			return nil
		}
		s.Next(&token)
		id, ok := values.PlainInteger(token.Text)
		if token.Kind != values.Number || !ok || id < 0 || id >= mostTokens {
			return errVocabulary
		}
		t.add(key, int(id))
	}
}

// eachPair visits a list of pairs, each a list of a text and a value. One that is a single text has no second.
func eachPair(list []byte, visit func(first []byte, second values.Token) error) error {
	var s jsonscan.Scanner
	var token values.Token
	var first []byte
	s.Reset(list)
	s.Next(&token)
	if token.Kind != values.List {
		return errVocabulary
	}
	for i := 0; s.Element(i); i++ {
		var second values.Token
		s.Next(&token)
		isList := token.Kind == values.List && s.Element(0)
		if isList {
			s.Next(&token)
		}
		first = append(first[:0], token.Text...)
		if isList && s.Element(1) {
			s.Next(&second)
		}
		if token.Kind != values.String || second.Kind >= values.List || isList && s.Element(2) {
			return errVocabulary
		} else if err := visit(first, second); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tokenizer) readBPE(m modelSettings, vocabulary, merges []byte) error {
	if m.Dropout != 0 {
		return unsupported("setting of BPE", "dropout")
	} else if err := t.readVocabulary(vocabulary); err != nil {
		return err
	}
	b := &bpe{
		vocabulary: &t.vocabulary, isByteLevel: t.isByteLevel, hasFallback: m.ByteFallback && !t.isByteLevel, fusesUnknown: m.FuseUnknown,
		takesWhole: m.IgnoreMerges, unknown: -1, prefix: m.Prefix, suffix: m.Suffix,
	}
	if m.UnknownToken != "" {
		b.unknown = t.find([]byte(m.UnknownToken))
	}
	found, err := t.readMerges(merges, len(m.Prefix))
	if err != nil {
		return err
	}
	t.model, t.unknown = b, b.unknown
	if !t.isByteLevel && !m.IgnoreMerges && !b.hasAffixes() {
		t.findWordStarts()
	}
	return b.prepare(found)
}

func (t *Tokenizer) readMerges(list []byte, prefixSize int) ([]merge, error) {
	merges := make([]merge, 0, t.tokens.Len())
	var joined []byte
	err := eachPair(list, func(left []byte, second values.Token) error {
		right := second.Text
		if second.Kind == values.Invalid {
			left, right, _ = bytes.Cut(left, []byte(" "))
		}
		joined = append(append(joined[:0], left...), right[min(prefixSize, len(right)):]...)
		own := merge{left: t.find(left), right: t.find(right), rank: int32(len(merges)), result: t.find(joined)}
		if min(own.left, own.right, own.result) < 0 {
			return fmt.Errorf("the merge of %s and %s is not in the vocabulary", display.Quote(left), display.Quote(right))
		}
		merges = append(merges, own)
		return nil
	})
	return merges, err
}

func (t *Tokenizer) readUnigram(m modelSettings, vocabulary []byte) error {
	u := &unigram{vocabulary: &t.vocabulary, unknown: -1, unknownScore: math.Inf(1)}
	var scores []float64
	err := eachPair(vocabulary, func(token []byte, second values.Token) error {
		score, err := parseScore(string(second.Text))
		t.add(token, len(scores))
		scores, u.unknownScore = append(scores, score), min(u.unknownScore, score-unknownPenalty)
		return err
	})
	if err != nil || m.UnknownID != nil && (*m.UnknownID < 0 || int(*m.UnknownID) >= len(scores)) {
		return errVocabulary
	} else if m.UnknownID != nil {
		u.unknown = *m.UnknownID
	}
	if m.ByteFallback && !t.canFallBack() {
		return unsupported("setting of Unigram", "byte_fallback without a token for every byte")
	}
	u.hasFallback = m.ByteFallback
	u.prepare(scores, nil)
	t.model, t.unknown = u, u.unknown
	return nil
}
