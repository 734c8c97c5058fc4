package features

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/tokens"
	"github.com/recordmill/recordmill/internal/rules/tokenizer"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// TokenizerSetting stands before a feature's key in the name under which a manifest has its tokenizer's hash.
const TokenizerSetting = "tokenizer of "

// tokensAndTexts returns a feature's ids and masks, and then unstored features for its text and for any prompt or pair.
// The ids keep the Tokenizer. Their Length is applied as they are made.
func tokensAndTexts(f schema.Feature, siblings []schema.Feature) []schema.Feature {
	made := f.Finished()
	made[0].Tokenizer = f.Tokenizer
	text := f
	text.Type, text.DType = schema.Text, ""
	text.Unstored = true
	text.Length = schema.Length{}
	text.Tokenizer = schema.Tokenizer{}
	switch {
	case f.Tokenizer.Chat && f.Tokenizer.Prompt != "":
		text = text.AsMessagesOrText()
	case f.Tokenizer.Chat:
		text.Type = schema.JSON
	}
	if f.Tokenizer.Words {
		text.SequenceRank = 1
	}
	made = append(made, withValueOfNamed(text, siblings))
	if field := f.Tokenizer.OtherField(); field != "" {
		text.Name, text.From = f.Name+" ("+field+")", []string{field}
		text.Value, text.Default = schema.Expression{}, defaultOfNamed(field, siblings)
		made = append(made, withValueOfNamed(text, siblings))
	}
	return made
}

func defaultOfNamed(field string, siblings []schema.Feature) string {
	for _, named := range siblings {
		if named.Name == field && named.From == nil && named.Type != schema.Tokens {
			return named.Default
		}
	}
	return ""
}

// withValueOfNamed makes a text the same as the computed feature that it names, if there is one.
// Messages that are just a feature of JSON are read as that is, since an expression would hide which nulls a schema has added.
func withValueOfNamed(text schema.Feature, siblings []schema.Feature) schema.Feature {
	for _, named := range siblings {
		if named.Name == text.Value.Text && named.Type == schema.JSON && text.Type == schema.JSON && named.Value.Text == "" {
			text.From, text.Value = named.InputPath(), schema.Expression{}
			text.Default = cmp.Or(named.Default, text.Default)
			return text
		}
		if named.Value.Text != "" && named.Type != schema.Tokens && slices.Equal(text.From, []string{named.Name}) {
			text.From, text.Value = nil, named.Value
			text.Default = cmp.Or(named.Default, text.Default)
		}
	}
	return text
}

// tokenNodes also returns how many of the features that are read belong to it.
func (m *nodeMaker) tokenNodes(asked schema.Feature) (nodes []operator.Node, read int) {
	s, first := m.step, m.next
	for _, f := range asked.Finished() {
		isPadding := strings.TrimPrefix(f.Name, asked.Name) == schema.MaskSuffix
		nodes = append(nodes, operator.Node{Feature: f, Column: s.columns[m.next], MaskOf: asked.Name, MarksFilling: isPadding})
		m.next++
	}
	t := &tokens.Feature{Asked: asked, Key: s.leaves[first].Key, Made: s.columns[first:m.next], Text: s.columns[m.next]}
	m.next++
	if asked.Tokenizer.OtherField() != "" {
		t.Other = s.columns[m.next]
		m.next++
	}
	if asked.Tokenizer.HasLossMask() {
		t.Untrained = s.out.NewColumn(batch.Scalar(schema.String))
	}
	t.Shared.Path = asked.Tokenizer.Path
	nodes[0].MaskOf, nodes[0].Tokens = "", &t.Shared
	s.tokens[first] = t
	if !asked.Unstored {
		s.keys[nodes[0].Column] = t.Key
	}
	return nodes, m.next - first
}

func (s *step) tokenFeatures() (all []*tokens.Feature) {
	for _, leaf := range slices.Sorted(maps.Keys(s.tokens)) {
		all = append(all, s.tokens[leaf])
	}
	return all
}

func (s *step) vocabulary() (largest int) {
	for _, t := range s.tokens {
		largest = max(largest, t.Vocabulary())
	}
	return largest
}

func (s *step) findTools() {
	for _, t := range s.tokenFeatures() {
		name := t.Asked.Tokenizer.Tools
		if name == "" {
			continue
		}
		i := s.leafNamed(name)
		if i < 0 || s.leaves[i].Feature.Type != schema.JSON || len(s.leaves[i].Shape) > 0 {
			s.note(t.Problem("tools", errors.New("tools must name a feature of the type json")))
			continue
		}
		t.Tools = s.columns[i]
	}
}

// checksOfLoss returns one for each loss mask that is of any use.
func (s *step) checksOfLoss(later *operator.Later) (checks []operator.Phase) {
	for _, t := range s.tokenFeatures() {
		mask := t.Made[len(t.Made)-1]
		if t.Untrained != operator.NoColumn && (later.Read.Has(mask) || slices.Contains(operator.ColumnsOf(later.Stored.Fields), mask)) {
			checks = append(checks, t.CheckOfLoss())
		}
	}
	return checks
}

// findTokenizers returns their content by path, since workers may not see the launcher's disk.
func (s *step) findTokenizers(ctx context.Context, hashes map[string]string) (any, error) {
	if err := s.checkDecoder(ctx); err != nil {
		return nil, err
	}
	found := map[string]tokenizer.Source{}
	for _, t := range s.tokenFeatures() {
		settings := t.Asked.Tokenizer
		source, isKnown := found[settings.Path]
		if !isKnown {
			var err error
			if source, err = tokenizer.Find(ctx, settings.Path); errors.Is(err, fs.ErrNotExist) {
				return nil, t.Problem("tokenizer", err)
			} else if err != nil {
				return nil, fmt.Errorf("feature %s: %w", display.Quote(t.Key), err)
			}
		}
		name := TokenizerSetting + t.Key
		if s.site.Number > 0 {
			name = s.site.Title() + ": " + name
		}
		found[settings.Path] = source
		hashes[name] = source.Hash(settings.Chat || t.Asked.Length.Pad == "true")
	}
	return found, nil
}

func (s *step) loadTokenizers(_ context.Context, found any, warn func(string)) error {
	sources, err := operator.FilesAs[map[string]tokenizer.Source](found)
	if err != nil {
		return err
	}
	for _, t := range s.tokenFeatures() {
		if err := t.Load(sources[t.Asked.Tokenizer.Path]); err != nil {
			return err
		}
		if t.IgnoresTools() && warn != nil {
			warn("feature " + display.Quote(t.Key) + ": the chat template never reads the tools, so they are not in the text")
		}
	}
	return nil
}
