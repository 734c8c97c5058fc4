package infer

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"unicode"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// An observer adds values to shapes.
type observer struct {
	// where words the current record's place.
	where func() string
	// weight is 0 for a schema's made-up record, which shows types and counts for nothing.
	weight  int
	token   values.Token
	cell    jsonscan.Scanner
	scratch []byte
}

func (o *observer) saw(s *shape, k kind) {
	s.values += o.weight
	if !s.has(k) {
		s.first[k] = o.where()
	}
}

func (o *observer) value(s *shape, r values.Reader, depth int) {
	mark := r.Mark()
	if depth > maxDepth || len(s.names) > maxFields {
		r.Skip()
		o.saw(s, anOddity)
		return
	}
	r.Next(&o.token)
	switch o.token.Kind {
	case values.List:
		o.saw(s, aList)
		length := 0
		for ; r.Element(length); length++ {
			o.value(s.inner(), r, depth+1)
		}
		o.length(s, length)
	case values.Object:
		if data, ok, err := values.Base64Object(o.scratch[:0], r, &o.token); ok && err == nil && depth > 0 {
			o.bytes(s, data)
			return
		}
		o.saw(s, anObject)
		s.objects += o.weight
		// Of two equal keys the last wins, so a first pass finds it.
		o.eachField(s, r, mark, func(field *shape, i int) {
			field.lastMember = i
			r.Skip()
		})
		o.eachField(s, r, mark, func(field *shape, i int) {
			if field.lastMember == i {
				o.value(field, r, depth+1)
			} else {
				r.Skip()
			}
		})
	default:
		o.scalar(s, &o.token)
	}
}

// eachField walks the object at mark. Visit must read or skip each value.
func (o *observer) eachField(s *shape, r values.Reader, mark int, visit func(field *shape, i int)) {
	r.Rewind(mark)
	r.Next(&o.token)
	for i := 0; ; i++ {
		name, more := r.Member(i)
		if !more {
			return
		}
		visit(s.field(string(name)), i)
	}
}

func (o *observer) length(s *shape, length int) {
	s.inner()
	if o.weight == 0 {
		return
	}
	s.lists++
	if s.lists == 1 {
		s.shortest = length
	}
	s.shortest, s.longest = min(s.shortest, length), max(s.longest, length)
}

func (o *observer) scalar(s *shape, t *values.Token) {
	switch t.Kind {
	case values.Null:
		s.nulls += o.weight
	case values.Bool:
		o.saw(s, aBool)
	case values.Int, values.Uint:
		o.saw(s, anInteger)
		s.width, s.isUnsigned = max(s.width, t.Width), s.isUnsigned || t.Kind == values.Uint
	case values.Float:
		o.saw(s, aFloat)
		s.width = max(s.width, t.Width)
		if t.Width == 64 {
			s.noteDigits(t.Float64())
		}
	case values.Number, values.Decimal:
		o.number(s, t.Text)
	case values.Time:
		o.saw(s, aTime)
		s.unit = max(s.unit, t.Unit)
	case values.Bytes:
		o.bytes(s, t.Text)
	default:
		o.text(s, t.Text)
	}
}

func (o *observer) bytes(s *shape, data []byte) {
	o.saw(s, someBytes)
	if err := s.media.add(data); err != nil && o.weight > 0 {
		s.notMedia++
		if s.notMedia == 1 {
			s.firstNotMedia = o.where() + ": " + err.Error()
		}
	}
}

func (o *observer) number(s *shape, text []byte) {
	magnitude, negative, err := values.ParseInteger(text)
	v, floatErr := values.ParseFloat(text)
	s.noteDigits(v)
	switch {
	case errors.Is(floatErr, values.ErrRange):
		o.saw(s, anOddity)
	case bytes.ContainsAny(text, ".eE"), errors.Is(err, values.ErrNotNumber):
		o.saw(s, aFloat)
	case err != nil, negative && magnitude > 1<<63:
		o.saw(s, anOddity)
	default:
		o.saw(s, anInteger)
		s.isNegative, s.needsUint64 = s.isNegative || negative, s.needsUint64 || !negative && magnitude > math.MaxInt64
	}
}

// noteDigits passes 0.1, which float32 prints as it was written.
func (s *shape) noteDigits(v float64) {
	if s.tooLarge == "" && math.Abs(v) > math.MaxFloat32 && values.Narrow(v, 32) != v && math.IsInf(values.Narrow(v, 32), 0) {
		s.tooLarge = strconv.FormatFloat(v, 'g', -1, 64)
	}
	if s.inexact != "" || math.IsNaN(v) {
		return
	}
	var buffer [32]byte
	if back, _ := values.ParseFloat(values.AppendFloat(buffer[:0], values.Narrow(v, 32), 32)); back != v && values.Narrow(v, 32) != v {
		s.inexact = strconv.FormatFloat(v, 'g', -1, 64)
	}
}

func (o *observer) text(s *shape, text []byte) {
	o.saw(s, aString)
	if o.weight == 0 {
		return
	}
	if s.example == "" && len(text) < 1024 {
		s.example = string(text)
	}
	s.notInteger = s.notInteger || !isPlainInteger(text)
	s.noteDate(text)
	s.use.add(text)
	if !s.notTime {
		moment, err := values.ParseTime(string(text))
		for s.notTime, s.unit = err != nil, max(s.unit, values.Days); err == nil && s.unit < values.Nanoseconds; s.unit++ {
			if _, finer := values.Count(moment, s.unit); finer == nil && (s.unit > values.Days || len(text) <= len("2006-01-02")) {
				break
			}
		}
	}
	if !s.notBase64 {
		var err error
		o.scratch, err = values.DecodeBase64(o.scratch[:0], text)
		s.notBase64 = err != nil || len(text)%4 != 0
		s.looksEncoded = s.looksEncoded || bytes.HasSuffix(text, []byte("=")) ||
			len(text) >= 16 && bytes.ContainsFunc(text, unicode.IsUpper) && bytes.ContainsFunc(text, unicode.IsLower) && bytes.ContainsFunc(text, unicode.IsDigit)
	}
}

func isPlainInteger(text []byte) bool {
	return jsonscan.IsNumber(text) && !bytes.ContainsAny(text, ".eE")
}

// otherNullWords are those of spreadsheets and of the UCI repository. They mean missing only where input.null_values says so.
var otherNullWords = []string{"#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "?"}

// tableCell finds what a cell holds. Digits that a number would lose, as in 007 and +49, make it a string.
func (o *observer) tableCell(s *shape, table *values.Table, cell []byte) {
	s.isCell = true
	trimmed := bytes.TrimSpace(cell)
	if len(cell) == 0 {
		s.nulls++
		return
	}
	if len(trimmed) == 0 || table.IsNull(trimmed, false) || slices.Contains(otherNullWords, string(trimmed)) {
		if s.nullWords == nil {
			s.nullWords = map[string]int{}
		}
		s.nullWords[string(trimmed)]++
		return
	}
	number, err := table.PlainNumber(nil, trimmed)
	digits := bytes.TrimPrefix(number, []byte("-"))
	_, notNumber := values.ParseFloat(number)
	s.hasUnclearMark = s.hasUnclearMark || err != nil
	switch _, isBool := values.ParseBool(trimmed, true); {
	case isBool:
		o.saw(s, aBool)
	case err == nil && notNumber == nil && number[0] != '+' && (len(digits) < 2 || digits[0] != '0' || digits[1] == '.'):
		o.number(s, number)
	case slices.Contains([]byte("[{"), trimmed[0]) && o.cell.Check(cell) == nil:
		o.cell.Reset(cell)
		o.value(s, &o.cell, 1)
	default:
		o.text(s, cell)
	}
}
