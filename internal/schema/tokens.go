package schema

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/support/display"
)

// A Tokenizer says how a feature of the type tokens is made from text.
type Tokenizer struct {
	// Path is a tokenizer.json, a SentencePiece model, a folder that holds one, or hf://NAME[@REVISION].
	Path string
	// NoSpecialTokens leaves out those that the tokenizer itself adds.
	NoSpecialTokens bool
	// BOS and EOS each add a token, given as JSON: its text or its id.
	BOS, EOS string
	// A special token's text inside the data stays text, or becomes that token. With neither, its record is bad.
	SpecialAsText, SpecialAsToken bool

	// Prompt names a field that goes before the text and is not trained on. Pair names a second text.
	Prompt, Pair string
	// Words takes a list of words in place of a text.
	Words bool

	// Chat renders a list of messages with the tokenizer's template. Tools names a JSON feature with the tools that it is given.
	Chat  bool
	Tools string
	// Layout is "sharegpt" for messages of from and value. Loss is "last_turn" or "all", in place of all the assistant's turns.
	Layout, Loss string
	// GenerationPrompt ends the chat with the assistant's header, and makes no loss mask.
	GenerationPrompt bool
	// Variables is a JSON object of values for the template, and Date the day that it takes for today, such as 2025-01-31.
	Variables, Date string
}

// Values of a Tokenizer's Layout and Loss.
const (
	ShareGPT       = "sharegpt"
	LossOfLastTurn = "last_turn"
	LossOfAll      = "all"
)

// What follows a feature's name in the names of those that describe its tokens.
const (
	LossMaskSuffix = "_loss_mask"
	typeIDsSuffix  = "_type_ids"
	wordIDsSuffix  = "_word_ids"
)

// OtherField returns the name of the prompt or of the second text, or "".
func (t *Tokenizer) OtherField() string { return cmp.Or(t.Prompt, t.Pair) }

// HasLossMask reports whether the feature comes with one.
func (t *Tokenizer) HasLossMask() bool { return (t.Chat || t.Prompt != "") && !t.GenerationPrompt }

// finishedTokens returns the ids, their mask if they are padded, and then whichever they have of loss mask, type ids and word ids.
func (f Feature) finishedTokens() []Feature {
	ids := Feature{Name: f.Name, DType: Int32, SequenceRank: 1, Unstored: f.Unstored, at: f.at}
	ids.Optional = f.Optional && f.Default == ""
	finished := f.Length.Apply(ids)
	add := func(isWanted bool, suffix string) {
		if mask := finished[0]; isWanted {
			mask.Name += suffix
			finished = append(finished, mask)
		}
	}
	add(f.Tokenizer.HasLossMask(), LossMaskSuffix)
	add(f.Tokenizer.Pair != "", typeIDsSuffix)
	add(f.Tokenizer.Words, wordIDsSuffix)
	return finished
}

// withTokens adds the keys of a feature of tokens.
func (d *Decoder) withTokens(f *Feature, keys Keys) Keys {
	t := &f.Tokenizer
	maps.Copy(keys, Keys{
		"tokenizer": func(n *yaml.Node) {
			t.Path = n.Value
			if !strings.HasPrefix(n.Value, "hf://") {
				t.Path = d.resolvedPath(n)
			}
		},
		"special_tokens": func(n *yaml.Node) { t.NoSpecialTokens = !d.Flag(n) },
		"bos":            func(n *yaml.Node) { t.BOS = string(d.appendJSON(nil, n)) },
		"eos":            func(n *yaml.Node) { t.EOS = string(d.appendJSON(nil, n)) },
		"special_in_text": func(n *yaml.Node) {
			choice := d.Choice(n, "special_in_text", "token", "text")
			t.SpecialAsText, t.SpecialAsToken = choice == "text", choice == "token"
		},
		"prompt": func(n *yaml.Node) { t.Prompt = d.Text(n) },
		"pair":   func(n *yaml.Node) { t.Pair = d.Text(n) },
		"words":  func(n *yaml.Node) { t.Words = d.Flag(n) },
		"chat":   func(n *yaml.Node) { d.chat(n, t, f.at) },
		"tools":  func(n *yaml.Node) { t.Tools = d.Text(n) },
	})
	return keys
}

// AsMessagesOrText returns a feature of JSON whose cells stay strings, since an answer such as 42 or "hi" is no JSON.
func (f Feature) AsMessagesOrText() Feature {
	f.Type, f.mayBePlainText = JSON, true
	return f
}

// MayBePlainText reports whether the feature comes from AsMessagesOrText.
func (f *Feature) MayBePlainText() bool { return f.mayBePlainText }

// variables refuses the words that other readers of YAML take for a bool, since a template takes any text for true.
func (d *Decoder) variables(node *yaml.Node) string {
	for i := 1; i < len(node.Content); i += 2 {
		value := node.Content[i]
		if value.Style == 0 && slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(value.Value)) {
			d.Problem(value, "write true or false, or put %s in quotes if it is text", value.Value)
		}
	}
	return string(d.appendJSON(nil, node))
}

// chat leaves the defaults empty, so that stating one changes no fingerprint.
func (d *Decoder) chat(node *yaml.Node, t *Tokenizer, at Positions) {
	if node.Kind == yaml.ScalarNode {
		t.Chat = d.Flag(node)
		return
	}
	t.Chat = true
	d.Fields(node, "chat", at, "chat.", Keys{
		"layout": func(n *yaml.Node) {
			t.Layout = strings.TrimPrefix(d.Choice(n, "layout", "messages", ShareGPT), "messages")
		},
		"loss": func(n *yaml.Node) {
			t.Loss = strings.TrimPrefix(d.Choice(n, "loss", "assistant", LossOfLastTurn, LossOfAll), "assistant")
		},
		"generation_prompt": func(n *yaml.Node) { t.GenerationPrompt = d.Flag(n) },
		"variables":         func(n *yaml.Node) { t.Variables = d.variables(n) },
		"date":              func(n *yaml.Node) { t.Date = d.filledIn(n) },
	})
}

func (c featureCheck) checkTokens() {
	t := &c.Tokenizer
	_, dateErr := time.Parse(time.DateOnly, t.Date)
	var variables map[string]json.RawMessage
	switch {
	case t.Tools != "" && !t.Chat:
		c.problem("tools", "tools needs chat: true")
	case !t.Chat && (t.Layout+t.Loss+t.Variables+t.Date != "" || t.GenerationPrompt):
		c.problem("chat", "a layout, a loss, a generation prompt, variables and a date are only for a chat")
	case t.Pair != "" && (t.Chat || t.Prompt != ""):
		c.problem("pair", "pair joins two plain texts, so it goes with neither chat nor prompt")
	case t.Words && (t.Chat || t.Prompt != ""):
		c.problem("words", "words takes a list of words, so it goes with neither chat nor prompt")
	case t.Layout != "" && t.Layout != ShareGPT:
		c.problem("chat.layout", "%s", NotOneOf("layout", t.Layout, []string{ShareGPT}))
	case t.Loss != "" && t.Loss != LossOfLastTurn && t.Loss != LossOfAll:
		c.problem("chat.loss", "%s", NotOneOf("loss", t.Loss, []string{LossOfLastTurn, LossOfAll}))
	case t.GenerationPrompt && t.Loss != "":
		c.problem("chat.loss", "generation_prompt makes no loss mask, so it takes no loss")
	case t.Date != "" && dateErr != nil:
		c.problem("chat.date", "want a date such as 2025-01-31, got %s", display.Quote(t.Date))
	case t.Variables != "" && (json.Unmarshal([]byte(t.Variables), &variables) != nil || variables == nil):
		c.problem("chat.variables", "variables is a mapping of names to values, such as {enable_thinking: false}")
	}
}
