package values

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// The ways in which text fails to be an integer.
var (
	ErrNotNumber = errors.New("not a number")
	ErrFraction  = errors.New("not a whole number")
	ErrRange     = errors.New("out of range")
)

// decimal is a number as written: sign, digits around the point, and exponent.
type decimal struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func leadingDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func parseDecimal(text []byte) (d decimal, ok bool) {
	d.negative, text = cutSign(text)
	d.whole, text = leadingDigits(text)
	if len(text) > 0 && text[0] == '.' {
		d.fraction, text = leadingDigits(text[1:])
	}
	if len(text) > 0 && text[0]|0x20 == 'e' {
		negative, unsigned := cutSign(text[1:])
		var digits []byte
		digits, text = leadingDigits(unsigned)
		if len(digits) == 0 {
			return d, false
		}
		for _, c := range digits {
			d.exponent = min(d.exponent*10+int(c-'0'), 1<<40)
		}
		if negative {
			d.exponent = -d.exponent
		}
	}
	return d, len(text) == 0 && len(d.whole)+len(d.fraction) > 0
}

// IsNumber reports whether text is a decimal number, with an optional sign, point and exponent.
func IsNumber(text []byte) bool {
	_, ok := parseDecimal(text)
	return ok
}

// PlainInteger reads an integer in its usual spelling: up to 18 digits, perhaps after a minus.
func PlainInteger(text []byte) (v int64, ok bool) {
	digits := text
	if len(text) > 0 && text[0] == '-' {
		digits = text[1:]
	}
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		v = v*10 + int64(c-'0')
	}
	if len(digits) < len(text) {
		v = -v
	}
	return v, len(digits) > 0 && len(digits) <= 18
}

// ParseInteger reads any decimal spelling of a whole number, "3.0" and "1e3" too, never through a float.
func ParseInteger(text []byte) (magnitude uint64, negative bool, err error) {
	if v, ok := PlainInteger(text); ok {
		return uint64(max(v, -v)), v < 0, nil
	}
	d, ok := parseDecimal(text)
	if !ok {
		return 0, false, ErrNotNumber
	}
	places, overflow := len(d.whole)+d.exponent, false
	push := func(digit byte) {
		high, low := bits.Mul64(magnitude, 10)
		sum, carry := bits.Add64(low, uint64(digit), 0)
		magnitude, overflow = sum, overflow || high|carry != 0
	}
	for _, digits := range [2][]byte{d.whole, d.fraction} {
		for _, c := range digits {
			places--
			if places >= 0 {
				push(c - '0')
			} else if c != '0' {
				return 0, false, ErrFraction
			}
		}
	}
	for ; places > 0 && magnitude != 0 && !overflow; places-- {
		push(0)
	}
	if overflow {
		return 0, false, ErrRange
	}
	return magnitude, d.negative && magnitude != 0, nil
}

// ParseFloat reads a decimal number, or NaN, Inf or Infinity in any letter case.
// A finite number beyond float64 gives an infinity and ErrRange.
func ParseFloat(text []byte) (float64, error) {
	if v, ok := simd.ParseFloat(text); ok {
		return v, nil
	}
	if IsNumber(text) {
		v, err := strconv.ParseFloat(ViewString(text), 64)
		if err != nil {
			return v, ErrRange
		}
		return v, nil
	}
	negative, word := cutSign(text)
	switch name := ViewString(word); {
	case strings.EqualFold(name, "nan"):
		return math.NaN(), nil
	case !strings.EqualFold(name, "inf") && !strings.EqualFold(name, "infinity"):
		return 0, ErrNotNumber
	case negative:
		return math.Inf(-1), nil
	}
	return math.Inf(1), nil
}
