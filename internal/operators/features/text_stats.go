package features

import (
	"cmp"
	"slices"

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
	// A rule must judge the text that is stored under that name, wherever that comes from.
	for _, named := range siblings {
		isReadText := named.Value.Text == "" && (named.DType == schema.String || named.Type == schema.Text)
		if isReadText && slices.Equal(text.From, []string{named.Name}) {
			text.From, text.Base64 = named.InputPath(), named.Base64
			text.Default = cmp.Or(named.Default, text.Default)
			return []schema.Feature{group, text}
		}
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
