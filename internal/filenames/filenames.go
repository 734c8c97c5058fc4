// Package filenames names the files that stand beside a dataset's shards.
package filenames

import (
	"slices"
	"strings"
)

// Info and Features are the two that TensorFlow Datasets reads.
const (
	Manifest   = "manifest.json"
	Spec       = "spec.yaml"
	Statistics = "statistics.json"
	Rejected   = "rejected.jsonl"
	Info       = "dataset_info.json"
	Features   = "features.json"
)

// IndexSuffix follows a shard's name, and LabelsSuffix a class label's.
const (
	IndexSuffix  = ".index"
	LabelsSuffix = ".labels.txt"
)

// IsMetadata reports whether a name is any of these.
func IsMetadata(name string) bool {
	return strings.HasSuffix(name, IndexSuffix) || strings.HasSuffix(name, LabelsSuffix) ||
		slices.Contains([]string{Manifest, Spec, Statistics, Rejected, Info, Features}, name)
}
