package schema

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Unknown is a dimension of any length.
const Unknown = -1

// A Feature is a value of each record or, if it has Features of its own, a group.
type Feature struct {
	Name  string
	DType DType
	Type  Type
	// Shape is the whole shape, sequence dimensions first. If nil, it is SequenceRank unknown dimensions.
	Shape        []int
	SequenceRank int
	Optional     bool
	// Default is JSON text that replaces a null or missing value.
	Default string
	// From is the path of the input field, where that is not Name.
	From     []string
	Encoding Encoding
	// Base64 reads plain strings as base64.
	Base64   bool
	Features []Feature
	// RLDS makes a sequence of groups a Dataset feature of TensorFlow Datasets.
	RLDS bool

	// Value, if it has text, computes the feature in place of an input field.
	Value Expression
	// Unstored leaves the feature out of the dataset. It is still read and checked.
	Unstored bool
	// Separator cuts a string into the feature's innermost list.
	Separator string
	Length    Length
	Tokenizer Tokenizer
	Media     Media
	// Fill is "mean", and Scale "z_score" or "min_max".
	Fill, Scale string
	// ConstantIsZero scales any value to 0 if those that were learned from never varied.
	ConstantIsZero bool
	// ScaleBy names the feature for each of whose values a scale is learned.
	ScaleBy string
	// Quantiles, if set, stores a number as the int64 of its bucket, among so many that are learned.
	Quantiles int

	// Names are a class label's classes. IDs, if set, maps the data's own ids to them.
	Names      []string
	IDs        []LabelID
	NumClasses int
	Learn      *Learn
	// NamesFrom names the label whose classes, and whose Unknown, this one has.
	NamesFrom string
	// Unknown names the class of every value that has no other.
	Unknown string
	// Root is the folder inside which an image's or a file's path must stay.
	Root string
	// Like names the image whose turn, crop and size a mask or some numbers follow, or is "none".
	Like string `json:",omitempty"`
	// Layout is the order of a box's numbers, a timestamp's strptime layout, or what the numbers that follow an image are.
	Layout string
	// Size names the fields that hold the width and height for a box in pixels.
	Size []string
	// Clip moves a box's sides back into the image.
	Clip bool
	// Unit is what a timestamp counts: days, s, ms, us or ns.
	Unit string
	// Epoch is what a timestamp's bare numbers count from: "unix", or "excel" for a spreadsheet's days.
	Epoch string
	// Narrow lets a float lose digits, or become infinite, as it is stored.
	Narrow bool

	at                                Positions
	isRemainder, isFollowed, isLayout bool
	mayBePlainText                    bool
}

// A LabelID gives the class for one of the data's own ids.
type LabelID struct{ ID, Name string }

// IsGroup reports whether the feature holds other features.
func (f *Feature) IsGroup() bool { return f.Features != nil }

// InputPath returns the path of the input field that fills the feature.
func (f *Feature) InputPath() []string {
	if f.From != nil {
		return f.From
	}
	return []string{f.Name}
}

// Dims returns the lists that the feature itself puts around its values in the input.
func (f *Feature) Dims() []int {
	dims := f.Shape
	if dims == nil {
		dims = slices.Repeat([]int{Unknown}, max(f.SequenceRank, 0))
	}
	// A feature that has not been checked yet may have any rank.
	sequences := dims[:min(max(f.SequenceRank, 0), len(dims))]
	switch f.Type {
	case Tokens:
		return []int{Unknown}
	case Image, Mask:
		return sequences
	case Audio:
		if !f.HasSamples() {
			return sequences
		}
		return slices.Concat(sequences, f.AudioShape())
	case BBox:
		return append(slices.Clone(sequences), 4)
	}
	return dims
}

// CountUnknown returns how many dimensions have no stated length.
func CountUnknown(dims []int) (n int) {
	for _, dim := range dims {
		if dim == Unknown {
			n++
		}
	}
	return n
}

// A Type is a kind of feature with rules of its own.
type Type string

// The types. A feature without one is a plain tensor.
const (
	Text       Type = "text"
	ClassLabel Type = "class_label"
	BBox       Type = "bbox"
	Image      Type = "image"
	File       Type = "file"
	JSON       Type = "json"
	Timestamp  Type = "timestamp"
	Tokens     Type = "tokens"
	Audio      Type = "audio"
	TextStats  Type = "text_stats"
	Mask       Type = "mask"
	Video      Type = "video"
)

// typeDTypes gives the dtype that each type is stored as.
var typeDTypes = map[Type]DType{
	Text: String, ClassLabel: Int64, BBox: Float32, Image: Bytes, File: Bytes,
	JSON: String, Timestamp: Int64, Tokens: Int32, Audio: Int16, TextStats: String, Mask: Bytes, Video: Bytes,
}

// An Encoding stores a tensor as one string of little-endian values.
type Encoding string

// The encodings. A feature without one stores each value in the Example's lists.
const (
	RawBytes Encoding = "bytes"
	Zlib     Encoding = "zlib"
)

// A DType is the type of a feature's values.
type DType string

// The dtypes. Bytes is stored as String is, and printed as base64.
const (
	Bool     DType = "bool"
	Int8     DType = "int8"
	Int16    DType = "int16"
	Int32    DType = "int32"
	Int64    DType = "int64"
	Uint8    DType = "uint8"
	Uint16   DType = "uint16"
	Uint32   DType = "uint32"
	Uint64   DType = "uint64"
	Float16  DType = "float16"
	BFloat16 DType = "bfloat16"
	Float32  DType = "float32"
	Float64  DType = "float64"
	String   DType = "string"
	Bytes    DType = "bytes"
)

var dtypes = []DType{Bool, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float16, BFloat16, Float32, Float64, String, Bytes}

// IsFloat reports whether the values are stored in a float list.
func (d DType) IsFloat() bool { return strings.Contains(string(d), "float") }

// IsBytes reports whether the values are stored in a bytes list.
func (d DType) IsBytes() bool { return d == String || d == Bytes }

// IsUnsigned reports whether the values are whole and never negative. A bool's are.
func (d DType) IsUnsigned() bool { return d == Bool || strings.HasPrefix(string(d), "uint") }

// Bits returns the size of a value: 8 for a bool, and 0 for a string.
func (d DType) Bits() int {
	if d == Bool {
		return 8
	}
	bits, _ := strconv.Atoi(strings.TrimLeftFunc(string(d), unicode.IsLetter))
	return bits
}
