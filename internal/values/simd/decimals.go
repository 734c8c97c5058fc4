package simd

import (
	"math"
	"slices"
)

// maxDigits is how many significant digits a uint64 always holds.
const maxDigits = 19

// roomFor is the least number to which so many more digits cannot be added.
var roomFor = [16]uint64{1e19, 1e18, 1e17, 1e16, 1e15, 1e14, 1e13, 1e12, 1e11}

// ParseFloat reads a text that is one number as JSON writes them, and gives what strconv would. It
// declines a number of more than maxDigits significant digits, and one that is not zero or a normal float64.
func ParseFloat(text []byte) (v float64, ok bool) {
	var padded [Window]byte
	v, size := scanFloat(windowAt(text[:cap(text)], 0, &padded), 0, '.')
	return v, size > 0 && int(size) == len(text)
}

// AppendFloats is AppendInts for the numbers that ParseFloat takes.
func AppendFloats(dst []float64, data []byte, start int) (_ []float64, end int) {
	var padded [Window]byte
	end = start
	for i := start; i < len(data); i = end + 1 {
		if hasAVX2 {
			dst = slices.Grow(dst, 1)
			if n, stop := decimalsAVX2(dst[len(dst):cap(dst)], data, nil, i, '.'); n > 0 {
				dst, end, i = dst[:len(dst)+n], stop, stop+1
				if data[end] == ']' {
					break
				}
			}
		}
		text := windowAt(data, i, &padded)
		var p uint
		if text[0] == ' ' {
			p = 1
		}
		v, size := scanFloat(text, p, '.')
		after := text[size%Window]
		if size == 0 || after != ',' && after != ']' {
			break
		}
		dst, end = append(dst, v), i+int(size)
		if after == ']' {
			break
		}
	}
	return dst, end
}

// scanFloat reads the number at p, which is 0 or 1, and returns the offset after it, or 0.
func scanFloat(text *[Window]byte, p uint, point byte) (v float64, end uint) {
	minus := isMinus(text[p&1])
	p += minus
	w := loadDigits(text[p&3:])
	width := w.width()
	if width == 0 || byte(w) == 0 && width > 8 {
		return 0, 0
	}
	mantissa, first := w.value(width), p
	p += width / 8
	if width == 64 {
		w = loadDigits(text[p&15:])
		width = w.width()
		mantissa, p = mantissa*integerPowers[width/8&15]+w.value(width), p+width/8
	}
	exponent := 0
	if text[p%Window] == point {
		p++
		fraction := p
		for {
			w = loadDigits(text[p%Window:][:8:8])
			width = w.width()
			if mantissa >= roomFor[width/8&15] || p > Window-24 {
				return 0, 0
			}
			mantissa = mantissa*integerPowers[width/8&15] + w.value(width)
			if text[(p+8)%Window]-'0' > 9 || width < 64 {
				break
			}
			p += 8
		}
		p += width / 8
		if p == fraction {
			return 0, 0
		}
		exponent = int(fraction) - int(p)
	}
	if text[p%Window]|0x20 != 'e' && p-first <= 15 {
		// The digits and their power of ten are exact floats, so one division rounds correctly.
		v = float64(int64(mantissa)) / floatPowers[-exponent&15]
		return math.Float64frombits(math.Float64bits(v) | uint64(minus)<<63), p
	}
	if text[p%Window]|0x20 == 'e' {
		stated, size := scanExponent(text[(p+1)%Window:])
		if size == 0 {
			return 0, 0
		}
		exponent, p = exponent+stated, p+1+size
	}
	rounded, ok := nearestFloat(mantissa, exponent)
	if !ok {
		return 0, 0
	}
	return math.Float64frombits(rounded | uint64(minus)<<63), p
}

// scanExponent reads a sign and up to four digits.
func scanExponent(text []byte) (exponent int, size uint) {
	minus := isMinus(text[0])
	size = minus
	if text[0] == '+' {
		size = 1
	}
	w := loadDigits(text[size:])
	width := w.width()
	if width == 0 || width > 32 {
		return 0, 0
	}
	return int(w.value(width)) * (1 - 2*int(minus)), size + width/8
}
