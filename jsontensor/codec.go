package jsontensor

import (
	"fmt"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/internal/values/serving"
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

var errRank = fmt.Errorf("a tensor has at most %d dimensions", maxRank)

// A builder gathers JSON values of one shape into a tensor.
type builder interface {
	// add reads the next value of s. The first value sets the shape.
	add(s *jsonscan.Scanner) error
	// tensor returns all the values, with the leading dimensions before that shape.
	tensor(leading ...int) (Tensor, error)
}

const unknownLength = -1

type typedBuilder[T any] struct {
	*typedCodec[T]
	values []T
	// shape grows on the way down to the first scalar or empty list, which fixes the
	// rank. Each length is unknown until the first list at its depth has ended.
	shape   []int
	hasRank bool
}

func (b *typedBuilder[T]) add(s *jsonscan.Scanner) error { return b.addAt(s, 0) }

func (b *typedBuilder[T]) tensor(leading ...int) (Tensor, error) {
	if len(leading)+len(b.shape) > maxRank {
		return Tensor{}, errRank
	}
	return Tensor{Shape: append(leading, b.shape...), Values: b.values}, nil
}

func (b *typedBuilder[T]) addAt(s *jsonscan.Scanner, depth int) error {
	isList := s.Peek() == '['
	switch {
	case isList && !b.hasRank:
		b.shape = append(b.shape, unknownLength)
		if len(b.shape) > maxRank {
			return errRank
		}
		return b.addList(s, depth)
	case isList && depth < len(b.shape):
		return b.addList(s, depth)
	case depth < len(b.shape):
		return b.lengthError(s, s.Mark(), depth)
	}
	value, err := b.next(s)
	b.values, b.hasRank = append(b.values, value), true
	return err
}

func (b *typedBuilder[T]) addList(s *jsonscan.Scanner, depth int) error {
	mark, length := s.Mark(), 0
	s.Next(new(values.Token))
	if b.readRun != nil && depth == len(b.shape)-1 {
		before := len(b.values)
		b.values = b.readRun(s, b.values)
		length = len(b.values) - before
		b.hasRank = b.hasRank || length > 0
	}
	for ; s.Element(length); length++ {
		if err := b.addAt(s, depth+1); err != nil {
			return err
		}
	}
	b.hasRank = true
	if b.shape[depth] == unknownLength {
		b.shape[depth] = length
	}
	if length != b.shape[depth] {
		return b.lengthError(s, mark, depth)
	}
	return nil
}

func (b *typedBuilder[T]) lengthError(s *jsonscan.Scanner, mark, depth int) error {
	return serving.Want("a list of "+display.Count(b.shape[depth], "element")+", like the first at its depth", s.Source(mark))
}
