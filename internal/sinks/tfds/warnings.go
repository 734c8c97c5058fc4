package tfds

import (
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/tfrecord"
)

// Warnings returns each reason why TensorFlow Datasets could not load the spec's dataset, with its remedy.
func Warnings(spec *schema.Spec) (warnings []string) {
	obstacleTo, isByIndex := obstacleInTensorFlow, spec.Output.Container == schema.ArrayRecord
	if isByIndex {
		obstacleTo = obstacleInNumPy
	} else if c := spec.Output.Compression; c != "" && c != string(tfrecord.None) {
		warnings = append(warnings, fmt.Sprintf("TFDS cannot load compressed shards; read them with tf.data.TFRecordDataset(files, %q), or use compression: none", strings.ToUpper(c)))
	}
	if spec.Output.SequenceExample {
		return append(warnings, "TFDS cannot load SequenceExample records; read them with tf.io.parse_single_sequence_example, or use record: example")
	}
	for _, leaf := range spec.Leaves() {
		if obstacle := obstacleTo(leaf); obstacle != "" {
			warnings = append(warnings, fmt.Sprintf("TFDS cannot load feature %s: %s", display.Quote(leaf.Key), obstacle))
		}
	}
	return warnings
}

// obstacleInNumPy is for tfds.data_source, which has a parser of its own.
func obstacleInNumPy(leaf schema.Leaf) string {
	f, own := leaf.Feature, leaf.Shape[leaf.SequenceRank:]
	isDecoded := f.Encoding != "" || f.IsPicture()
	switch obstacle := obstacleOfShape(leaf); {
	case obstacle != "":
		return obstacle
	case isDecoded && leaf.SequenceRank >= 2:
		return "data_source cannot decode images or encoded tensors in a ragged sequence; lower sequence_rank, or use container: tfrecord"
	case leaf.Optional && (isDecoded || leaf.SequenceRank == 1):
		return "data_source fails on a missing sequence, image or encoded tensor; give it a default, such as [], in place of optional"
	case leaf.StoresShape() && f.Encoding == "bytes":
		return "data_source fails on an empty tensor with two unknown dimensions; use encoding: zlib"
	case f.Encoding != "" && slices.Contains(own, 0) && slices.Contains(own, schema.Unknown):
		return holdsNothing
	}
	return ""
}

func obstacleInTensorFlow(leaf schema.Leaf) string {
	f, obstacle := leaf.Feature, obstacleOfShape(leaf)
	leaf.Shape = declaredShape(leaf)
	switch {
	case obstacle != "":
		return obstacle
	case f.Encoding != "" && leaf.DType == schema.Uint32:
		return "TensorFlow cannot decode raw uint32 values; use int64, or no encoding"
	case needsFiller(leaf) && (f.Encoding != "" || f.IsPicture()):
		return "it is optional, and TFDS has no filler for an image or an encoded tensor; use a default, or a sequence that may be empty"
	}
	return ""
}

const holdsNothing = "it has a dimension of length 0 beside an unknown one, so it holds no values; remove the feature"

func obstacleOfShape(leaf schema.Leaf) string {
	mayBeEmpty := leaf.Optional || slices.ContainsFunc(leaf.Shape[:leaf.SequenceRank], func(dim int) bool { return dim <= 0 })
	leaf.Shape = declaredShape(leaf)
	rank, stored := leaf.SequenceRank, storedShape(leaf)
	switch {
	case rank >= 2 && schema.CountUnknown(stored[rank:]) > 0:
		return "it has an unknown dimension past the ragged ones; raise sequence_rank, or set encoding: bytes"
	case rank < 2 && schema.CountUnknown(stored) >= 2:
		return "it has two unknown dimensions; set encoding: bytes, or make them ragged with sequence_rank"
	case leaf.StoresShape() && rank > 0 && mayBeEmpty:
		return "it has two unknown dimensions inside a sequence, which fails where that is empty; state one of them"
	case hasBlockingZero(leaf):
		return holdsNothing
	}
	return ""
}

// hasBlockingZero reports whether a length of 0 hides an unknown length, or is one that the parser refuses.
func hasBlockingZero(leaf schema.Leaf) bool {
	own := leaf.Shape[leaf.SequenceRank:]
	if leaf.Feature.Encoding != "" {
		return !leaf.StoresShape() && slices.Contains(own[:max(slices.Index(own, 0), 0)], schema.Unknown)
	}
	if leaf.SequenceRank >= 2 {
		return slices.Contains(own, 0)
	}
	return slices.Contains(leaf.Shape, 0)
}

// declaredShape returns the leaf's shape, less each stated length that would stop TFDS.
func declaredShape(leaf schema.Leaf) []int {
	shape, rank := slices.Clone(leaf.Shape), leaf.SequenceRank
	stored := storedShape(leaf)
	switch fixed := schema.CountUnknown(stored) == 0; {
	case rank >= 2 && schema.CountUnknown(shape[:rank]) < 2:
		// TFDS looks for the ragged keys only where two lengths are unknown.
		copy(shape, slices.Repeat([]int{schema.Unknown}, rank))
	case fixed && slices.Contains(stored, 0):
		shape[slices.Index(stored, 0)] = schema.Unknown
	case fixed && rank == 1 && leaf.Optional:
		// A missing sequence then loads as an empty one.
		shape[0] = schema.Unknown
	}
	return shape
}

// storedShape returns the dimensions that TensorFlow's parser sees.
func storedShape(leaf schema.Leaf) []int {
	if leaf.Feature.Encoding != "" {
		return leaf.Shape[:leaf.SequenceRank]
	}
	return leaf.Shape
}

// needsFiller reports whether TFDS fails on a record that lacks the leaf, unless it has a value to put there.
func needsFiller(leaf schema.Leaf) bool {
	return leaf.Optional && schema.CountUnknown(storedShape(leaf)) == 0
}
