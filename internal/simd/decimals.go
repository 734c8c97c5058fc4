package simd

import "math"

// AppendDecimals is AppendInts for numbers with a point, no exponent and up to 15 digits.
// Such digits and their power of ten are exact floats, so one division rounds correctly.
func AppendDecimals(dst []float64, data []byte, start int) (_ []float64, end int) {
	end = start
	for i := start; i+window <= len(data); i = end + 1 {
		text := (*[window]byte)(data[i:])
		var p uint
		if text[0] == ' ' {
			p = 1
		}
		// A sign is a coin toss, so it must not be a branch.
		minus := (uint(text[p]^'-') - 1) >> 63
		p += minus
		mantissa, digits := uint64(text[p]-'0'), uint(1)
		if text[p+1] != '.' || mantissa > 9 {
			w := loadDigits(text[p:])
			width := w.width()
			digits = width / 8
			if width == 0 || byte(w) == 0 || text[(p+digits)%window] != '.' {
				break
			}
			mantissa = w.value(width)
		}
		p = (p + digits + 1) & 15
		w := loadDigits(text[p:])
		width := w.width()
		if width == 0 {
			break
		}
		places := width / 8
		mantissa = mantissa*integerPowers[places&15] + w.value(width)
		if text[(p+places)%window]-'0' <= 9 {
			w = loadDigits(text[p+8:])
			width = w.width()
			mantissa = mantissa*integerPowers[width/8&15] + w.value(width)
			places += width / 8
		}
		p += places
		after := text[p%window]
		if digits+places > 15 || after != ',' && after != ']' {
			break
		}
		v := float64(int64(mantissa)) / floatPowers[places&15]
		dst, end = append(dst, math.Float64frombits(math.Float64bits(v)|uint64(minus)<<63)), i+int(p)
		if after == ']' {
			break
		}
	}
	return dst, end
}
