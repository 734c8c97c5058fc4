package serializer

import (
	"bytes"
	"errors"
	"math"

	"github.com/recordmill/recordmill/internal/values"
)

// scalar stores the current token as one of a leaf's values.
func (s *Serializer) scalar(r values.Reader, l *leaf, mark int) *Error {
	switch l.class {
	case integer:
		return s.putInteger(l)
	case boolean:
		return s.putBool(l)
	case float, boxSide:
		return s.putNumber(l)
	case label:
		return s.putLabel(l)
	case timestamp:
		return s.putTime(l)
	case fileContent:
		return s.putFile(r, l)
	case jsonText:
		return s.putJSON(r, l, mark)
	case partitionKey:
		return s.putKey(l)
	}
	data, fault := s.bytesValue(r, l)
	if fault == nil {
		l.putBytes(data)
	}
	return fault
}

// numberText returns the current token's text, a cell's in plain form.
func (s *Serializer) numberText(l *leaf) ([]byte, *Error) {
	if s.token.Kind != values.Cell {
		return s.token.Text, nil
	}
	var err error
	if s.scratch, err = s.file.table().PlainNumber(s.scratch[:0], bytes.TrimSpace(s.token.Text)); err != nil {
		return nil, l.fault(kindType, "%v", err)
	}
	return s.scratch, nil
}

// wholeNumber reads the current token as an integer, exactly.
func (s *Serializer) wholeNumber(l *leaf) (magnitude uint64, negative bool, fault *Error) {
	var err error
	switch t := &s.token; t.Kind {
	case values.Bool, values.Uint:
		return t.Bits, false, nil
	case values.Int, values.Time:
		if int64(t.Bits) < 0 {
			return -t.Bits, true, nil
		}
		return t.Bits, false, nil
	case values.Float:
		switch v := t.Float64(); {
		case v != math.Trunc(v):
			err = values.ErrFraction
		case math.Abs(v) >= 1<<64:
			err = values.ErrRange
		default:
			return uint64(math.Abs(v)), v < 0, nil
		}
	case values.Number, values.Decimal, values.String, values.Cell:
		text, fault := s.numberText(l)
		if fault != nil {
			return 0, false, fault
		}
		if magnitude, negative, err = values.ParseInteger(text); err == nil {
			return magnitude, negative, nil
		}
		if truth, ok := values.ParseBool(text, false); ok && t.Kind == values.Cell {
			return bit(truth), false, nil
		}
	default:
		return 0, false, l.wrongType(l.wanted(), t.Kind)
	}
	if errors.Is(err, values.ErrRange) {
		return 0, false, l.outOfRange()
	}
	return 0, false, l.fault(kindType, "want %s, but this is %v", l.wanted(), err)
}

func bit(truth bool) uint64 {
	if truth {
		return 1
	}
	return 0
}

func (l *leaf) wanted() string {
	if l.feature.Type != "" {
		return string(l.feature.Type)
	}
	return string(l.DType)
}

func (l *leaf) outOfRange() *Error { return l.fault(kindRange, "out of range for %s", l.wanted()) }

func (s *Serializer) putInteger(l *leaf) *Error {
	magnitude, negative, fault := s.wholeNumber(l)
	if fault != nil {
		return fault
	}
	v := int64(magnitude)
	if negative {
		v = -v
	}
	if l.flip != 0 && negative || l.flip == 0 && (negative != (v < 0) || v < l.least || v > l.most) {
		return l.outOfRange()
	}
	l.putInt(v)
	return nil
}

func (s *Serializer) putBool(l *leaf) *Error {
	t := &s.token
	if t.Kind == values.Cell {
		t.Text = bytes.TrimSpace(t.Text)
	}
	if t.Kind == values.String || t.Kind == values.Cell {
		if truth, ok := values.ParseBool(t.Text, t.Kind == values.Cell); ok {
			l.putInt(int64(bit(truth)))
			return nil
		}
	}
	if s.putInteger(l) != nil {
		return l.fault(kindType, "want a bool: true, false, 1 or 0")
	}
	return nil
}

func (s *Serializer) putNumber(l *leaf) *Error {
	var v float64
	switch t := &s.token; t.Kind {
	case values.Float:
		v = t.Float64()
	case values.Int:
		v = float64(int64(t.Bits))
	case values.Bool, values.Uint:
		v = float64(t.Bits)
	case values.Number, values.Decimal, values.String, values.Cell:
		text, fault := s.numberText(l)
		if fault != nil {
			return fault
		}
		var err error
		if v, err = values.ParseFloat(text); errors.Is(err, values.ErrRange) {
			l.tally.changed(overflowed)
		} else if truth, ok := values.ParseBool(text, false); ok && t.Kind == values.Cell {
			v = float64(bit(truth))
		} else if err != nil {
			return l.fault(kindType, "want %s, but this is %v", l.wanted(), err)
		}
	default:
		return l.wrongType(l.wanted(), t.Kind)
	}
	if l.box != nil {
		l.box.sides = append(l.box.sides, v)
	} else {
		l.putFloat(v)
	}
	return nil
}

// bytesValue reads the current token as text or binary data. The result is borrowed.
func (s *Serializer) bytesValue(r values.Reader, l *leaf) (data []byte, fault *Error) {
	var err error
	switch kind := s.token.Kind; {
	case (kind == values.String || kind == values.Cell) && l.feature.Base64:
		s.decoded, err = values.DecodeBase64(s.decoded[:0], s.token.Text)
	case kind == values.String, kind == values.Cell, kind == values.Bytes, kind == values.Decimal:
		return s.token.Text, nil
	case kind == values.Object:
		var ok bool
		if s.decoded, ok, err = values.Base64Object(s.decoded[:0], r, &s.token); !ok {
			return nil, l.wrongType(l.wanted()+` as text or {"b64": "..."}`, kind)
		}
	default:
		return nil, l.wrongType(l.wanted(), kind)
	}
	if err != nil {
		return nil, l.fault(kindType, "%v", err)
	}
	return s.decoded, nil
}

// putJSON stores any value as compact JSON text. A cell is taken as JSON if it is that, and else as a string.
func (s *Serializer) putJSON(r values.Reader, l *leaf, mark int) *Error {
	kind := s.token.Kind
	if (kind == values.Cell || kind == values.JSON) && s.innerText.Check(s.token.Text) == nil {
		r, mark = &s.innerText, 0
	} else if kind == values.JSON {
		return l.fault(kindSyntax, "the text is not JSON")
	}
	r.Rewind(mark)
	s.scratch = s.printer.Append(s.scratch[:0], r)
	l.putBytes(s.scratch)
	return nil
}
