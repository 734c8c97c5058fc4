package values

import "math"

// BFloat16Width stands for bfloat16 among float widths, where 16 is IEEE half precision.
const BFloat16Width = 15

// Narrow rounds v, once and to even, to the nearest float of the given width.
func Narrow(v float64, width uint8) float64 {
	switch width {
	case 16:
		return round(v, 11, -24, 65504)
	case BFloat16Width:
		return round(v, 8, -133, 0x1.fep127)
	case 32:
		return float64(float32(v))
	}
	return v
}

func round(v float64, precision, leastExponent int, largest float64) float64 {
	if math.Abs(v) > 2*largest {
		return math.Copysign(math.Inf(1), v)
	}
	// Beside a number whose last place is the step, the processor's addition does the rounding.
	step := max(int(math.Float64bits(v)>>52&0x7ff)-1022-precision, leastExponent)
	large := math.Float64frombits(uint64(step+1023+52)<<52 | 1<<51)
	v = math.Copysign(v+large-large, v)
	if math.Abs(v) > largest {
		return math.Copysign(math.Inf(1), v)
	}
	return v
}

// HalfBits returns the IEEE half-precision bits of a value already narrowed to width 16.
func HalfBits(v float64) uint16 {
	sign, size := uint16(math.Float64bits(v)>>63)<<15, math.Abs(v)
	switch {
	case math.IsNaN(v):
		return 0x7e00
	case math.IsInf(v, 0):
		return sign | 0x7c00
	case size < 0x1p-14:
		return sign | uint16(size*0x1p24)
	}
	fraction, exponent := math.Frexp(size)
	return sign | uint16(exponent+14)<<10 | uint16(fraction*2048)&0x3ff
}

// HalfFromBits is the inverse of [HalfBits].
func HalfFromBits(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	var v float64
	switch {
	case exponent == 0x1f && fraction != 0:
		return math.NaN()
	case exponent == 0x1f:
		v = math.Inf(1)
	case exponent == 0:
		v = math.Ldexp(fraction, -24)
	default:
		v = math.Ldexp(fraction+1024, exponent-25)
	}
	if bits>>15 != 0 {
		return -v
	}
	return v
}
