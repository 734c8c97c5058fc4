package steps

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/tokenizer"
	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
	"github.com/recordmill/recordmill/internal/support/display"
)

func (p *Program) findTokenizers(ctx context.Context, hashes map[string]string) (map[string]tokenizer.Source, error) {
	found := map[string]tokenizer.Source{}
	for _, t := range p.tokenizings {
		source, isKnown := found[t.Tokenizer.Path]
		if !isKnown {
			var err error
			if source, err = tokenizer.Find(ctx, t.Tokenizer.Path); errors.Is(err, fs.ErrNotExist) {
				return nil, t.problem("tokenizer", err)
			} else if err != nil {
				return nil, fmt.Errorf("feature %s: %w", display.Quote(t.key), err)
			}
		}
		hash := fmt.Sprintf("%x", sha256.Sum256(source.Model))
		if t.Tokenizer.Chat || t.length.Pad == "true" {
			hash += fmt.Sprintf(" with %.8x", sha256.Sum256(slices.Concat(source.Config, source.Template)))
		}
		found[t.Tokenizer.Path], hashes[TokenizerSetting+t.key] = source, hash
	}
	return found, nil
}

// TokenizerFiles returns the content of each stored feature's, by its stored key.
func (p *Program) TokenizerFiles() map[string][]byte {
	files := map[string][]byte{}
	for _, t := range p.tokenizings {
		for _, leaf := range p.Spec.Stored().Leaves() {
			if leaf.Key == t.key || p.Spec.Group != nil && strings.Join(leaf.Path[1:], "/") == t.key {
				files[leaf.Key] = t.source.Model
			}
		}
	}
	return files
}

func (p *Program) loadTokenizers(sources map[string]tokenizer.Source) error {
	for _, t := range p.tokenizings {
		t.source = sources[t.Tokenizer.Path]
		if key, err := t.load(); err != nil {
			return t.problem(key, err)
		}
	}
	return nil
}

// load returns the key of the spec that is at fault, with an error.
func (t *tokenizing) load() (key string, err error) {
	config, err := t.source.ParseConfig()
	if err == nil {
		t.model, err = tokenizer.Parse(t.source.Model)
	}
	if err != nil {
		return "tokenizer", fmt.Errorf("%s: %w", display.Escape(t.Tokenizer.Path), err)
	}
	t.before, t.after = nil, nil
	if t.Tokenizer.Chat {
		if t.template, err = chat.Parse(config.Template, config.Tokens, t.model.SpecialTexts()); err != nil {
			return "chat", err
		}
	} else if !t.Tokenizer.NoSpecialTokens {
		t.before, t.after = t.model.Before, t.model.After
	}
	pad := t.length.Pad
	if pad == "true" {
		text := t.model.PadText(config)
		if text == "" {
			return "pad", errors.New("the tokenizer names no pad token; give pad a token's text or id")
		}
		quoted, _ := json.Marshal(text) // a string always can be
		pad = string(quoted)
	}
	ids := map[string][]int64{}
	for _, given := range [][2]string{{"bos", t.Tokenizer.BOS}, {"eos", t.Tokenizer.EOS}, {"pad", pad}} {
		if ids[given[0]], err = t.find(given[1]); err != nil {
			return given[0], err
		}
	}
	t.before, t.after, t.pad = slices.Concat(ids["bos"], t.before), slices.Concat(t.after, ids["eos"]), append(ids["pad"], 0)[0]
	if special := len(t.before) + len(t.after); t.length.Max > 0 && t.length.Max <= special {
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
