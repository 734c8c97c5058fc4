package values

import (
	"encoding/binary"
	"math"
)

// Next implements [Reader].
func (t *Tape) Next(token *Token) {
	if t.run != nil {
		start, _ := t.run.span()
		*token = (Token{Kind: Float, Width: t.run.Width})
		switch t.run.Kind {
		case intList:
			token.Kind, token.Bits = Int, uint64(t.ints[start+t.read])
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

// Ints implements [Reader].
func (t *Tape) Ints() []int64 {
	start, end := t.takeRun(intList)
	return t.ints[start:end]
}

// Floats implements [Reader].
func (t *Tape) Floats() []float64 {
	start, end := t.takeRun(floatList)
	return t.floats[start:end]
}

// Float32s implements [Reader].
func (t *Tape) Float32s() []byte {
	if _, n := t.takeRun(float32List); n > 0 {
		return t.run.Text
	}
	return nil
}

// IntRows implements [Reader]. Lists that follow one another lie end to end in t.ints.
func (t *Tape) IntRows(int) (flat []int64, lengths []int) {
	if t.run != nil || t.tokens[t.next].Kind != intList {
		return nil, nil
	}
	start, _ := t.tokens[t.next].span()
	lengths, total := t.lengths[:0], 0
	for ; t.tokens[t.next].Kind == intList && total+len(lengths) < RowsAtOnce; t.next++ {
		_, n := t.tokens[t.next].span()
		lengths, total = append(lengths, n), total+n
	}
	t.lengths = lengths
	return t.ints[start : start+total], lengths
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

// Members returns the tokens inside the tape's outermost object.
func (t *Tape) Members() []Token {
	if len(t.tokens) < 2 || t.tokens[0].Kind != Object {
		return nil
	}
	return t.tokens[1 : len(t.tokens)-1]
}

// HasKeys reports whether members are just these keys in this order, each with one token for its value.
func HasKeys(members []Token, keys [][]byte) bool {
	if len(members) != 2*len(keys) {
		return false
	}
	for i, name := range keys {
		if pair := members[2*i:][:2]; pair[0].Kind != key || pair[1].Kind == Object || string(pair[0].Text) != string(name) {
			return false
		}
	}
	return true
}
