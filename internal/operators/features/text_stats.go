package features

import (
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
)

// measuresAndText returns the group of a feature of the type text_stats, which keeps that type, and then an unstored feature for its text.
func measuresAndText(f schema.Feature, siblings []schema.Feature) []schema.Feature {
	group := f.Finished()[0]
	group.Type = schema.TextStats
	text := f
	text.Name, text.Type, text.Unstored = f.Name+" (text)", schema.Text, true
	if f.Value.Text == "" {
		text.From = f.InputPath()
	}
	return []schema.Feature{group, withValueOfNamed(text, siblings)}
}

func (m *nodeMaker) measuresNode(asked schema.Feature) operator.Node {
	group := operator.Node{Feature: asked.Finished()[0]}
	for _, measure := range group.Features {
		group.Members = append(group.Members, operator.Node{Feature: measure, Column: m.step.columns[m.next]})
		m.next++
	}
	m.next++ // the text
	return group
}
