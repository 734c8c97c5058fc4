package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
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
	Single, Pair  []templatePiece
	SpecialTokens map[string]struct{ IDs []int64 } `json:"special_tokens"`
}

// eachMember visits the text of each of an object's.
// The large ones are read without encoding/json, which would take most of a small build.
func eachMember(object []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var s jsonscan.Scanner
		var token values.Token
		s.Reset(object)
		s.Next(&token)
		for i := 0; token.Kind == values.Object; i++ {
			key, more := s.Member(i)
			if !more || !yield(string(key), s.Source(s.Mark())) {
				return
			}
		}
	}
}

func members(object []byte) map[string][]byte { return maps.Collect(eachMember(object)) }

// joinMembers is the reverse of members, for an object that has some.
func joinMembers(members map[string][]byte) []byte {
	object := []byte{'{'}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		quoted, _ := json.Marshal(key) // a string always can be
		object = fmt.Appendf(object, "%s:%s,", quoted, members[key])
	}
	object[len(object)-1] = '}'
	return object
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
	if err := decode(top, &file, "model"); err != nil {
		return err
	}
	isLocal, err := t.addNormalizer(cmp.Or(file.Normalizer, &nothing))
	if err != nil {
		return err
	}
	dropsSpace, err := t.addSplitter(cmp.Or(file.PreTokenizer, &nothing))
	if err != nil {
		return err
	}
	if _, err := t.addProcessor(cmp.Or(file.PostProcessor, &nothing)); err != nil {
		return err
	}
	if err := t.readModel(members(top["model"])); err != nil {
		return err
	}
	if isLocal && dropsSpace && !t.marksFirst && !t.isByteLevel {
		keepsPunctuation := file.Normalizer == nil || file.Normalizer.Type == "BertNormalizer"
		t.findSeparators(keepsPunctuation && file.PreTokenizer.Type == "BertPreTokenizer")
	}
	a := t.newAdder()
	for _, token := range file.Added {
		a.put(token)
	}
	return nil
}

// nothing stands for a part that is null.
var nothing = part{Type: "Sequence"}
