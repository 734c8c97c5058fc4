package tfds

import (
	"slices"

	"github.com/recordmill/recordmill/specs"
)

// declaredShape returns the leaf's shape, less each stated length that would stop TFDS.
func declaredShape(leaf specs.Leaf) []int {
	shape, rank := slices.Clone(leaf.Shape), leaf.SequenceRank
	stored := storedShape(leaf)
	switch fixed := specs.CountUnknown(stored) == 0; {
	case rank >= 2 && specs.CountUnknown(shape[:rank]) < 2:
		// TFDS looks for the ragged keys only where two lengths are unknown.
		copy(shape, slices.Repeat([]int{specs.Unknown}, rank))
	case fixed && slices.Contains(stored, 0):
		shape[slices.Index(stored, 0)] = specs.Unknown
	case fixed && rank == 1 && leaf.Optional:
		// A missing sequence then loads as an empty one.
		shape[0] = specs.Unknown
	}
	return shape
}

// storedShape returns the dimensions that TensorFlow's parser sees.
func storedShape(leaf specs.Leaf) []int {
	if leaf.Feature.Encoding != "" {
		return leaf.Shape[:leaf.SequenceRank]
	}
	return leaf.Shape
}

// needsFiller reports whether TFDS fails on a record that lacks the leaf, unless it has a value to put there.
func needsFiller(leaf specs.Leaf) bool {
	return leaf.Optional && specs.CountUnknown(storedShape(leaf)) == 0
}
