// Package filenames names the files that stand beside a dataset's shards.
package filenames

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Info and Features are the two that TensorFlow Datasets reads.
const (
	Manifest   = "manifest.json"
	Spec       = "spec.yaml"
	Source     = "source.yaml"
	Statistics = "statistics.json"
	Rejected   = "rejected.jsonl"
	Dropped    = "dropped.jsonl"
	Learned    = "learned.json"
	Info       = "dataset_info.json"
	Features   = "features.json"
	History    = "history.jsonl"
	Ledger     = "ledger.json"
	// Card tells Hugging Face's datasets the splits of a dataset in Parquet.
	Card = "README.md"
	// Frozen marks a snapshot. No manifest lists it.
	Frozen = ".frozen"
)

// IndexSuffix follows a shard's name, LabelsSuffix a class label's, and KeysSuffix that of a file which a step keeps for later appends.
const (
	KeysSuffix          = ".keys"
	TokenizerSuffix     = ".tokenizer"
	IndexSuffix         = ".index"
	MegatronIndexSuffix = ".idx"
	LabelsSuffix        = ".labels.txt"
	// The ledger names the files with these two.
	TallySuffix      = ".tally"
	ProvenanceSuffix = ".provenance"
)

// IsMetadata reports whether a name is any of these.
func IsMetadata(name string) bool {
	suffixes := []string{IndexSuffix, MegatronIndexSuffix, LabelsSuffix, TokenizerSuffix, KeysSuffix, TallySuffix, ProvenanceSuffix}
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) ||
		slices.Contains([]string{Manifest, Spec, Source, Statistics, Rejected, Dropped, Learned, Info, Features, History, Ledger, Card}, name)
}

// IndexOf returns the name or the path of a shard's index.
func IndexOf(shard string) string {
	if stem, isMegatron := strings.CutSuffix(shard, ".bin"); isMegatron {
		return stem + MegatronIndexSuffix
	}
	return shard + IndexSuffix
}

// Tokenizer names a dataset's copy of the tokenizer of the feature with a key.
func Tokenizer(key string) string { return url.PathEscape(key) + TokenizerSuffix }

var splitPattern = regexp.MustCompile(`^[A-Za-z0-9_]+$`)

// IsSplitName reports whether TensorFlow Datasets takes a name for a split's, which becomes part of its shards' names.
func IsSplitName(name string) bool {
	return splitPattern.MatchString(name) && !strings.EqualFold(name, "all")
}

// IsClassName reports whether a name would be the same after being a line of a labels file.
func IsClassName(name string) bool {
	return name != "" && name == strings.TrimSpace(name) && !strings.ContainsAny(name, "\r\n") && utf8.ValidString(name)
}
