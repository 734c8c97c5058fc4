package specs

import (
	"strconv"
	"strings"
	"unicode"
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
