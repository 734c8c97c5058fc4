package values

import (
	"errors"
	"math"
	"slices"
	"unicode/utf8"
	"unsafe"
)

// Kinds that stand only on a tape.
const (
	end Kind = Object + 1 + iota
	key
	intList // this and those after it are whole lists of numbers
	floatList
	float32List
)

// A Tape is a record that a source writes with typed calls, to be read back
// as a [Reader]. It borrows the bytes that it is given, and after a few records
// allocates nothing. The zero Tape is empty.
type Tape struct {
	tokens []Token
	ints   []int64
	floats []float64
	copies []byte
	next   int
	// run is the list of numbers being read, and read is how much of it has been.
	run  *Token
	read int
}

// Reset empties the tape.
func (t *Tape) Reset() {
	t.tokens, t.ints, t.floats, t.copies = t.tokens[:0], t.ints[:0], t.floats[:0], t.copies[:0]
	t.Rewind(0)
}

// Release is Reset, and also lets go of the bytes that the tape borrowed.
func (t *Tape) Release() {
	clear(t.tokens)
	t.Reset()
}

// Len returns the mark of the next value to be written.
func (t *Tape) Len() int { return len(t.tokens) }

// Add writes any token.
func (t *Tape) Add(token Token) { t.tokens = append(t.tokens, token) }

// put writes a token in place: one built on the stack and then copied stalls on its byte-sized fields.
func (t *Tape) put(kind Kind, width uint8, bits uint64, text []byte) {
	t.tokens = append(t.tokens, Token{})
	p := &t.tokens[len(t.tokens)-1]
	p.Kind, p.Width, p.Bits, p.Text = kind, width, bits, text
}

// BeginList opens a list, which End closes.
func (t *Tape) BeginList() { t.put(List, 0, 0, nil) }

// BeginObject opens an object, which End closes.
func (t *Tape) BeginObject() { t.put(Object, 0, 0, nil) }

// End closes the innermost list or object.
func (t *Tape) End() { t.put(end, 0, 0, nil) }

// Reopen takes back the End of the object that was written last, and reports whether there was one.
func (t *Tape) Reopen() bool {
	isClosed := t.tokens[len(t.tokens)-1].Kind == end
	if isClosed {
		t.tokens = t.tokens[:len(t.tokens)-1]
	}
	return isClosed
}

// Key names the next value of an object.
func (t *Tape) Key(name string) { t.put(key, 0, 0, View(name)) }

// KeyBytes is Key for borrowed bytes.
func (t *Tape) KeyBytes(name []byte) { t.put(key, 0, 0, name) }

// Null writes a missing value.
func (t *Tape) Null() { t.put(Null, 0, 0, nil) }

// Bool writes a truth value.
func (t *Tape) Bool(v bool) {
	token := Token{Kind: Bool}
	if v {
		token.Bits = 1
	}
	t.Add(token)
}

// Int writes an integer that had width bits in its source.
func (t *Tape) Int(v int64, width uint8) { t.put(Int, width, uint64(v), nil) }

// Uint is Int for unsigned integers.
func (t *Tape) Uint(v uint64, width uint8) { t.put(Uint, width, v, nil) }

// Float writes a float that had width bits in its source.
func (t *Tape) Float(v float64, width uint8) {
	t.put(Float, width, math.Float64bits(v), nil)
}

// Time writes a count of units since 1970.
func (t *Tape) Time(v int64, unit Unit) { t.Add(Token{Kind: Time, Bits: uint64(v), Unit: unit}) }

// Bytes writes binary data.
func (t *Tape) Bytes(v []byte) { t.put(Bytes, 0, 0, v) }

// String writes text, or bytes where v is not UTF-8.
func (t *Tape) String(v []byte) {
	if !utf8.Valid(v) {
		t.Bytes(v)
		return
	}
	t.put(String, 0, 0, v)
}

// StatedText is String for what a file calls text, which must then be UTF-8 to fill a string.
func (t *Tape) StatedText(v []byte) {
	t.String(v)
	if last := &t.tokens[len(t.tokens)-1]; last.Kind == Bytes {
		last.Width = DamagedText
	}
}

// Text is String for bytes known to be UTF-8.
func (t *Tape) Text(v []byte) { t.put(String, 0, 0, v) }

// JSON writes a whole value as JSON text.
func (t *Tape) JSON(v []byte) { t.put(JSON, 0, 0, v) }

// Copy returns a copy of v that lasts until Reset, for bytes that the caller will reuse.
func (t *Tape) Copy(v []byte) []byte {
	start := len(t.copies)
	t.copies = append(t.copies, v...)
	return t.copies[start:len(t.copies):len(t.copies)]
}

// IntList writes a whole list of n integers, which the caller puts into the
// returned slice before its next call.
func (t *Tape) IntList(n int, width uint8) []int64 {
	return t.IntLists([]int{n}, width)
}

// UintList is IntList for unsigned integers of under 64 bits.
func (t *Tape) UintList(n int, width uint8) []int64 {
	list := t.IntList(n, width)
	t.tokens[len(t.tokens)-1].Unit = unsignedList
	return list
}

// unsignedList stands in the Unit of such a list, which has no other use.
const unsignedList = 1

// AddAll writes the next value of a reader, and borrows nothing from it.
func (t *Tape) AddAll(r Reader) error { return t.addAll(r, 0) }

func (t *Tape) addAll(r Reader, depth int) (err error) {
	const deepest = 1000
	var token Token
	r.Next(&token)
	token.Text = t.Copy(token.Text)
	if depth == deepest {
		return errors.New("it is nested too deeply")
	}
	t.Add(token)
	switch token.Kind {
	case List:
		for i := 0; err == nil && r.Element(i); i++ {
			err = t.addAll(r, depth+1)
		}
		t.End()
	case Object:
		for i := 0; err == nil; i++ {
			name, more := r.Member(i)
			if !more {
				break
			}
			t.KeyBytes(t.Copy(name))
			err = t.addAll(r, depth+1)
		}
		t.End()
	}
	return err
}

// Ints writes a whole list of 64-bit integers.
func (t *Tape) Ints(list []int64) { copy(t.IntList(len(list), 64), list) }

// FloatList is IntList for floats.
func (t *Tape) FloatList(n int, width uint8) []float64 {
	t.put(floatList, width, span(len(t.floats), n), nil)
	t.floats = extend(t.floats, n)
	return t.floats[len(t.floats)-n:]
}

// Float32List writes a whole list of little-endian float32 values.
func (t *Tape) Float32List(packed []byte) { t.put(float32List, 32, span(0, len(packed)/4), packed) }

// IntLists is IntList for several lists, whose integers the caller puts end to end into the returned slice.
func (t *Tape) IntLists(lengths []int, width uint8) []int64 {
	first, start := len(t.ints), len(t.ints)
	for _, n := range lengths {
		t.put(intList, width, span(start, n), nil)
		start += n
	}
	t.ints = extend(t.ints, start-first)
	return t.ints[first:]
}

func extend[T any](s []T, n int) []T { return slices.Grow(s, n)[:len(s)+n] }

// span packs the place of a list of numbers into a token's Bits.
func span(start, n int) uint64 { return uint64(start)<<32 | uint64(n) }

func (t *Token) span() (start, n int) { return int(t.Bits >> 32), int(uint32(t.Bits)) }

// View returns the bytes of s without a copy. They must not be changed.
func View(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// ViewString returns b as a string without a copy. It is valid while b is unchanged.
func ViewString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
