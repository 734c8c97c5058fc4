package tokenizer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
)

// otherIDs has the classes of transformers, and the types of their models, that shift a SentencePiece model's ids
// or change the text before it. The names are in lower case and without punctuation.
var otherIDs = strings.Fields(`albert barthez bartpho camembert cpm layoutxlm m2m100 marian mbart mbart50 mluke nllb nllbmoe pegasus
	plbart seamlessm4t siglip speech2text speechtotext xglm xlmprophetnet xlmroberta xlmrobertaxl xlnet xmod`)

func describesOtherIDs(reason string, args ...any) error {
	return fmt.Errorf("the folder describes other ids than its SentencePiece model gives: %s; "+
		"give a tokenizer.json, or for the model's own ids put it in a folder by itself", fmt.Sprintf(reason, args...))
}

// amendSentencePiece leaves a model without a configuration as sentencepiece has it, where no text is a special token.
func (t *Tokenizer) amendSentencePiece(s Source, c *settings) error {
	if err := c.findClass(s); err != nil {
		return err
	}
	if err := t.checkOwnIDs(s, c); err != nil {
		return err
	}
	if s.Beside[configFile] == nil && len(c.named())+len(c.Listed)+len(c.Templates) == 0 {
		return nil
	}
	c.assume(classRoles[c.Class], t)
	c.assume(t.sentence.roles, t)
	a := t.newAdder()
	for _, id := range t.sentence.controls {
		a.put(addedToken{Content: string(t.text(id)), Special: true})
	}
	if c.Class == "T5" && len(c.Listed) == 0 {
		a.addSentinels(*cmp.Or(c.ExtraIDs, new(100)))
	}
	if err := a.addListed(c); err != nil {
		return err
	}
	a.addNamed(c)
	for i := range t.added {
		token := &t.added[i]
		// Llama's class finds the pieces that the model's maker defined before it puts a space in front.
		token.isPiece = token.isPiece && (!c.isLlama() || !t.sentence.addsPrefix)
		token.Normalized = token.isPiece
		isOwn := token.isPiece || token.Special && int(t.find([]byte(token.Content))) == token.ID
		t.isAmended = t.isAmended || !isOwn
	}
	t.placePrefix(c)
	return nil
}

// typeClasses has the class that a type of model takes, where that matters.
var typeClasses = map[string]string{"t5": "T5", "mt5": "T5"}

// findClass asks the network's configuration if the tokenizer's names no class.
func (c *settings) findClass(s Source) error {
	var network struct {
		Type  string `json:"model_type"`
		Class string `json:"tokenizer_class"`
	}
	err := s.decode(networkFile, &network)
	c.Class = cmp.Or(c.Class, className(network.Class), typeClasses[network.Type], network.Type)
	return err
}

func (c *settings) isLlama() bool { return c.Class == "Llama" || c.Class == "CodeLlama" }

func (t *Tokenizer) checkOwnIDs(s Source, c *settings) error {
	if slices.Contains(otherIDs, strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(c.Class))) {
		return describesOtherIDs("it is for %s", display.Quote(c.Class))
	}
	if s.Beside[jsonFile] == nil {
		return nil
	}
	var twin Tokenizer
	if err := twin.readModel(members(members(trimJSON(s.Beside[jsonFile]))["model"])); err != nil {
		return fmt.Errorf("%s: %w", jsonFile, err)
	}
	for number, id := range t.ids {
		text := t.tokens.At(number)
		if other := twin.find(text); other >= 0 && other != id {
			return describesOtherIDs("%s is %d in %s and %d in the model", display.Quote(text), other, jsonFile, id)
		}
	}
	return nil
}

// addSentinels adds those of T5, whose ids fall as their numbers rise.
func (a *adder) addSentinels(count int) {
	for number := min(count, mostSentinels) - 1; number >= 0; number-- {
		a.put(addedToken{Content: fmt.Sprintf("<extra_id_%d>", number), Special: true})
	}
}

const mostSentinels = 1 << 16

// addListed takes a new text for one of the model's ids as that piece's new name.
func (a *adder) addListed(c *settings) error {
	for _, id := range slices.Sorted(maps.Keys(c.Listed)) {
		token := c.Listed[id]
		token.ID = a.idOf(token.Content)
		if token.ID == a.nextID && id >= 0 && id < len(a.t.numbers) {
			token.ID = id
		}
		if token.ID != id {
			return describesOtherIDs("%s is listed as %d and would be %d", display.Quote(token.Content), id, token.ID)
		}
		token.Special = token.Special || c.hasRole(token)
		a.putWithID(addedToken(token))
	}
	return nil
}

// placePrefix decides whether the text after an added token begins with a space of its own, as the whole text does.
func (t *Tokenizer) placePrefix(c *settings) {
	isLlama := c.isLlama()
	first := *t.sentence
	if isLlama && first.addsPrefix && !*cmp.Or(c.AddPrefixSpace, new(true)) {
		first.addsPrefix, t.isAmended = false, true
	}
	later := first
	later.addsPrefix = first.addsPrefix && (c.Class == "T5" || *cmp.Or(c.Legacy, new(!isLlama)))
	later.sharesPrefix = isLlama
	t.sentence = &first
	t.normalizers, t.laterNormalizers = []normalizer{first.normalize}, []normalizer{later.normalize}
}
