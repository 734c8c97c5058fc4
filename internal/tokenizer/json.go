package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/jsonscan"
	"github.com/recordmill/recordmill/internal/values"
)

// A part is a normalizer, a pre-tokenizer or a post-processor, with the keys of them all.
type part struct {
	Type                                   string
	Normalizers, Pretokenizers, Processors []*part

	CleanText          bool  `json:"clean_text"`
	HandleChineseChars bool  `json:"handle_chinese_chars"`
	StripAccents       *bool `json:"strip_accents"`
	StripLeft          bool  `json:"strip_left"`
	StripRight         bool  `json:"strip_right"`
	Lowercase, Invert  bool
	Charsmap           string `json:"precompiled_charsmap"`
	Pattern            pattern

	Prepend, Content, Behavior, Replacement, Delimiter string
	AddPrefixSpace                                     *bool  `json:"add_prefix_space"`
	UseRegex                                           *bool  `json:"use_regex"`
	PrependScheme                                      string `json:"prepend_scheme"`
	IndividualDigits                                   bool   `json:"individual_digits"`
	Split                                              *bool

	// Cls and Sep are each a text and an id.
	Cls, Sep      [2]any
	Single        []struct{ SpecialToken, Sequence *struct{ ID string } }
	SpecialTokens map[string]struct{ IDs []int64 } `json:"special_tokens"`
}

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

// members returns the text of each of an object's. The large ones are read without encoding/json, which would take most of a small build.
func members(object []byte) map[string][]byte {
	var s jsonscan.Scanner
	var token values.Token
	found := map[string][]byte{}
	s.Reset(object)
	s.Next(&token)
	for i := 0; token.Kind == values.Object; i++ {
		key, more := s.Member(i)
		if !more {
			break
		}
		name := string(key)
		found[name] = s.Source(s.Mark())
	}
	return found
}

// decode reads all members but those that are left out.
func decode(object map[string][]byte, into any, leftOut ...string) error {
	small := map[string]json.RawMessage{}
	for name, text := range object {
		if !slices.Contains(leftOut, name) {
			small[name] = text
		}
	}
	text, err := json.Marshal(small)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func (t *Tokenizer) readJSON(content []byte) error {
	if err := new(jsonscan.Scanner).Check(content); err != nil {
		return err
	}
	var file struct {
		Normalizer    *part
		PreTokenizer  *part        `json:"pre_tokenizer"`
		PostProcessor *part        `json:"post_processor"`
		Added         []addedToken `json:"added_tokens"`
	}
	top := members(content)
	if top["model"] == nil {
		return errors.New("it is no tokenizer.json: it has no model")
	}
	loadClasses()
	err, isLocal, dropsSpace := decode(top, &file, "model"), true, false
	if err == nil && file.Normalizer != nil {
		isLocal, err = t.addNormalizer(file.Normalizer)
	}
	if err == nil && file.PreTokenizer != nil {
		dropsSpace, err = t.addSplitter(file.PreTokenizer)
	}
	if err == nil && file.PostProcessor != nil {
		err = t.addProcessor(file.PostProcessor)
	}
	if err == nil {
		err = t.readModel(members(top["model"]))
	}
	t.added = file.Added
	if err == nil && isLocal && dropsSpace {
		t.isSeparator = new([256]bool)
		for _, c := range []byte(" \t\n\r") {
			normalized, _ := t.normalize([]byte{'a', c, 'a'}, new([2][]byte))
			t.isSeparator[c] = len(bytes.FieldsFunc(normalized, isSpace)) == 2 && len(normalized) == 3
		}
	}
	t.numberAdded()
	return err
}

// numberAdded gives the added tokens the ids that the library does, whatever the file says.
func (t *Tokenizer) numberAdded() {
	next := t.tokens.Len()
	for i := range t.added {
		t.added[i].ID = int(t.find([]byte(t.added[i].Content)))
		if t.added[i].ID < 0 {
			t.added[i].ID, next = next, next+1
		}
	}
}

func (t *Tokenizer) addProcessor(p *part) error {
	var before, after []int64
	switch p.Type {
	case "Sequence":
		for _, inner := range p.Processors {
			if err := t.addProcessor(inner); err != nil {
				return err
			}
		}
	case "ByteLevel":
	case "BertProcessing", "RobertaProcessing":
		first, _ := p.Cls[1].(float64)
		last, _ := p.Sep[1].(float64)
		before, after = []int64{int64(first)}, []int64{int64(last)}
	case "TemplateProcessing":
		side, texts := &before, 0
		for _, piece := range p.Single {
			if piece.SpecialToken != nil {
				*side = append(*side, p.SpecialTokens[piece.SpecialToken.ID].IDs...)
			} else {
				side, texts = &after, texts+1
			}
		}
		if texts != 1 {
			return unsupported("post-processor", "TemplateProcessing that does not have the text once")
		}
	default:
		return unsupported("post-processor", p.Type)
	}
	t.Before, t.After = append(before, t.Before...), append(t.After, after...)
	return nil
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
	w := &wordPiece{trie: newTrie(&t.vocabulary, func(int32) bool { return true }), unknown: t.find([]byte(m.UnknownToken)), mostCharacters: m.MostInWord}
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
	var found [][3]int32
	var joined []byte
	err := eachPair(merges, func(left []byte, second values.Token) error {
		right := second.Text
		if second.Kind == values.Invalid {
			left, right, _ = bytes.Cut(left, []byte(" "))
		}
		joined = append(append(joined[:0], left...), right[min(len(m.Prefix), len(right)):]...)
		found = append(found, [3]int32{t.find(left), t.find(right), t.find(joined)})
		if slices.Min(found[len(found)-1][:]) < 0 {
			return fmt.Errorf("the merge of %s and %s is not in the vocabulary", display.Quote(left), display.Quote(right))
		}
		return nil
	})
	b.prepare(len(found))
	for rank, ids := range found {
		b.addMerge(ids[0], ids[1], int32(rank), ids[2])
	}
	t.model = b
	if !t.isByteLevel && !m.IgnoreMerges && m.Prefix+m.Suffix == "" {
		t.findWordStarts()
	}
	return err
}

func (t *Tokenizer) readUnigram(m modelSettings, vocabulary []byte) error {
	u := &unigram{vocabulary: &t.vocabulary, unknown: -1, unknownScore: math.Inf(1)}
	err := eachPair(vocabulary, func(token []byte, second values.Token) error {
		score, err := parseScore(string(second.Text))
		t.add(token, len(u.scores))
		u.scores, u.unknownScore = append(u.scores, score), min(u.unknownScore, score-unknownPenalty)
		return err
	})
	if err != nil || m.UnknownID != nil && (*m.UnknownID < 0 || int(*m.UnknownID) >= len(u.scores)) {
		return errVocabulary
	} else if m.UnknownID != nil {
		u.unknown = *m.UnknownID
	}
	if m.ByteFallback && !t.canFallBack() {
		return unsupported("setting of Unigram", "byte_fallback without a token for every byte")
	}
	u.trie, u.hasFallback, t.model = newTrie(&t.vocabulary, func(int32) bool { return true }), m.ByteFallback, u
	return nil
}
