package jsontensor

import (
	"github.com/recordmill/recordmill/internal/jsonscan"
	"github.com/recordmill/recordmill/internal/serving"
)

// A codec reads and writes the values of one dtype.
type codec interface {
	count(values any) (n int, ok bool)
	newBuilder() builder
	// writer returns a function that appends element i of values.
	writer(values any) elementWriter
}

type elementWriter func(dst []byte, i int) []byte

var codecs = map[DType]codec{
	Float32: floatCodec[float32](),
	Float64: floatCodec[float64](),
	Int8:    signedCodec[int8](nil),
	Int16:   signedCodec[int16](nil),
	Int32:   signedCodec[int32](nil),
	Int64:   signedCodec(readInts),
	Uint8:   unsignedCodec[uint8](),
	Uint32:  unsignedCodec[uint32](),
	Uint64:  unsignedCodec[uint64](),
	Bool:    boolCodec,
	String:  stringCodec,
}

type typedCodec[T any] struct {
	want  string // what read takes, for errors
	read  func(scalar) (T, bool)
	write func([]byte, T) []byte
	// readRun, if not nil, quickly reads some leading elements of a list just opened.
	readRun func(*jsonscan.Scanner, []T) []T
}

func (c *typedCodec[T]) count(values any) (int, bool) {
	typed, ok := values.([]T)
	return len(typed), ok
}

func (c *typedCodec[T]) newBuilder() builder { return &typedBuilder[T]{typedCodec: c} }

func (c *typedCodec[T]) writer(values any) elementWriter {
	typed := values.([]T)
	return func(dst []byte, i int) []byte { return c.write(dst, typed[i]) }
}

// next reads one value from s.
func (c *typedCodec[T]) next(s *jsonscan.Scanner) (T, error) {
	mark := s.Mark()
	value, ok := c.read(nextScalar(s))
	if !ok {
		return value, serving.Want(c.want, s.Source(mark))
	}
	return value, nil
}

// parse reads a value that stands alone.
func (c *typedCodec[T]) parse(value []byte) (T, error) {
	var s jsonscan.Scanner
	s.Reset(value)
	return c.next(&s)
}
