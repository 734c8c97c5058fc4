package values

import (
	"encoding/binary"
	"math"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// Next implements [Reader].
func (t *Tape) Next(token *Token) {
	if t.run != nil {
		start, _ := t.run.span()
		*token = (Token{Kind: Float, Width: t.run.Width})
		switch t.run.Kind {
		case intList:
			token.Kind, token.Bits = Int, uint64(t.ints[start+t.read])
			if t.run.Unit == unsignedList {
				token.Kind = Uint
			}
		case floatList:
			token.Bits = math.Float64bits(t.floats[start+t.read])
		default:
			token.Bits = math.Float64bits(float64(math.Float32frombits(binary.LittleEndian.Uint32(t.run.Text[4*t.read:]))))
		}
		t.read++
		return
	}
	*token = t.tokens[t.next]
	if token.Kind >= intList {
		t.run, t.read = &t.tokens[t.next], 0
		*token = Token{Kind: List}
	}
	t.next++
}

// Element implements [Reader].
func (t *Tape) Element(int) bool {
	if t.run != nil {
		if _, n := t.run.span(); t.read < n {
			return true
		}
		t.run = nil
		return false
	}
	if t.tokens[t.next].Kind == end {
		t.next++
		return false
	}
	return true
}

// Member implements [Reader].
func (t *Tape) Member(int) ([]byte, bool) {
	token := &t.tokens[t.next]
	t.next++
	return token.Text, token.Kind == key
}

// takeRun reads the whole of the list of numbers just opened, if it is of the given kind.
func (t *Tape) takeRun(kind Kind) (start, end int) {
	if t.run == nil || t.run.Kind != kind {
		return 0, 0
	}
	start, t.read = t.run.span()
	return start, start + t.read
}

// AppendInts implements [Reader].
func (t *Tape) AppendInts(dst []int64) []int64 {
	start, end := t.takeRun(intList)
	return append(dst, t.ints[start:end]...)
}

// AppendFloats implements [Reader].
func (t *Tape) AppendFloats(dst []float64) []float64 {
	if _, n := t.takeRun(float32List); n > 0 {
		return simd.AppendWidened(dst, t.run.Text)
	}
	start, end := t.takeRun(floatList)
	return append(dst, t.floats[start:end]...)
}

// AppendIntRows implements [Reader]. Lists that follow one another lie end to end in t.ints.
func (t *Tape) AppendIntRows(flat, lengths []int64) (_, _ []int64) {
	if t.run != nil || t.tokens[t.next].Kind != intList {
		return flat, lengths
	}
	start, _ := t.tokens[t.next].span()
	end := start
	for ; t.tokens[t.next].Kind == intList; t.next++ {
		_, n := t.tokens[t.next].span()
		lengths, end = append(lengths, int64(n)), end+n
	}
	return append(flat, t.ints[start:end]...), lengths
}

// Skip implements [Reader].
func (t *Tape) Skip() {
	if t.run != nil {
		t.read++
		return
	}
	for depth := 0; ; {
		switch t.tokens[t.next].Kind {
		case List, Object:
			depth++
		case end:
			depth--
		}
		t.next++
		if depth == 0 {
			return
		}
	}
}

// Mark implements [Reader]. Inside a list of numbers the upper half counts those read, plus one.
func (t *Tape) Mark() int {
	if t.run != nil {
		return (t.read+1)<<32 | t.next
	}
	return t.next
}

// Rewind implements [Reader].
func (t *Tape) Rewind(mark int) {
	t.next, t.run = int(uint32(mark)), nil
	if inRun := mark >> 32; inRun > 0 {
		t.run, t.read = &t.tokens[t.next-1], inRun-1
	}
}

// Source implements [Reader].
func (t *Tape) Source(mark int) []byte {
	t.Rewind(mark)
	return new(Printer).Append(nil, t)
}

// Err implements [Reader]. A tape cannot fail.
func (t *Tape) Err() error { return nil }
