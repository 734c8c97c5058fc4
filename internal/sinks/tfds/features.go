// Package tfds is a spec as TensorFlow Datasets sees it: how to describe its features, and which it cannot load.
package tfds

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/schema"
)

// object is a message of TFDS's protos, in their JSON form.
type object = map[string]any

func connector(class, field string, content object) object {
	return object{"pythonClassName": "tensorflow_datasets.core.features." + class, field: content}
}

// Features returns the content of features.json.
func Features(spec *schema.Spec) map[string]any {
	leaves := spec.Leaves()
	for i := range leaves {
		leaves[i].Shape = declaredShape(leaves[i])
		if f := *leaves[i].Feature; f.Type == schema.Audio && spec.Output.Container == schema.ArrayRecord {
			f.Type = "" // TFDS cannot open a dataset that has an Audio unless TensorFlow is installed
			leaves[i].Feature = &f
		}
		// data_source makes a Python list of a Sequence, which is slow, and which loaders do not stack into a batch.
		if spec.Output.Container == schema.ArrayRecord && isFixedRowOfNumbers(leaves[i]) && !isInEpisode(spec.Features, leaves[i].Path) {
			leaves[i].SequenceRank = 0
		}
	}
	return featuresDict(leaves, spec.Features, 0, 0)
}

// isFixedRowOfNumbers reports whether a sequence is stored just as a plain Tensor of its shape would be.
func isFixedRowOfNumbers(leaf schema.Leaf) bool {
	f := leaf.Feature
	return leaf.SequenceRank == 1 && schema.CountUnknown(leaf.Shape) == 0 && !leaf.DType.IsBytes() && f.Encoding == "" &&
		(f.Type == "" || f.Type == schema.Timestamp)
}

func isInEpisode(features []schema.Feature, path []string) bool {
	return slices.ContainsFunc(features, func(f schema.Feature) bool {
		return f.Name == path[0] && (f.RLDS || isInEpisode(f.Features, path[1:]))
	})
}

// featuresDict describes features that lie inside rank sequence dimensions,
// of which the first wrapped have their Sequence already.
func featuresDict(leaves []schema.Leaf, features []schema.Feature, rank, wrapped int) object {
	members := object{}
	for i := range features {
		f := &features[i]
		own, end := leaves[:leafCount(f)], rank+f.SequenceRank
		leaves = leaves[len(own):]
		lengths := own[0].Shape[wrapped:end]
		// Leaves that declare different lengths, or no Sequence at all, cannot share their group's: each gets its own.
		if slices.ContainsFunc(own, func(l schema.Leaf) bool { return l.SequenceRank < end || !slices.Equal(l.Shape[wrapped:end], lengths) }) {
			lengths = nil
		}
		var member object
		if f.IsGroup() {
			member = featuresDict(own, f.Features, end, wrapped+len(lengths))
		} else {
			member = leafConnector(own[0])
		}
		class := "sequence_feature.Sequence"
		if f.RLDS {
			class = "dataset_feature.Dataset"
		}
		for _, length := range slices.Backward(lengths) {
			member = connector(class, "sequence", object{"feature": member, "length": strconv.Itoa(length)})
		}
		members[f.Name] = member
	}
	return connector("features_dict.FeaturesDict", "featuresDict", object{"features": members})
}

func leafCount(f *schema.Feature) (n int) {
	for i := range f.Features {
		n += leafCount(&f.Features[i])
	}
	return max(n, 1)
}

func shapeProto(dims []int) object {
	texts := make([]string, len(dims))
	for i, dim := range dims {
		texts[i] = strconv.Itoa(dim)
	}
	return object{"dimensions": texts}
}

func leafConnector(leaf schema.Leaf) object {
	f, filled := leaf.Feature, needsFiller(leaf)
	switch {
	case f.IsPicture():
		return connector("image_feature.Image", "image", object{"shape": shapeProto(imageShape(f)), "dtype": "uint8"})
	case f.Type == schema.Audio && !filled:
		audio := object{"shape": shapeProto(f.AudioShape()), "dtype": "int16", "encoding": "none", "lazyDecode": !f.HasSamples()}
		audio["sampleRate"] = strconv.Itoa(f.Media.SampleRate)
		return connector("audio_feature.Audio", "audio", audio)
	case filled:
		// Only a plain Tensor can be optional.
	case f.Type == schema.ClassLabel:
		return connector("class_label_feature.ClassLabel", "classLabel", object{"numClasses": strconv.Itoa(max(len(f.Names), f.NumClasses))})
	case f.Type == schema.BBox:
		return connector("bounding_boxes.BBoxFeature", "boundingBox", object{"shape": shapeProto([]int{4}), "dtype": "float32", "bboxFormat": "REL_YXYX"})
	case f.Type == schema.Text:
		return connector("text_feature.Text", "text", object{})
	}
	tensor := object{"shape": shapeProto(leaf.Shape[leaf.SequenceRank:]), "dtype": leaf.DType, "encoding": cmp.Or(f.Encoding, "none")}
	if leaf.DType.IsBytes() {
		tensor["dtype"] = schema.String
	}
	if filled && f.Encoding == "" {
		tensor["optional"] = true
		if leaf.DType == schema.BFloat16 {
			// TFDS has no filler for bfloat16, and float32 holds each value exactly.
			tensor["dtype"] = schema.Float32
		}
	}
	return connector("tensor_feature.Tensor", "tensor", tensor)
}

func imageShape(f *schema.Feature) []int {
	shape := []int{schema.Unknown, schema.Unknown, 3}
	if f.Type == schema.Mask {
		shape[2] = 1
	}
	if f.Shape != nil {
		shape = slices.Clone(f.Shape[f.SequenceRank:])
	}
	for i, made := range []int{f.Media.Resize.Height, f.Media.Resize.Width, f.Media.Channels} {
		shape[i] = cmp.Or(made, shape[i])
	}
	if shape[2] == 2 {
		// TensorFlow's decoder gives two channels only when it is asked for no number.
		shape[2] = schema.Unknown
	}
	return shape
}
