// Package values is the language between sources and the serializer: a record
// as a sequence of typed tokens, whatever format it came from.
package values

import "math"

// Kind is the type of a [Token].
type Kind uint8

// The kinds of token, each with the field that holds its value.
const (
	Invalid Kind = iota // the reader has failed
	Null
	Bool    // Bits is 0 or 1
	Number  // Text is a JSON number, NaN, Infinity or -Infinity
	Decimal // Text is an exact decimal number
	Int     // Bits is an int64
	Uint    // Bits is a uint64
	Float   // Bits is a float64
	Time    // Bits is an int64 count of Unit since 1970 began in UTC
	String  // Text is valid UTF-8
	Bytes   // Text is any bytes
	Cell    // Text is valid UTF-8 of no known type, as in CSV
	JSON    // Text is a whole JSON value, not yet checked
	List    // elements follow
	Object  // members follow
)

// A Token is a scalar, or the start of a list or object.
type Token struct {
	Kind Kind
	// Width is the size in bits that a number had in its source, or 0 if unknown.
	Width uint8
	Unit  Unit
	Bits  uint64
	// Text is borrowed: it is valid until the reader's next call.
	Text []byte
}

// Tokens that are no numbers may have one of these in Width.
const (
	// DamagedText marks Bytes that their file calls a string.
	DamagedText = 1
	// JSONBytes marks Bytes that a feature of the type json takes as JSON text.
	JSONBytes = 2
	// Pixels marks Bytes that are an image's rows. Bits has its height above its width, in 32 bits each.
	Pixels = 3
	// BeyondNanoseconds marks a Time that its file counts in nanoseconds, but that needs a coarser Unit to fit.
	BeyondNanoseconds = 96
)

// Float64 returns the value of a Float token.
func (t *Token) Float64() float64 { return math.Float64frombits(t.Bits) }

// A Reader gives the tokens of one record. After a failure Next gives Invalid,
// Element and Member give false, and Err has the cause.
type Reader interface {
	// Next reads a scalar, or opens a list or object.
	Next(*Token)
	// Element reports whether the open list, of which i elements have been read,
	// has another. If not, it closes the list. It matters only whether i is 0.
	Element(i int) bool
	// Member is Element for an object. The key is valid until the next call.
	Member(i int) (key []byte, ok bool)
	// AppendInts reads the leading plain integers of a list just opened, as many as is
	// quick. The caller goes on with Element.
	AppendInts(dst []int64) []int64
	// AppendFloats is AppendInts for numbers read as float64.
	AppendFloats(dst []float64) []float64
	// AppendIntRows is AppendInts for elements that are whole lists of plain integers.
	AppendIntRows(flat, lengths []int64) (_, _ []int64)
	// Skip passes over one whole value.
	Skip()
	// Mark returns the position before the next value, for Rewind and Source.
	Mark() int
	// Rewind returns to a mark.
	Rewind(mark int)
	// Source returns the value at a mark as JSON text, for messages. It may move the reader.
	Source(mark int) []byte
	Err() error
}
