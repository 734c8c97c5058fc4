package steps

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/rules/tokenizer"
	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// TokenizerSetting stands before a feature's key in the name under which a manifest has its tokenizer's hash.
const TokenizerSetting = "tokenizer of "

// withTexts replaces each feature of tokens with its ids and masks, and then an unstored feature of the same name for its text.
// The ids keep the Tokenizer. Their Length is applied as they are made.
func withTexts(features []schema.Feature) (expanded []schema.Feature) {
	for _, f := range features {
		if f.Type != schema.Tokens {
			expanded = append(expanded, f)
			continue
		}
		stored, text := f, f
		stored.Unstored = false
		first := len(expanded)
		for _, made := range (&schema.Spec{Features: []schema.Feature{stored}}).Stored().Features {
			made.Unstored = f.Unstored
			expanded = append(expanded, made)
		}
		expanded[first].Tokenizer = f.Tokenizer
		text.Type, text.DType, text.Unstored, text.Length, text.Tokenizer = schema.Text, "", true, (schema.Length{}), (schema.Tokenizer{})
		if f.Tokenizer.Chat {
			text.Type = schema.JSON
		}
		expanded = append(expanded, text)
	}
	return expanded
}

// A tokenizing is one feature of tokens. What follows its derivation is set once its tokenizer is loaded.
type tokenizing struct {
	*derivation
	length schema.Length
	tools  int

	source   tokenizer.Source
	model    *tokenizer.Tokenizer
	template *chat.Template
	// before and after stand around the text's own ids.
	before, after []int64
	pad           int64
}

func (c *compiler) tokenize(d *derivation) {
	t := &tokenizing{derivation: d, tools: c.leafNamed(d.Tokenizer.Tools)}
	for _, leaf := range c.Spec.Leaves() {
		if leaf.Key == d.key {
			t.length = leaf.Feature.Length
		}
	}
	for c.leaves[d.last].Key != d.key {
		d.last++
	}
	d.needs = []int{d.last}
	if t.tools >= 0 {
		d.needs = append(d.needs, t.tools)
	}
	c.tokenizings = append(c.tokenizings, t)
	d.newDeriver = func() deriver {
		return &tokenMaker{tokenizing: t, encoder: t.model.NewEncoder(d.Tokenizer.SpecialAsText), out: batch.New(c.leaves[d.first:d.last])}
	}
}

func (t *tokenizing) problem(key string, err error) error {
	return schema.Problems{{Position: t.Position(key), Message: "feature " + display.Quote(t.key) + ": " + err.Error()}}
}

// A tokenMaker is one goroutine's means to make a feature's tokens.
type tokenMaker struct {
	*tokenizing
	encoder *tokenizer.Encoder
	out     *batch.Batch
	// trained marks the ids of a chat that the loss covers.
	trained []int64
}

func (m *tokenMaker) derive(r *Runner) *batch.Batch {
	m.out.Truncate(0)
	texts := r.columns[m.last]
	for row, isAbsent := range texts.Absent {
		var fault error
		if !isAbsent {
			fault = m.add(r, row, texts.Texts.At(row))
		}
		if fault != nil {
			m.out.Truncate(row)
			r.reject(row, &record.Error{Feature: m.key, Kind: "tokens", Cause: fault.Error()})
		}
		for i := range m.out.Columns {
			column := &m.out.Columns[i]
			if !isAbsent && fault == nil {
				column.Lengths[0].Push(int64(len(column.Ints) - column.Start(row)))
			}
			column.Close(isAbsent || fault != nil)
		}
		m.out.Len++
	}
	return m.out
}

func (m *tokenMaker) note(kind batch.ChangeKind, values int) {
	m.out.Changes = append(m.out.Changes, batch.Change{Record: m.out.Len, Kind: kind, Values: values})
}

// add leaves the record open.
func (m *tokenMaker) add(r *Runner, row int, text []byte) (err error) {
	ids := append(m.out.Columns[0].Ints, m.before...) //nolint:gocritic // It is stored back below.
	start, special := len(ids), 0
	switch {
	case !utf8.Valid(text):
		return errors.New("the text is not UTF-8")
	case m.template != nil:
		var tools []byte
		if m.tools >= 0 {
			tools = r.columns[m.tools].Texts.At(row)
		}
		ids, special, err = m.appendChat(ids, text, tools)
	default:
		ids, special, err = m.encoder.Append(ids, text)
	}
	if err != nil {
		return err
	}
	for range special {
		m.note(batch.SpecialInText, 0)
	}
	if cut := len(m.before) + len(ids) - start + len(m.after) - m.length.Max; m.length.Max > 0 && cut > 0 {
		m.note(batch.Truncated, cut)
		switch m.length.Truncate {
		case "error":
			return fmt.Errorf("want at most %s, got %d", display.Count(m.length.Max, "token"), m.length.Max+cut)
		case "start":
			copy(ids[start:], ids[start+cut:])
			m.trained = m.trained[min(cut, len(m.trained)):]
		}
		ids = ids[:len(ids)-cut]
	}
	own := len(ids) - start
	length := len(m.before) + own + len(m.after)
	m.note(batch.Tokenized, length)
	ids, filling := append(ids, m.after...), 0
	if m.length.Pad != "" {
		filling = m.length.Max - length
		m.out.Columns[1].Ints = appendTimes(appendTimes(m.out.Columns[1].Ints, 1, length), 0, filling)
	}
	m.out.Columns[0].Ints = appendTimes(ids, m.pad, filling)
	if m.template != nil {
		mask := &m.out.Columns[len(m.out.Columns)-1]
		mask.Ints = appendTimes(append(appendTimes(mask.Ints, 0, len(m.before)), m.trained[:own]...), 0, len(m.after)+filling)
	}
	return nil
}

func appendTimes(list []int64, value int64, times int) []int64 {
	for range times {
		list = append(list, value)
	}
	return list
}

// appendChat also sets trained. A token that lies partly in one of the assistant's turns counts as in it.
func (m *tokenMaker) appendChat(ids []int64, messages, tools []byte) (_ []int64, special int, err error) {
	rendered, err := m.template.Render(messages, tools)
	if err != nil {
		return nil, 0, err
	}
	start := len(ids)
	if ids, _, err = m.encoder.Append(ids, rendered.Text); err != nil {
		return nil, 0, err
	}
	m.trained = appendTimes(m.trained[:0], 0, len(ids)-start)
	var prefix []int64
	// tokensBefore counts those that end at an offset or before it, and reports whether one reaches across it.
	tokensBefore := func(offset int) (count int, isAcross bool) {
		prefix, _, _ = m.encoder.Append(prefix[:0], rendered.Text[:offset]) // the whole text has been encoded
		for count < min(len(prefix), len(m.trained)) && prefix[count] == ids[start+count] {
			count++
		}
		// What follows may have the last few bytes cut in another way.
		rest, same := m.model.Decode(prefix[count:]), count
		for ; count < len(m.trained) && bytes.HasPrefix(rest, m.model.Decode(ids[start+same:start+count+1])); count++ {
		}
		return count, len(m.model.Decode(ids[start+same:start+count])) < len(rest)
	}
	for _, turn := range rendered.Turns {
		first, _ := tokensBefore(turn[0])
		end, isAcross := tokensBefore(turn[1])
		if isAcross {
			end = min(end+1, len(m.trained))
		}
		for i := first; i < end; i++ {
			m.trained[i] = 1
		}
	}
	return ids, rendered.SpecialInText, nil
}
