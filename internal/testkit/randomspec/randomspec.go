// Package randomspec draws features and records that fit them, for property tests.
package randomspec

import (
	"encoding/json"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// A Feature is one entry of a spec's features, in a form that marshals to it.
type Feature struct {
	DType        string              `json:"dtype,omitempty"`
	Shape        []int               `json:"shape,omitempty"`
	SequenceRank int                 `json:"sequence_rank,omitempty"`
	Optional     bool                `json:"optional,omitempty"`
	Encoding     string              `json:"encoding,omitempty"`
	Narrow       bool                `json:"narrow,omitempty"`
	Features     map[string]*Feature `json:"features,omitempty"`
}

// Options limit what is drawn.
type Options struct {
	// MaxSequenceRank bounds a feature's, with its groups'.
	MaxSequenceRank int
	// Restorable leaves out shapes that cannot be told from the stored values.
	Restorable bool
	Encodings  bool
}

var (
	dtypes = strings.Fields("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 string bytes")
	names  = []string{"a", "ab", "a_b", "B", "é", "1", "features", "shape", strings.Repeat("k", 130)}
)

// Draw returns a record's features, as a group.
func Draw(t *rapid.T, o Options) *Feature { return &Feature{Features: members(t, o, 0, 0)} }

func members(t *rapid.T, o Options, depth, outerRank int) map[string]*Feature {
	features := map[string]*Feature{}
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 3, rapid.ID).Draw(t, "names") {
		f := &Feature{SequenceRank: rapid.IntRange(0, o.MaxSequenceRank-outerRank).Draw(t, "sequence rank")}
		f.Optional = outerRank == 0 && rapid.IntRange(0, 3).Draw(t, "optional") == 3
		features[name] = f
		if depth < 2 && rapid.IntRange(0, 3).Draw(t, "group") == 3 {
			f.Features = members(t, o, depth+1, outerRank+f.SequenceRank)
			continue
		}
		f.DType = rapid.SampledFrom(dtypes).Draw(t, "dtype")
		if o.Encodings && f.DType != "string" && f.DType != "bytes" {
			f.Encoding = rapid.SampledFrom([]string{"", "", "bytes", "zlib"}).Draw(t, "encoding")
		}
		f.Narrow = strings.Contains(f.DType, "float")
		f.Shape = slices.Repeat([]int{-1}, f.SequenceRank)
		for range rapid.IntRange(0, 2).Draw(t, "rank") {
			mayBeUnknown := !o.Restorable || f.Encoding != "" || outerRank == 0 && !slices.Contains(f.Shape, -1)
			if length := rapid.IntRange(0, 3).Draw(t, "length"); length > 0 || !mayBeUnknown {
				f.Shape = append(f.Shape, max(length, 1))
			} else {
				f.Shape = append(f.Shape, -1)
			}
		}
	}
	return features
}

// Spec returns the group as a spec's text, with more top-level lines before its features.
func (f *Feature) Spec(more string) string {
	features, _ := json.Marshal(f.Features) // it holds only strings and numbers
	return "name: random\n" + more + "features: " + string(features) + "\n"
}
