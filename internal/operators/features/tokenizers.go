package features

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/tokenizer"
	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
	"github.com/recordmill/recordmill/internal/support/display"
)

// TokenizerSetting stands before a feature's key in the name under which a manifest has its tokenizer's hash.
const TokenizerSetting = "tokenizer of "

func (s *step) tokenizings() (all []*tokenizing) {
	for _, leaf := range slices.Sorted(maps.Keys(s.tokens)) {
		all = append(all, s.tokens[leaf])
	}
	return all
}

// findTokenizers returns their content by path, since workers may not see the launcher's disk.
func (s *step) findTokenizers(ctx context.Context, hashes map[string]string) (any, error) {
	found := map[string]tokenizer.Source{}
	for _, t := range s.tokenizings() {
		settings := t.asked.Tokenizer
		source, isKnown := found[settings.Path]
		if !isKnown {
			var err error
			if source, err = tokenizer.Find(ctx, settings.Path); errors.Is(err, fs.ErrNotExist) {
				return nil, t.problem("tokenizer", err)
			} else if err != nil {
				return nil, fmt.Errorf("feature %s: %w", display.Quote(t.key), err)
			}
		}
		hash := source.Hash(settings.Chat || t.asked.Length.Pad == "true")
		name := TokenizerSetting + t.key
		if s.site.Number > 0 {
			name = s.site.Title() + ": " + name
		}
		found[settings.Path], hashes[name] = source, hash
	}
	return found, nil
}

func (s *step) loadTokenizers(_ context.Context, found any, _ func(string)) error {
	sources, err := operator.FilesAs[map[string]tokenizer.Source](found)
	if err != nil {
		return err
	}
	for _, t := range s.tokenizings() {
		if key, err := t.load(sources[t.asked.Tokenizer.Path]); err != nil {
			return t.problem(key, err)
		}
	}
	return nil
}

// load returns the key of the spec that is at fault, with an error.
func (t *tokenizing) load(source tokenizer.Source) (key string, err error) {
	var config tokenizer.Config
	t.model, config, err = tokenizer.Load(source)
	if err != nil {
		return "tokenizer", fmt.Errorf("%s: %w", display.Escape(t.asked.Tokenizer.Path), err)
	}
	t.shared = operator.Tokens{File: t.model.File(), Decode: t.model.Decode}
	t.before, t.after = nil, nil
	if t.asked.Tokenizer.Chat {
		if t.template, err = chat.New(chat.Options{Template: config.Template, Tokens: config.Tokens, Specials: t.model.SpecialTexts()}); err != nil {
			return "chat", err
		}
	} else if !t.asked.Tokenizer.NoSpecialTokens {
		t.before, t.after = t.model.Before, t.model.After
	}
	pad := t.asked.Length.Pad
	if pad == "true" {
		text := t.model.PadText(config)
		if text == "" {
			return "pad", errors.New("the tokenizer names no pad token; give pad a token's text or id")
		}
		quoted, _ := json.Marshal(text) // a string always can be
		pad = string(quoted)
	}
	ids := map[string][]int64{}
	for _, given := range [][2]string{{"bos", t.asked.Tokenizer.BOS}, {"eos", t.asked.Tokenizer.EOS}, {"pad", pad}} {
		if ids[given[0]], err = t.find(given[1]); err != nil {
			return given[0], err
		}
	}
	t.before, t.after, t.pad = slices.Concat(ids["bos"], t.before), slices.Concat(t.after, ids["eos"]), append(ids["pad"], 0)[0]
	if special := len(t.before) + len(t.after); t.asked.Length.Max > 0 && t.asked.Length.Max <= special {
		return "max_length", fmt.Errorf("max_length leaves no room beside %s", display.Count(special, "special token"))
	}
	return "", nil
}

// find takes a token's text or id as JSON, or nothing.
func (t *tokenizing) find(given string) ([]int64, error) {
	var text string
	var id int64
	switch {
	case given == "":
		return nil, nil
	case json.Unmarshal([]byte(given), &id) == nil && id >= 0 && id < int64(t.model.Size()):
		return []int64{id}, nil
	case json.Unmarshal([]byte(given), &text) == nil && t.model.ID(text) >= 0:
		return []int64{int64(t.model.ID(text))}, nil
	}
	special := t.model.SpecialTexts()
	advice := display.Suggest(text, special)
	if advice == "" && len(special) > 0 {
		advice = "; give a token's id or its text, such as " + display.Quote(special[0])
	}
	return nil, fmt.Errorf("the tokenizer has no token %s%s", display.Excerpt(given), advice)
}
