package jsontensor

import (
	"fmt"
	"math"
)

// DType is the type of a tensor's values.
type DType string

// Each dtype is named for the Go type of its values. A string may hold any bytes.
const (
	Float32 DType = "float32"
	Float64 DType = "float64"
	Int8    DType = "int8"
	Int16   DType = "int16"
	Int32   DType = "int32"
	Int64   DType = "int64"
	Uint8   DType = "uint8"
	Uint32  DType = "uint32"
	Uint64  DType = "uint64"
	Bool    DType = "bool"
	String  DType = "string"
)

// maxRank is TensorFlow's own limit. It also bounds recursion.
const maxRank = 254

// A Tensor is a dense array.
type Tensor struct {
	// Shape is the length of each dimension, and empty for a scalar. JSON cannot
	// show the dimensions after one of length 0, so parsing does not restore them.
	Shape []int
	// Values is a flat slice in row-major order, such as a []float32 for [Float32].
	Values any
}

// DType returns the dtype of t's values, or "" if they are not a slice of one.
func (t Tensor) DType() DType {
	for dtype, c := range codecs {
		if _, ok := c.count(t.Values); ok {
			return dtype
		}
	}
	return ""
}

// check returns the codec for a tensor whose values fill its shape exactly.
func (t Tensor) check() (codec, error) {
	c, ok := codecs[t.DType()]
	if !ok {
		return nil, fmt.Errorf("values of type %T have no dtype", t.Values)
	}
	if len(t.Shape) > maxRank {
		return nil, errRank
	}
	size := 1
	for _, length := range t.Shape {
		if length < 0 || length > 0 && size > math.MaxInt/length {
			return nil, fmt.Errorf("the shape %v is impossible", t.Shape)
		}
		size *= length
	}
	if count, _ := c.count(t.Values); count != size {
		return nil, fmt.Errorf("the shape %v has room for %d values, not %d", t.Shape, size, count)
	}
	return c, nil
}
