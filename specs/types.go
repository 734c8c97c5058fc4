// Package specs holds the spec that declares a dataset: its types, its YAML
// loader and its JSON Schema. The ready-made specs stand beside it.
//
// The fields of each type are the keys of the YAML, which the manual describes.
package specs

import (
	"github.com/recordmill/recordmill/internal/operators/exclude"
	"github.com/recordmill/recordmill/internal/operators/explode"
	"github.com/recordmill/recordmill/internal/operators/mix"
	"github.com/recordmill/recordmill/internal/operators/pystep"
	"github.com/recordmill/recordmill/internal/schema"
)

// A Spec declares a dataset.
type Spec schema.Spec

// Where the records come from, and where they go.
type (
	Input  = schema.Input
	Source = schema.Source
	Split  = schema.Split
	Lookup = schema.Lookup
	Output = schema.Output
	Expect = schema.Expect
)

// A feature, and its parts.
type (
	Feature   = schema.Feature
	DType     = schema.DType
	Type      = schema.Type
	Encoding  = schema.Encoding
	LabelID   = schema.LabelID
	Learn     = schema.Learn
	Length    = schema.Length
	Media     = schema.Media
	Resize    = schema.Resize
	Tokenizer = schema.Tokenizer
)

// A Leaf is a feature that holds values, and StoredKeys are the keys that an Example has for it.
type (
	Leaf       = schema.Leaf
	StoredKeys = schema.StoredKeys
)

// The settings of steps.
type (
	Step       = schema.Step
	Exclude    = exclude.Settings
	Explode    = explode.Settings
	Mix        = mix.Settings
	Python     = pystep.Settings
	Expression = schema.Expression
	Rule       = schema.Rule
	Partition  = schema.Partition
	Dedup      = schema.Dedup
	Group      = schema.Group
	Window     = schema.Window
	Pack       = schema.Pack
)

// Problems is the error for a wrong spec. Each Problem has its Position in the spec's file.
type (
	Problems = schema.Problems
	Problem  = schema.Problem
	Position = schema.Position
)

// Unknown is a dimension of any length.
const Unknown = schema.Unknown

// The types. A feature without one is a plain tensor.
const (
	Text       = schema.Text
	ClassLabel = schema.ClassLabel
	TextStats  = schema.TextStats
	BBox       = schema.BBox
	Image      = schema.Image
	File       = schema.File
	JSON       = schema.JSON
	Timestamp  = schema.Timestamp
	Tokens     = schema.Tokens
	Mask       = schema.Mask
	Video      = schema.Video
	Audio      = schema.Audio
)

// The dtypes. Bytes is stored as String is, and printed as base64.
const (
	Bool     = schema.Bool
	Int8     = schema.Int8
	Int16    = schema.Int16
	Int32    = schema.Int32
	Int64    = schema.Int64
	Uint8    = schema.Uint8
	Uint16   = schema.Uint16
	Uint32   = schema.Uint32
	Uint64   = schema.Uint64
	Float16  = schema.Float16
	BFloat16 = schema.BFloat16
	Float32  = schema.Float32
	Float64  = schema.Float64
	String   = schema.String
	Bytes    = schema.Bytes
)

// The encodings. A feature without one stores each value in the Example's lists.
const (
	RawBytes = schema.RawBytes
	Zlib     = schema.Zlib
)

// The containers that shards can be.
const (
	TFRecord    = schema.TFRecord
	ArrayRecord = schema.ArrayRecord
)

// Defaults for a spec's empty fields.
const (
	DefaultSplit     = schema.DefaultSplit
	DefaultVersion   = schema.DefaultVersion
	DefaultShardSize = schema.DefaultShardSize
)

// CountUnknown returns how many dimensions have no stated length.
func CountUnknown(dims []int) int { return schema.CountUnknown(dims) }

// ParseSize reads a positive number of bytes, such as "1000", "100MB" or "1.5GiB".
func ParseSize(text string) (int64, error) { return schema.ParseSize(text) }
