package simd

import (
	"math/big"
	"math/bits"
)

// The powers of ten that a normal float64 can need, with a mantissa of up to maxDigits digits.
const (
	leastPower = -308 - maxDigits
	mostPower  = 308
)

// powersOfFive holds the leading 128 bits of each power, high word first. Those from 5^-27 to 5^-1 are
// rounded up, which shows where a number lies exactly half way between two floats.
var powersOfFive = func() (table [mostPower - leastPower + 1][2]uint64) {
	put := func(exponent int, n *big.Int) {
		n = new(big.Int).Lsh(n, 128)
		n.Rsh(n, uint(n.BitLen()-128))
		if exponent < 0 && exponent >= -27 {
			n.Add(n, big.NewInt(1))
		}
		table[exponent-leastPower][1] = n.Uint64()
		table[exponent-leastPower][0] = n.Rsh(n, 64).Uint64()
	}
	five, power, reciprocal := big.NewInt(5), big.NewInt(1), new(big.Int).Lsh(big.NewInt(1), 1024)
	for exponent := 0; exponent <= mostPower; exponent++ {
		put(exponent, power)
		power.Mul(power, five)
	}
	for exponent := -1; exponent >= leastPower; exponent-- {
		put(exponent, reciprocal.Quo(reciprocal, five))
	}
	return table
}()

// nearestFloat returns the bits of the float64 nearest to mantissa times ten to the exponent, if that is zero or normal.
// It is the method of Eisel and Lemire, for which Mushtak and Lemire proved that 128 bits of the power always suffice.
func nearestFloat(mantissa uint64, exponent int) (_ uint64, ok bool) {
	if mantissa == 0 || exponent < leastPower || exponent > mostPower {
		return 0, mantissa == 0
	}
	zeros := bits.LeadingZeros64(mantissa)
	mantissa <<= zeros & 63
	power := &powersOfFive[exponent-leastPower]
	high, low := bits.Mul64(mantissa, power[0])
	rest, _ := bits.Mul64(mantissa, power[1])
	low, carry := bits.Add64(low, rest, 0)
	high += carry

	// The product has 127 or 128 bits. Of those, 53 are kept and one more decides the rounding.
	dropped := (high>>63 + 9) & 63
	kept := high >> dropped
	const log2Of10, bias = 217706, 1023 // the logarithm is times 2^16
	binaryExponent := exponent*log2Of10>>16 + 63 + int(high>>63) - zeros + bias
	if low <= 1 && exponent >= -4 && exponent <= 23 && kept&3 == 1 && kept<<dropped == high {
		kept-- // a tie goes to the even neighbour
	}
	// The leading bit adds one to the exponent, and so does a carry out of the mantissa.
	return uint64(binaryExponent-1)<<52 + (kept+1)>>1, binaryExponent > 0 && binaryExponent < 2*bias
}
