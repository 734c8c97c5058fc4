package record

import (
	"bytes"
	"errors"
	"math"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
)

// scalar stores the current token as one of a leaf's values.
func (c *Converter) scalar(r values.Reader, l *column, mark int) *Error {
	switch l.class {
	case integer:
		return c.putInteger(l)
	case boolean:
		return c.putBool(l)
	case float, boxSide:
		return c.putNumber(l)
	case label:
		return c.putLabel(l)
	case timestamp:
		return c.putTime(r, l)
	case fileContent:
		return c.putFile(r, l, mark)
	case jsonText:
		return c.putJSON(r, l, mark)
	case partitionKey:
		return c.putKey(l)
	case learnedName:
		return c.putName(l)
	case floatRemainder:
		return c.putRemainder(l)
	}
	data, fault := c.bytesValue(r, l)
	if fault == nil {
		l.putBytes(data)
	}
	return fault
}

// numberText returns the current token's text, a cell's in plain form.
func (c *Converter) numberText(l *column) ([]byte, *Error) {
	if c.token.Kind != values.Cell {
		return c.token.Text, nil
	}
	text, err := c.plainCell()
	if err != nil {
		return nil, l.fault(kindType, "%v", err)
	}
	return text, nil
}

// plainCell returns the current cell with a decimal point and no thousands separators.
func (c *Converter) plainCell() (_ []byte, err error) {
	c.scratch, err = c.file.table().PlainNumber(c.scratch[:0], bytes.TrimSpace(c.token.Text))
	return c.scratch, err
}

// wholeNumber reads the current token as an integer, exactly.
func (c *Converter) wholeNumber(l *column) (magnitude uint64, negative bool, fault *Error) {
	var err error
	switch t := &c.token; t.Kind {
	case values.Bool, values.Uint:
		return t.Bits, false, nil
	case values.Int, values.Time:
		if t.Kind == values.Time && t.Width == values.BeyondNanoseconds {
			return 0, false, l.fault(kindRange, "the INT96 time is too far from 1970 to count in nanoseconds; read it with type: timestamp and unit: us")
		}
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
		text, fault := c.numberText(l)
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
	if err == values.ErrRange {
		return 0, false, l.outOfRange()
	}
	return 0, false, l.wrongValue(err)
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

func (c *Converter) putInteger(l *column) *Error {
	magnitude, negative, fault := c.wholeNumber(l)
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

func (c *Converter) putBool(l *column) *Error {
	t := &c.token
	if t.Kind == values.Cell {
		t.Text = bytes.TrimSpace(t.Text)
	}
	if t.Kind == values.String || t.Kind == values.Cell {
		if truth, ok := values.ParseBool(t.Text, t.Kind == values.Cell); ok {
			l.putInt(int64(bit(truth)))
			return nil
		}
	}
	if c.putInteger(l) != nil {
		return l.fault(kindType, "want a bool: true, false, 1 or 0")
	}
	return nil
}

func (c *Converter) putNumber(l *column) *Error {
	var v float64
	switch t := &c.token; t.Kind {
	case values.Float:
		v = t.Float64()
	case values.Int:
		v = float64(int64(t.Bits))
	case values.Bool, values.Uint:
		v = float64(t.Bits)
	case values.Number, values.Decimal, values.String, values.Cell:
		text, fault := c.numberText(l)
		if fault != nil {
			return fault
		}
		var err error
		if v, err = values.ParseFloat(text); errors.Is(err, values.ErrRange) {
			// A box has a check of its own.
			if l.class == float && !l.feature.Narrow {
				return l.fault(kindRange, "the number is too large for %s; narrow: true stores it as infinite", l.wanted())
			}
		} else if truth, ok := values.ParseBool(text, false); ok && t.Kind == values.Cell {
			v = float64(bit(truth))
		} else if err != nil {
			return l.wrongValue(err)
		}
	default:
		return l.wrongType(l.wanted(), t.Kind)
	}
	l.putFloat(v)
	return nil
}

// bytesValue reads the current token as text or binary data. The result is borrowed.
func (c *Converter) bytesValue(r values.Reader, l *column) (data []byte, fault *Error) {
	var err error
	switch kind := c.token.Kind; {
	case (kind == values.String || kind == values.Cell) && l.feature.Base64:
		c.decoded, err = values.DecodeBase64(c.decoded[:0], c.token.Text)
	case kind == values.Bytes && c.token.Width == values.DamagedText && l.DType == schema.String:
		return nil, l.fault(kindType, "the text is not UTF-8; dtype bytes would take it as it is")
	case kind == values.String, kind == values.Cell, kind == values.Bytes, kind == values.Decimal:
		return c.token.Text, nil
	case kind == values.Object:
		var ok bool
		if c.decoded, ok, err = values.Base64Object(c.decoded[:0], r, &c.token); !ok {
			return nil, l.wrongType(l.wanted()+` as text or {"b64": "..."}`, kind)
		}
	default:
		return nil, l.wrongType(l.wanted(), kind)
	}
	if err != nil {
		return nil, l.fault(kindType, "%v", err)
	}
	return c.decoded, nil
}

// putJSON stores any value as compact JSON text. A cell is taken as JSON if it is that, and else as a string.
func (c *Converter) putJSON(r values.Reader, l *column, mark int) *Error {
	kind := c.token.Kind
	if kind == values.Bytes && c.token.Width == values.JSONBytes && len(c.token.Text) > 0 {
		kind = values.JSON
	}
	isText := kind == values.Cell && l.feature.MayBePlainText()
	if (kind == values.Cell || kind == values.JSON) && !isText && c.innerText.Check(c.token.Text) == nil {
		r, mark = &c.innerText, 0
	} else if kind == values.JSON {
		return l.fault(kindSyntax, "the text is not JSON")
	}
	r.Rewind(mark)
	c.scratch = c.printer.Append(c.scratch[:0], r)
	l.putBytes(c.scratch)
	return nil
}
