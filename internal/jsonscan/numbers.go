package jsonscan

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
		if i++; at(data, i) == '+' || at(data, i) == '-' {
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
