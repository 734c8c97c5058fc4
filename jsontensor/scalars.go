package jsontensor

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// A scalar is the first token of a value, except that valid base64 is a String.
type scalar struct{ values.Token }

func nextScalar(s *jsonscan.Scanner) (v scalar) {
	s.Next(&v.Token)
	if v.Kind == values.Object {
		return base64Scalar(s)
	}
	return v
}

func base64Scalar(s *jsonscan.Scanner) (v scalar) {
	if decoded, ok, err := values.Base64Object(nil, s, &v.Token); ok && err == nil {
		return scalar{values.Token{Kind: values.String, Text: decoded}}
	}
	return scalar{values.Token{Kind: values.Object}}
}

// isInteger goes by spelling, so 1.0 and 1e3 are not. NaN and Infinity each have an N or an I.
func (v scalar) isInteger() bool {
	return v.Kind == values.Number && !bytes.ContainsAny(v.Text, ".eENI")
}

func floatCodec[T float32 | float64]() *typedCodec[T] {
	return &typedCodec[T]{want: "a number", read: readFloat[T], write: appendFloat[T], readRun: readFloats[T]}
}

func readFloat[T float32 | float64](v scalar) (T, bool) {
	if v.Kind != values.Number {
		return 0, false
	}
	// The one possible error is overflow, which comes with the infinity that is wanted.
	f, _ := values.ParseFloat(v.Text)
	return T(f), true
}

func readInts(s *jsonscan.Scanner, dst []int64) []int64 { return s.AppendInts(dst) }

func readFloats[T float32 | float64](s *jsonscan.Scanner, dst []T) []T {
	for _, f := range s.Floats() {
		dst = append(dst, T(f))
	}
	return dst
}

// appendFloat writes what TensorFlow Serving does, which is not always the fewest digits.
func appendFloat[T float32 | float64](dst []byte, v T) []byte {
	wide, start := float64(v), len(dst)
	if math.IsNaN(wide) || math.IsInf(wide, 0) {
		return values.AppendFloat(dst, wide, 64)
	}
	dst = strconv.AppendFloat(dst, wide, 'g', 6, 64)
	if back, _ := values.ParseFloat(dst[start:]); T(back) != v {
		digits := 17
		if _, isNarrow := any(v).(float32); isNarrow {
			digits = 9
		}
		dst = strconv.AppendFloat(dst[:start], wide, 'g', digits, 64)
	}
	if !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}

func signedCodec[T int8 | int16 | int32 | int64](readRun func(*jsonscan.Scanner, []T) []T) *typedCodec[T] {
	return &typedCodec[T]{
		want: fmt.Sprintf("an integer that fits %T", T(0)),
		read: func(v scalar) (T, bool) {
			n, err := strconv.ParseInt(values.ViewString(v.Text), 10, 64)
			return T(n), v.Kind == values.Number && err == nil && int64(T(n)) == n
		},
		write:   appendSigned[T],
		readRun: readRun,
	}
}

func appendSigned[T int8 | int16 | int32 | int64](dst []byte, n T) []byte {
	return strconv.AppendInt(dst, int64(n), 10)
}

func unsignedCodec[T uint8 | uint32 | uint64]() *typedCodec[T] {
	return &typedCodec[T]{
		want: fmt.Sprintf("an integer that fits %T", T(0)),
		read: func(v scalar) (T, bool) {
			n, negative, err := values.ParseInteger(v.Text)
			return T(n), v.isInteger() && !negative && err == nil && uint64(T(n)) == n
		},
		write: func(dst []byte, n T) []byte { return strconv.AppendUint(dst, uint64(n), 10) },
	}
}

var boolCodec = &typedCodec[bool]{
	want:  "true or false",
	read:  func(v scalar) (value, ok bool) { return v.Bits != 0, v.Kind == values.Bool },
	write: strconv.AppendBool,
}

var stringCodec = &typedCodec[string]{
	want:  `a string, or {"b64": ...} with valid base64`,
	read:  func(v scalar) (string, bool) { return string(v.Text), v.Kind == values.String },
	write: func(dst []byte, text string) []byte { return values.AppendTextOrBytes(dst, []byte(text)) },
}

// base64Codec is for tensors whose name says that they are not text.
var base64Codec = &typedCodec[string]{
	write: func(dst []byte, data string) []byte { return values.AppendBase64(dst, []byte(data)) },
}
