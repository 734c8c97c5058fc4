// Package tokens makes the features of the type tokens: their ids, and the masks that go with those.
//
// A record's own tokens come from a text, a prompt and its completion, a pair of texts, a list of words or a chat.
// They are then cut to max_length, put between the special tokens, and padded.
package tokens

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/tokenizer"
	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Feature is one of tokens. It never changes once it is loaded.
type Feature struct {
	Asked schema.Feature
	Key   string
	// Made has the column of the ids, and then those of their masks.
	Made []operator.Column
	// Text holds what is tokenized, Other the prompt or the second of a pair, and Tools those of a chat.
	Text, Other, Tools operator.Column
	// Untrained says why a record's loss mask has no 1, or is empty.
	Untrained operator.Column
	// Shared is what later steps know of the tokenizer.
	Shared operator.Tokens

	model    *tokenizer.Tokenizer
	template *chat.Template
	// frame has the special tokens around the record's own.
	frame tokenizer.PairLayout
	pad   int64
	// workers outlive their tasks, since each has a cache of words.
	workers sync.Pool
}

// Problem blames one of the feature's keys.
func (f *Feature) Problem(key string, err error) error {
	return schema.Problems{{Position: f.Asked.Position(key), Message: "feature " + display.Quote(f.Key) + ": " + err.Error()}}
}

// Load takes the tokenizer's files. Its error is a [schema.Problems].
func (f *Feature) Load(source tokenizer.Source) (err error) {
	var config tokenizer.Config
	if f.model, config, err = tokenizer.Load(source); err != nil {
		return f.Problem("tokenizer", fmt.Errorf("%s: %w", display.Escape(f.Asked.Tokenizer.Path), err))
	}
	f.Shared.File, f.Shared.Decode = f.model.File(), f.model.Decode
	f.Shared.Unknown = f.model.UnknownID()
	if f.Asked.Tokenizer.Chat {
		if f.template, err = chat.New(f.chatOptions(config)); err != nil {
			return f.Problem("chat", err)
		}
	}
	if err := f.findFrame(); err != nil {
		return err
	}
	if most := f.Asked.Length.Max; most > 0 && most <= f.framing() {
		return f.Problem("max_length", fmt.Errorf("max_length leaves no room beside %s", display.Count(f.framing(), "special token")))
	}
	return f.findPad(config)
}

// Vocabulary returns one more than the tokenizer's greatest id.
func (f *Feature) Vocabulary() int { return f.model.Size() }

// IgnoresTools reports whether the feature is given tools that its template has no use for.
func (f *Feature) IgnoresTools() bool {
	return f.Asked.Tokenizer.Tools != "" && !f.template.ReadsTools()
}

func (f *Feature) chatOptions(config tokenizer.Config) chat.Options {
	asked := f.Asked.Tokenizer
	options := chat.Options{
		Template: config.Template, ToolTemplate: config.ToolTemplate,
		Tokens: config.Tokens, ExtraTokens: config.ExtraTokens, Specials: f.model.SpecialTexts(),
		IsShareGPT: asked.Layout == schema.ShareGPT, Loss: asked.Loss, GenerationPrompt: asked.GenerationPrompt,
	}
	if asked.Variables != "" {
		options.Variables = []byte(asked.Variables)
	}
	options.Date, _ = time.Parse(time.DateOnly, asked.Date) // it has been checked, and is zero if there is none
	return options
}

func (f *Feature) findFrame() (err error) {
	asked := f.Asked.Tokenizer
	f.frame = tokenizer.PairLayout{}
	switch {
	case asked.Pair != "":
		if f.frame, err = f.model.Pair(!asked.NoSpecialTokens); err != nil {
			return f.Problem("pair", err)
		}
	case !asked.Chat && !asked.NoSpecialTokens:
		f.frame.Before, f.frame.After = f.model.Before, f.model.After
	}
	bos, err := f.find("bos", asked.BOS)
	if err != nil {
		return err
	}
	eos, err := f.find("eos", asked.EOS)
	f.frame.Before = slices.Concat(bos, f.frame.Before)
	f.frame.After = slices.Concat(f.frame.After, eos)
	f.frame.BeforeTypes = append(appendTimes(nil, f.frame.FirstType, len(bos)), f.frame.BeforeTypes...)
	f.frame.AfterTypes = appendTimes(slices.Clip(f.frame.AfterTypes), f.frame.SecondType, len(eos))
	return err
}

// framing counts the special tokens that every record gets.
func (f *Feature) framing() int {
	return len(f.frame.Before) + len(f.frame.Between) + len(f.frame.After)
}

func (f *Feature) findPad(config tokenizer.Config) error {
	given := f.Asked.Length.Pad
	if given == "true" {
		text := f.model.PadText(config)
		if text == "" {
			return f.Problem("pad", errors.New("the tokenizer names no pad token; give pad a token's text or id"))
		}
		quoted, _ := json.Marshal(text) // a string always can be
		given = string(quoted)
	}
	ids, err := f.find("pad", given)
	if ids != nil {
		f.pad = ids[0]
	}
	return err
}

// find takes a key's value: a token's text or id as JSON, or nothing.
func (f *Feature) find(key, given string) ([]int64, error) {
	var text string
	var id int64
	switch {
	case given == "":
		return nil, nil
	case json.Unmarshal([]byte(given), &id) == nil && id >= 0 && id < int64(f.model.Size()):
		return []int64{id}, nil
	case json.Unmarshal([]byte(given), &text) == nil && f.model.ID(text) >= 0:
		return []int64{int64(f.model.ID(text))}, nil
	}
	special := f.model.SpecialTexts()
	advice := display.Suggest(text, special)
	if advice == "" && len(special) > 0 {
		advice = "; give a token's id or its text, such as " + display.Quote(special[0])
	}
	return nil, f.Problem(key, fmt.Errorf("the tokenizer has no token %s%s", display.Excerpt(given), advice))
}

func appendTimes(list []int64, value int64, times int) []int64 {
	for range times {
		list = append(list, value)
	}
	return list
}
