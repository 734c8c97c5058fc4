package jsonscan

import (
	"strconv"

	"github.com/recordmill/recordmill/internal/simd"
	"github.com/recordmill/recordmill/internal/values"
)

// number reads the number at s.pos and returns its text.
func (s *Scanner) number() []byte {
	data, start := s.data, s.pos
	switch {
	case at(data, start) == 'N':
		return s.word("NaN")
	case at(data, start) == 'I':
		return s.word("Infinity")
	case at(data, start) == '-' && at(data, start+1) == 'I':
		return s.word("-Infinity")
	}
	end, ok := numberEnd(data, start)
	switch {
	case ok:
		s.pos = end
		return data[start:end]
	case end == start:
		s.unexpected(end, "a value")
	default:
		s.unexpected(end, "a digit")
	}
	return nil
}

// numberEnd returns the offset after the number at i, or that of its fault.
func numberEnd(data []byte, i int) (end int, ok bool) {
	if at(data, i) == '-' {
		i++
	}
	if at(data, i) == '0' {
		i, ok = i+1, true
	} else {
		i, ok = digitsEnd(data, i)
	}
	if ok && at(data, i) == '.' {
		i, ok = digitsEnd(data, i+1)
	}
	if ok && at(data, i)|0x20 == 'e' {
		i++
		if at(data, i) == '+' || at(data, i) == '-' {
			i++
		}
		i, ok = digitsEnd(data, i)
	}
	return i, ok
}

func digitsEnd(data []byte, start int) (end int, found bool) {
	end = start
	for end < len(data) && data[end]-'0' <= 9 {
		end++
	}
	return end, end > start
}

func at(data []byte, i int) byte {
	if i < len(data) {
		return data[i]
	}
	return 0
}

// IsNumber reports whether text is a number as RFC 8259 has them.
func IsNumber(text []byte) bool {
	end, ok := numberEnd(text, 0)
	return ok && end == len(text)
}

// Ints reads leading list elements that are plain integers.
func (s *Scanner) Ints() []int64 {
	s.ints, s.pos = simd.AppendInts(s.ints[:0], s.data, s.pos)
	return s.ints
}

// IntRows reads the list elements after the first i while they are lists of plain integers.
func (s *Scanner) IntRows(i int) (flat []int64, lengths []int) {
	flat, lengths = s.ints[:0], s.lengths[:0]
	for len(flat)+len(lengths) < values.RowsAtOnce {
		mark, before := s.pos, len(flat)
		isRow := (i+len(lengths) == 0 || s.take(',')) && s.take('[')
		if isRow {
			flat, s.pos = simd.AppendInts(flat, s.data, s.pos)
		}
		if !isRow || !s.take(']') {
			flat, s.pos = flat[:before], mark
			break
		}
		lengths = append(lengths, len(flat)-before)
	}
	s.ints, s.lengths = flat, lengths
	return flat, lengths
}

// take passes over c, if that comes next.
func (s *Scanner) take(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.pos++
	return true
}

// Floats reads leading list elements that are finite numbers.
func (s *Scanner) Floats() []float64 {
	for s.floats = s.floats[:0]; ; {
		mark, before := s.pos, len(s.floats)
		if before > 0 && !s.take(',') {
			return s.floats
		}
		s.floats, s.pos = simd.AppendDecimals(s.floats, s.data, s.pos)
		if len(s.floats) > before {
			continue
		}
		// Any other number takes the general path, and then the quick one resumes.
		s.Peek()
		end, ok := numberEnd(s.data, s.pos)
		if ok {
			v, err := strconv.ParseFloat(values.ViewString(s.data[s.pos:end]), 64)
			if ok = err == nil; ok {
				s.floats, s.pos = append(s.floats, v), end
			}
		}
		if !ok {
			s.pos = mark
			return s.floats
		}
	}
}

// Float32s implements [values.Reader]. Text holds none.
func (s *Scanner) Float32s() []byte { return nil }
