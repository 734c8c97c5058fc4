// Package logical formats the logical types that Parquet and Avro store in the same way.
package logical

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/values"
)

const (
	// maxDecimalSize bounds a conversion whose time is quadratic. It allows over 1,000 digits.
	maxDecimalSize = 512
	// maxPlainScale is the most places that are written out; an exponent stands for more.
	maxPlainScale = 100
)

var errLongDecimal = fmt.Errorf("a decimal is longer than %d bytes", maxDecimalSize)

// A Formatter writes values onto a tape, reusing its memory. The zero Formatter is ready.
type Formatter struct{ magnitude, digits, text []byte }

// IntDecimal writes unscaled / 10^scale.
func (f *Formatter) IntDecimal(tape *values.Tape, unscaled int64, scale int) {
	magnitude := uint64(unscaled)
	if unscaled < 0 {
		magnitude = -magnitude
	}
	f.digits = strconv.AppendUint(f.digits[:0], magnitude, 10)
	f.placePoint(tape, unscaled < 0, scale)
}

// Decimal is IntDecimal for a big-endian two's-complement integer.
func (f *Formatter) Decimal(tape *values.Tape, unscaled []byte, scale int) error {
	if len(unscaled) > maxDecimalSize {
		return errLongDecimal
	}
	f.magnitude = append(f.magnitude[:0], unscaled...)
	isNegative := len(unscaled) > 0 && unscaled[0] >= 0x80
	if isNegative {
		negate(f.magnitude)
	}
	f.digits = appendDigits(f.digits[:0], f.magnitude)
	f.placePoint(tape, isNegative, scale)
	return nil
}

func negate(number []byte) {
	carry := 1
	for i := len(number) - 1; i >= 0; i-- {
		sum := int(^number[i]) + carry
		number[i], carry = byte(sum), sum>>8
	}
}

// appendDigits converts by long division, which uses up number. Package big would allocate.
func appendDigits(digits, number []byte) []byte {
	const groupDigits, group = 16, 1e16
	for len(number) > 0 {
		var remainder uint64
		for i, b := range number {
			remainder = remainder<<8 | uint64(b)
			number[i], remainder = byte(remainder/group), remainder%group
		}
		for len(number) > 0 && number[0] == 0 {
			number = number[1:]
		}
		for i := 0; i < groupDigits && (remainder > 0 || len(number) > 0); i++ {
			digits, remainder = append(digits, '0'+byte(remainder%10)), remainder/10
		}
	}
	if len(digits) == 0 {
		return append(digits, '0')
	}
	slices.Reverse(digits)
	return digits
}

func (f *Formatter) placePoint(tape *values.Tape, isNegative bool, scale int) {
	text := f.text[:0]
	if isNegative {
		text = append(text, '-')
	}
	switch whole := len(f.digits) - scale; {
	case scale == 0:
		text = append(text, f.digits...)
	case scale < 0 || scale > maxPlainScale:
		text = strconv.AppendInt(append(append(text, f.digits...), 'e'), -int64(scale), 10)
	case whole > 0:
		text = append(append(append(text, f.digits[:whole]...), '.'), f.digits[whole:]...)
	default:
		text = append(text, "0."...)
		for range -whole {
			text = append(text, '0')
		}
		text = append(text, f.digits...)
	}
	f.text = text
	tape.Add(values.Token{Kind: values.Decimal, Text: tape.Copy(text)})
}

// UUID writes 16 bytes in their usual text form.
func (f *Formatter) UUID(tape *values.Tape, id []byte) {
	f.text = hex.AppendEncode(f.text[:0], id[:4])
	for _, part := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		f.text = hex.AppendEncode(append(f.text, '-'), part)
	}
	tape.Add(values.Token{Kind: values.String, Text: tape.Copy(f.text)})
}
