package tokenizer

import (
	"errors"
	"slices"
)

// A PairLayout is how two texts are joined: Before, the first text, Between, the second text, After.
type PairLayout struct {
	Before, Between, After []int64
	// Each of those special tokens has a type id, and all the tokens of a text have the same.
	BeforeTypes, BetweenTypes, AfterTypes []int64
	FirstType, SecondType                 int64
}

// Pair returns how the library joins two texts, with the special tokens around them or without.
func (t *Tokenizer) Pair(hasSpecialTokens bool) (PairLayout, error) {
	if !hasSpecialTokens {
		return PairLayout{FirstType: t.pair.FirstType, SecondType: t.pair.SecondType}, t.pairErr
	}
	return t.pair, t.pairErr
}

var (
	errNoPair       = errors.New("a SentencePiece model does not say how two texts are joined; give its tokenizer.json")
	errPairTemplate = errors.New("the tokenizer's template for a pair does not have the first text and then the second")
	errPairTwice    = errors.New("the tokenizer has several post-processors that add tokens, so it cannot join two texts")
)

// A templatePiece is a special token by its name, or the text A or B.
type templatePiece struct {
	SpecialToken, Sequence *struct {
		ID   string
		Type int64 `json:"type_id"`
	}
}

// addProcessor returns how many of the part's processors lay out tokens.
func (t *Tokenizer) addProcessor(p *part) (layouts int, err error) {
	var before, after []int64
	switch p.Type {
	case "Sequence":
		return t.addProcessors(p.Processors)
	case "ByteLevel":
		return 0, nil
	case "BertProcessing", "RobertaProcessing":
		first, _ := p.Cls[1].(float64)
		last, _ := p.Sep[1].(float64)
		before, after = []int64{int64(first)}, []int64{int64(last)}
		t.pair = PairLayout{
			Before: before, Between: after, After: after,
			BeforeTypes: []int64{0}, BetweenTypes: []int64{0}, AfterTypes: []int64{1}, SecondType: 1,
		}
		if p.Type == "RobertaProcessing" {
			t.pair.Between, t.pair.BetweenTypes = slices.Concat(after, after), []int64{0, 0}
			t.pair.AfterTypes, t.pair.SecondType = []int64{0}, 0
		}
	case "TemplateProcessing":
		single, texts := p.layOut(p.Single)
		if len(texts) != 1 {
			return 0, unsupported("post-processor", "TemplateProcessing that does not have the text once")
		}
		before, after = single.Before, single.Between
		if t.pair, texts = p.layOut(p.Pair); !slices.Equal(texts, []string{"A", "B"}) {
			t.pairErr = errPairTemplate
		}
	default:
		return 0, unsupported("post-processor", p.Type)
	}
	t.Before, t.After = slices.Concat(before, t.Before), slices.Concat(t.After, after)
	return 1, nil
}

func (t *Tokenizer) addProcessors(parts []part) (layouts int, err error) {
	for i := range parts {
		own, err := t.addProcessor(&parts[i])
		if err != nil {
			return 0, err
		}
		layouts += own
	}
	if layouts > 1 {
		t.pairErr = errPairTwice
	}
	return layouts, nil
}

// layOut also returns the names of the template's texts.
func (p *part) layOut(template []templatePiece) (l PairLayout, texts []string) {
	ids, types := &l.Before, &l.BeforeTypes
	for _, piece := range template {
		switch {
		case piece.SpecialToken != nil:
			for _, id := range p.SpecialTokens[piece.SpecialToken.ID].IDs {
				*ids, *types = append(*ids, id), append(*types, piece.SpecialToken.Type)
			}
		case piece.Sequence != nil && len(texts) == 0:
			texts, l.FirstType = append(texts, piece.Sequence.ID), piece.Sequence.Type
			ids, types = &l.Between, &l.BetweenTypes
		case piece.Sequence != nil:
			texts, l.SecondType = append(texts, piece.Sequence.ID), piece.Sequence.Type
			ids, types = &l.After, &l.AfterTypes
		}
	}
	return l, texts
}
