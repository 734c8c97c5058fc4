// Package tokenizer gives the token ids that Hugging Face's tokenizers and SentencePiece give, from their own files.
//
// A text is first cut at the added tokens. Each piece between them is normalized, cut at the added tokens
// that are matched after that, and split into words. The model turns each word into ids, which an Encoder remembers.
//
// Parse reads the tokenizer's own file, and Load also what its folder adds.
package tokenizer

import (
	"bytes"
	"cmp"
	"fmt"
	"sync"

	"github.com/recordmill/recordmill/internal/columns/textset"
	"github.com/recordmill/recordmill/internal/values"
)

// A Tokenizer never changes, and goroutines share it.
type Tokenizer struct {
	// Before and After are the special tokens that it puts around a text.
	Before, After []int64

	file []byte
	vocabulary
	added           []addedToken
	addedByID       map[int]*addedToken
	raw, normalized addedTokens
	// isAmended says that the folder gives it other ids than its file does.
	isAmended bool
	// laterNormalizers, if set, are for the text after an added token.
	normalizers, laterNormalizers []normalizer
	splitters                     []splitter
	model                         model
	// unknown is the id that the model gives to what it has no token for, or -1.
	unknown int32
	pair    PairLayout
	pairErr error

	// isByteLevel says that the model takes a word's bytes, where its file has a character for each.
	isByteLevel bool
	// marksFirst says that a splitter needs a piece's lead.
	marksFirst bool
	// separators is nil for most tokenizers.
	separators *separators
	// byteLevelStage, if positive, is the stage after a ByteLevel that has split the text into words.
	byteLevelStage, cachedStage int
	// subwordPrefix marks the tokens inside a word.
	subwordPrefix string
	// sentence is set for a SentencePiece model.
	sentence *sentenceModel
}

// A model appends the ids of one word. It reports false for one that it cannot write.
type model interface {
	appendIDs(dst []int64, word []byte, s *scratch) (_ []int64, ok bool)
}

// A vocabulary holds the model's tokens as their file writes them.
type vocabulary struct {
	tokens textset.Set
	// ids is by a token's number in the set, and numbers the inverse, with -1 for a gap.
	ids, numbers []int32
}

const mostTokens = 1 << 24

func (v *vocabulary) add(token []byte, id int) {
	number := v.tokens.Add(token)
	for number >= len(v.ids) {
		v.ids = append(v.ids, 0)
	}
	for id >= len(v.numbers) {
		v.numbers = append(v.numbers, -1)
	}
	v.ids[number], v.numbers[id] = int32(id), int32(number)
}

// find returns a token's id, or -1.
func (v *vocabulary) find(token []byte) int32 {
	if number := v.tokens.Find(token); number >= 0 {
		return v.ids[number]
	}
	return -1
}

// text returns that of an id, or nil.
func (v *vocabulary) text(id int) []byte {
	if id < 0 || id >= len(v.numbers) || v.numbers[id] < 0 {
		return nil
	}
	return v.tokens.At(int(v.numbers[id]))
}

// last is the latest tokenizer to be parsed. A worker compiles its spec for each bundle, and a watch for each round.
var last struct {
	sync.Mutex
	tokenizer *Tokenizer
}

// Parse reads a tokenizer.json or a SentencePiece model, and keeps the content.
// One with a part that is not implemented gives an error that names it.
func Parse(content []byte) (t *Tokenizer, err error) {
	last.Lock()
	defer last.Unlock()
	if last.tokenizer != nil && bytes.Equal(last.tokenizer.file, content) {
		return last.tokenizer, nil
	}
	loadClasses()
	t = &Tokenizer{file: content, unknown: -1, pair: PairLayout{SecondType: 1}}
	if isJSON(content) {
		err = t.readJSON(trimJSON(content))
	} else {
		err = t.readSentencePiece(content)
	}
	if err != nil {
		return nil, err
	}
	t.indexAdded()
	last.tokenizer = t
	return t, nil
}

func trimJSON(content []byte) []byte { return bytes.TrimLeft(content, "\ufeff \t\r\n") }

func isJSON(content []byte) bool { return bytes.HasPrefix(trimJSON(content), []byte("{")) }

func unsupported(what string, name any) error {
	return fmt.Errorf("the %s %q is not implemented", what, fmt.Sprint(name))
}

// Size returns one more than the greatest id.
func (t *Tokenizer) Size() int {
	size := len(t.numbers)
	for _, token := range t.added {
		size = max(size, token.ID+1)
	}
	return size
}

// ID returns that of the token with a text, or -1.
func (t *Tokenizer) ID(text string) int {
	for _, token := range t.added {
		if token.Content == text {
			return token.ID
		}
	}
	return int(t.find(values.View(text)))
}

// UnknownID returns the id that stands for what the model has no token for, or -1.
func (t *Tokenizer) UnknownID() int64 { return int64(t.unknown) }

// SpecialTexts returns those of the special tokens.
func (t *Tokenizer) SpecialTexts() (texts []string) {
	for _, token := range t.added {
		if token.Special {
			texts = append(texts, token.Content)
		}
	}
	return texts
}

// PadText returns that of the pad token, or "". Older configurations leave it to their model's class, which has it under a usual name.
func (t *Tokenizer) PadText(config Config) string {
	text := config.Tokens["pad_token"]
	if t.sentence != nil {
		text = cmp.Or(text, t.sentence.padText)
	}
	for _, special := range t.SpecialTexts() {
		if text == "" && (special == "[PAD]" || special == "<pad>") {
			text = special
		}
	}
	return text
}
