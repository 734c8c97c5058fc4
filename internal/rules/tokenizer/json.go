package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// A part is a normalizer, a pre-tokenizer or a post-processor, with the keys of them all.
type part struct {
	Type                                   string
	Normalizers, Pretokenizers, Processors []part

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
		for i := range p.Processors {
			if err := t.addProcessor(&p.Processors[i]); err != nil {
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
