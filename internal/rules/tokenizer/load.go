package tokenizer

import (
	"maps"
	"slices"
)

// Load reads a tokenizer with all that its folder says about it, as transformers does.
func Load(s Source) (*Tokenizer, Config, error) {
	c, err := s.readSettings()
	if err != nil {
		return nil, Config{}, err
	}
	model, err := c.overridden(s.Model)
	if err != nil {
		return nil, Config{}, err
	}
	parsed, err := Parse(model)
	if err != nil {
		return nil, Config{}, err
	}
	t := *parsed
	t.added = slices.Clone(t.added)
	if t.sentence != nil {
		err = t.amendSentencePiece(s, c)
	} else {
		t.amendJSON(c)
	}
	if err != nil {
		return nil, Config{}, err
	}
	t.indexAdded()
	return &t, c.config(), nil
}

// classRoles has the special tokens that a class of transformers has unless the configuration names others.
var classRoles = map[string]map[string]string{
	"GPT2":    {"bos_token": "<|endoftext|>", "eos_token": "<|endoftext|>", "unk_token": "<|endoftext|>"},
	"GPTNeoX": {"bos_token": "<|endoftext|>", "eos_token": "<|endoftext|>", "unk_token": "<|endoftext|>"},
	"Qwen2":   {"eos_token": "<|endoftext|>", "unk_token": "<|endoftext|>", "pad_token": "<|endoftext|>"},
	"Llama":   {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"},
	"Gemma":   {"bos_token": "<bos>", "eos_token": "<eos>", "unk_token": "<unk>", "pad_token": "<pad>"},
	"T5":      {"eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"},
	"Bert":    {"unk_token": "[UNK]", "sep_token": "[SEP]", "pad_token": "[PAD]", "cls_token": "[CLS]", "mask_token": "[MASK]"},
}

// assume gives a token to each role that the configuration does not mention, if the tokenizer has it.
func (c *settings) assume(roles map[string]string, t *Tokenizer) {
	for role, text := range roles {
		if _, isSet := c.roles[role]; !isSet && t.ID(text) >= 0 {
			c.roles[role] = listedToken{Content: text, Special: true}
		}
	}
}

// amendJSON adds the tokens that only the folder lists. As in the library, they get the next free ids, whatever it says.
func (t *Tokenizer) amendJSON(c *settings) {
	c.assume(classRoles[c.Class], t)
	own := slices.Clone(t.added)
	a := t.newAdder()
	for _, id := range slices.Sorted(maps.Keys(c.Listed)) {
		// tokenizer.json goes before added_tokens.json, but after added_tokens_decoder.
		if !c.isOlder || t.addedByID[id] == nil {
			token := c.Listed[id]
			token.Special = token.Special || !a.has(token) && c.hasRole(token)
			a.put(addedToken(token))
		}
	}
	a.addNamed(c)
	t.isAmended = !slices.Equal(own, t.added)
}

func (c *settings) hasRole(token listedToken) bool {
	for _, named := range c.roles {
		if named.Content == token.Content {
			return true
		}
	}
	return false
}

// An adder gives ids to added tokens as the library does.
type adder struct {
	t *Tokenizer
	// places has the index of each added token by its text.
	places map[string]int
	nextID int
}

func (t *Tokenizer) newAdder() *adder {
	a := &adder{t: t, places: map[string]int{}, nextID: t.tokens.Len()}
	for i, token := range t.added {
		a.places[token.Content] = i
		a.nextID = max(a.nextID, token.ID+1)
	}
	return a
}

// has reports whether the token is there with the same properties.
func (a *adder) has(token listedToken) bool {
	i, isThere := a.places[token.Content]
	if !isThere {
		return false
	}
	token.ID = a.t.added[i].ID
	return addedToken(token) == a.t.added[i]
}

// idOf returns the id that a text has or would get.
func (a *adder) idOf(text string) int {
	if i, isThere := a.places[text]; isThere {
		return a.t.added[i].ID
	}
	if id := a.t.find([]byte(text)); id >= 0 {
		return int(id)
	}
	return a.nextID
}

// put adds a token, or replaces the one with its text.
func (a *adder) put(token addedToken) {
	token.ID = a.idOf(token.Content)
	a.putWithID(token)
}

func (a *adder) putWithID(token addedToken) {
	if i, isThere := a.places[token.Content]; isThere {
		a.t.added[i] = token
	} else if token.Content != "" {
		a.places[token.Content] = len(a.t.added)
		a.t.added = append(a.t.added, token)
		a.nextID = max(a.nextID, token.ID+1)
	}
}

// addNamed adds the special tokens that the configuration names and no list has.
func (a *adder) addNamed(c *settings) {
	for _, token := range c.named() {
		if _, isThere := a.places[token.Content]; !isThere {
			token.Special = token.Special || c.hasRole(token)
			a.put(addedToken(token))
		}
	}
}
