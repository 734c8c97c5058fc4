package jsonscan

import (
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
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

// AppendInts reads leading list elements that are plain integers.
func (s *Scanner) AppendInts(dst []int64) []int64 {
	dst, s.pos = simd.AppendInts(dst, s.data, s.pos)
	return dst
}

// AppendIntRows reads leading list elements that are lists of plain integers.
func (s *Scanner) AppendIntRows(flat, lengths []int64) (_, _ []int64) {
	for isFirst := true; ; isFirst = false {
		mark, before := s.pos, len(flat)
		isRow := (isFirst || s.take(',')) && s.take('[')
		if isRow {
			flat = s.AppendInts(flat)
		}
		if !isRow || !s.take(']') {
			s.pos = mark
			return flat[:before], lengths
		}
		lengths = append(lengths, int64(len(flat)-before))
	}
}

// take passes over c, if that comes next.
func (s *Scanner) take(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.pos++
	return true
}

// Floats is AppendFloats to a buffer of the scanner's own, which is valid until the next call.
func (s *Scanner) Floats() []float64 {
	s.floats = s.AppendFloats(s.floats[:0])
	return s.floats
}

// AppendFloats reads leading list elements that are finite numbers.
func (s *Scanner) AppendFloats(dst []float64) []float64 {
	for first := len(dst); ; {
		mark, before := s.pos, len(dst)
		if before > first && !s.take(',') {
			return dst
		}
		s.Peek()
		dst, s.pos = simd.AppendFloats(dst, s.data, s.pos)
		if len(dst) > before {
			continue
		}
		// Any other number takes the general path, and then the quick one resumes.
		end, ok := numberEnd(s.data, s.pos)
		v, err := values.ParseFloat(s.data[s.pos:end])
		if !ok || err != nil {
			s.pos = mark
			return dst
		}
		dst, s.pos = append(dst, v), end
	}
}
