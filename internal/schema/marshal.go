package schema

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"
)

// MarshalFeatures returns a spec that [Spec.Storing] gave as YAML without its paths and its input and
// shard settings: all that is needed to read the dataset that it makes. Layouts and
// maps of ids are left out too, since stored values have already been through them.
func (s *Spec) MarshalFeatures() ([]byte, error) {
	root := &mapping{Kind: yaml.MappingNode}
	root.text("name", s.Name)
	root.text("version", cmp.Or(s.Version, DefaultVersion))
	root.text("description", s.Description)
	if s.Output.SequenceExample {
		output := &mapping{Kind: yaml.MappingNode}
		output.text("record", "sequence_example")
		root.put("output", (*yaml.Node)(output))
	}
	root.put("features", featuresNode(s.Features, nil, s.namesSize() > maxInlineNames))
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode((*yaml.Node)(root)); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// maxInlineNames keeps a spec with learned classes within what Load takes.
const maxInlineNames = 256 << 10

func (s *Spec) namesSize() (bytes int) {
	for _, leaf := range s.Leaves() {
		for i := 0; i < len(leaf.Feature.Names) && leaf.Feature.Learn != nil; i++ {
			bytes += len(leaf.Feature.Names[i]) + 2
		}
	}
	return bytes
}

// A mapping is built a key at a time, so that its keys keep their order.
type mapping yaml.Node

// textNode quotes what would not read back plain: the merge key, and text that needs escapes.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text == "<<" || strconv.Quote(text) != `"`+text+`"` {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func plainNode(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func (m *mapping) put(key string, value *yaml.Node) {
	m.Content = append(m.Content, textNode(key), value)
}

func (m *mapping) text(key, value string) {
	if value != "" {
		m.put(key, textNode(value))
	}
}

func (m *mapping) plainIf(given bool, key, value string) {
	if given {
		m.put(key, plainNode(value))
	}
}

func putList[T any](m *mapping, key string, items []T, node func(T) *yaml.Node) {
	if items == nil {
		return
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, item := range items {
		list.Content = append(list.Content, node(item))
	}
	m.put(key, list)
}

// featuresNode takes the features of the group at a path. With namesApart, labels name the dataset's files of names.
func featuresNode(features []Feature, path []string, namesApart bool) *yaml.Node {
	m := &mapping{Kind: yaml.MappingNode}
	for i := range features {
		m.put(features[i].Name, featureNode(&features[i], append(slices.Clip(path), features[i].Name), namesApart))
	}
	return (*yaml.Node)(m)
}

func featureNode(f *Feature, path []string, namesApart bool) *yaml.Node {
	m := &mapping{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	m.text("dtype", string(f.DType))
	m.text("type", string(f.Type))
	putList(m, "shape", f.Shape, func(dim int) *yaml.Node {
		if dim == Unknown {
			return plainNode("null")
		}
		return plainNode(strconv.Itoa(dim))
	})
	m.plainIf(f.SequenceRank > 0, "sequence_rank", strconv.Itoa(f.SequenceRank))
	m.plainIf(f.Optional, "optional", "true")
	var document yaml.Node
	if yaml.Unmarshal([]byte(f.Default), &document) == nil && len(document.Content) == 1 {
		m.put("default", document.Content[0])
	}
	putList(m, "from", f.From, textNode)
	m.text("encoding", string(f.Encoding))
	m.plainIf(f.Base64, "parse", "base64")
	if namesApart && f.Names != nil {
		m.text("names_file", Leaf{Path: path}.LabelsFile())
	} else {
		putList(m, "names", f.Names, textNode)
	}
	m.plainIf(f.RLDS, "rlds", "true")
	m.plainIf(f.NumClasses > 0, "num_classes", strconv.Itoa(f.NumClasses))
	m.text("unit", f.Unit)
	m.putMedia(f.Media)
	if f.IsGroup() {
		m.Style = 0
		m.put("features", featuresNode(f.Features, path, namesApart))
	}
	return (*yaml.Node)(m)
}
