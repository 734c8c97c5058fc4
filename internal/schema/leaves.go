package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/storage/filenames"
)

// A Leaf is a feature that is no group, with what its groups add to it.
type Leaf struct {
	Feature *Feature
	// Path is the feature's name after those of its groups, and Key is those joined by "/".
	Path []string
	Key  string
	// DType and Shape describe the values as read: a box is four floats, an image one byte string, and a label that is yet to be learned its name.
	DType        DType
	Shape        []int
	SequenceRank int
	// Optional is true if the feature or any group around it is.
	Optional bool
}

// Leaves returns the features that hold values, in the order of the spec.
func (s *Spec) Leaves() []Leaf { return appendLeaves(nil, s.Features, Leaf{}) }

// LeavesOf is [Spec.Leaves] for some features.
func LeavesOf(features ...Feature) []Leaf { return appendLeaves(nil, features, Leaf{}) }

func appendLeaves(leaves []Leaf, features []Feature, group Leaf) []Leaf {
	for i := range features {
		f := &features[i]
		leaf := Leaf{
			Feature: f, Path: append(slices.Clone(group.Path), f.Name), Key: group.Key + f.Name, DType: f.DType,
			Shape: slices.Concat(group.Shape, f.Dims()), SequenceRank: group.SequenceRank + f.SequenceRank, Optional: group.Optional || f.Optional,
		}
		if f.Type != "" {
			leaf.DType = typeDTypes[f.Type]
		}
		if f.Type == Tokens {
			leaf.SequenceRank++
		} else if (f.Learn != nil || f.NamesFrom != "") && f.Names == nil && f.NumClasses == 0 {
			leaf.DType = String
		} else if f.Type == Audio && !f.HasSamples() {
			leaf.DType = Bytes
		}
		if f.IsGroup() {
			leaf.Key += "/"
			leaves = appendLeaves(leaves, f.Features, leaf)
		} else {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}

// StoresShape reports whether the leaf is encoded with two or more unknown
// dimensions past the sequence ones, and so is stored as Key/value and Key/shape.
func (l Leaf) StoresShape() bool {
	return l.Feature.Encoding != "" && CountUnknown(l.Shape[l.SequenceRank:]) > 1
}

// StoredKeys are the keys of one stored tensor.
type StoredKeys struct {
	Values string
	// RowLengths hold the lengths of the lists at depths 2 and up of a ragged tensor.
	RowLengths []string
}

// Keys returns the keys for the leaf's values and then, if it stores its shape, those for that.
// In a SequenceExample nothing is ragged.
func (l Leaf) Keys(sequenceExample bool) []StoredKeys {
	keys := []StoredKeys{{Values: l.Key}}
	if l.StoresShape() {
		keys = []StoredKeys{{Values: l.Key + "/value"}, {Values: l.Key + "/shape"}}
	}
	if l.SequenceRank < 2 || sequenceExample {
		return keys
	}
	for i := range keys {
		for level := range l.SequenceRank - 1 {
			keys[i].RowLengths = append(keys[i].RowLengths, keys[i].Values+"/ragged_row_lengths_"+strconv.Itoa(level))
		}
		keys[i].Values += "/ragged_flat_values"
	}
	return keys
}

// LabelsFile returns the name of the file in which TFDS looks for a class label's names.
func (l Leaf) LabelsFile() string {
	return strings.ReplaceAll(strings.Join(l.Path, "-"), "/", ".") + filenames.LabelsSuffix
}
