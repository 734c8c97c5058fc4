package tfexample

import (
	"fmt"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A Parser finds the features of a serialized record without copying or decoding
// their values. It agrees with proto.Unmarshal, except that it drops unknown fields
// and that a fault inside a feature's values shows only when they are decoded.
//
// Keys, views and byte values are borrowed: they are valid until the next parse, and
// only while the parsed bytes do not change. The zero Parser is ready, and one that
// is reused soon stops allocating. After a failed parse it holds no features.
type Parser struct {
	features              table[View]
	lists                 table[[]View]
	hasFeatures, hasLists bool
	steps                 []View // of all lists
	joined                []byte // lists of values that arrived in several pieces
}

// Parse reads an [Example].
func (p *Parser) Parse(example []byte) error { return p.parse(example, false) }

// ParseSequence reads a [SequenceExample].
func (p *Parser) ParseSequence(sequenceExample []byte) error { return p.parse(sequenceExample, true) }

func (p *Parser) parse(record []byte, isSequence bool) error {
	p.reset()
	err := p.walkRecord(record, isSequence)
	if err != nil {
		p.reset()
	}
	return err
}

func (p *Parser) reset() {
	p.features.reset()
	p.lists.reset()
	p.hasFeatures, p.hasLists, p.steps, p.joined = false, false, p.steps[:0], p.joined[:0]
}

// Len returns the number of distinct keys in an Example, or in a SequenceExample's context.
func (p *Parser) Len() int { return len(p.features.entries) }

// At returns feature i of Len, in the order in which keys first appear.
func (p *Parser) At(i int) (key []byte, v View) {
	e := &p.features.entries[i]
	return e.key, e.value
}

// Lookup returns the feature of a key, without looking through them all.
func (p *Parser) Lookup(key string) (View, bool) { return p.features.get(values.View(key)) }

// NumLists returns the number of distinct keys among a SequenceExample's feature lists.
func (p *Parser) NumLists() int { return len(p.lists.entries) }

// ListAt returns feature list i of NumLists, in the order in which keys first appear.
func (p *Parser) ListAt(i int) (key []byte, steps []View) {
	e := &p.lists.entries[i]
	return e.key, e.value
}

// LookupList returns the feature list of a key.
func (p *Parser) LookupList(key string) (steps []View, ok bool) {
	return p.lists.get(values.View(key))
}

// Example decodes every feature into a message that borrows nothing.
// After ParseSequence it holds the context.
func (p *Parser) Example() (*Example, error) {
	if !p.hasFeatures {
		return new(Example), nil
	}
	features := make(map[string]*Feature, p.Len())
	for _, e := range p.features.entries {
		f, err := e.value.feature()
		if err != nil {
			return nil, keyError(e.key, err)
		}
		features[string(e.key)] = f
	}
	return &Example{Features: &Features{Feature: features}}, nil
}

// SequenceExample decodes the context and every feature list into a message that borrows nothing.
func (p *Parser) SequenceExample() (*SequenceExample, error) {
	context, err := p.Example()
	if err != nil {
		return nil, err
	}
	sequence := &SequenceExample{Context: context.Features}
	if p.hasLists {
		sequence.FeatureLists = new(FeatureLists)
	}
	for _, e := range p.lists.entries {
		list := sequence.EnsureList(string(e.key))
		list.Feature = make([]*Feature, len(e.value))
		for i, step := range e.value {
			if list.Feature[i], err = step.feature(); err != nil {
				return nil, listError(e.key, fmt.Errorf("step %d: %w", i, err))
			}
		}
	}
	return sequence, nil
}

func listError(key []byte, err error) error {
	return fmt.Errorf("feature list %s: %w", display.Quote(key), err)
}
