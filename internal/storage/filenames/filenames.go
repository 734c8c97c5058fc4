// Package filenames names the files that stand beside a dataset's shards.
package filenames

import (
	"fmt"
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
	Statistics = "statistics.json"
	Rejected   = "rejected.jsonl"
	Dropped    = "dropped.jsonl"
	Learned    = "learned.json"
	Info       = "dataset_info.json"
	Features   = "features.json"
)

// IndexSuffix follows a shard's name, LabelsSuffix a class label's, and KeysSuffix that of a file of dedup's keys.
const (
	KeysSuffix      = ".keys"
	TokenizerSuffix = ".tokenizer"
	IndexSuffix     = ".index"
	LabelsSuffix    = ".labels.txt"
)

// IsMetadata reports whether a name is any of these.
func IsMetadata(name string) bool {
	return strings.HasSuffix(name, IndexSuffix) || strings.HasSuffix(name, LabelsSuffix) || strings.HasSuffix(name, TokenizerSuffix) || IsKeys(name) ||
		slices.Contains([]string{Manifest, Spec, Statistics, Rejected, Dropped, Learned, Info, Features}, name)
}

// Tokenizer names a dataset's copy of the tokenizer of the feature with a key.
func Tokenizer(key string) string { return url.PathEscape(key) + TokenizerSuffix }

// Keys names a file of dedup's keys.
func Keys(number int) string { return fmt.Sprintf("dedup-%05d%s", number, KeysSuffix) }

// IsKeys reports whether Keys gave a name.
func IsKeys(name string) bool {
	return strings.HasPrefix(name, "dedup-") && strings.HasSuffix(name, KeysSuffix)
}

var splitPattern = regexp.MustCompile(`^[A-Za-z0-9_]+$`)

// IsSplitName reports whether TensorFlow Datasets takes a name for a split's, which becomes part of its shards' names.
func IsSplitName(name string) bool {
	return splitPattern.MatchString(name) && !strings.EqualFold(name, "all")
}

// IsClassName reports whether a name would be the same after being a line of a labels file.
func IsClassName(name string) bool {
	return name != "" && name == strings.TrimSpace(name) && !strings.ContainsAny(name, "\r\n") && utf8.ValidString(name)
}
