package values

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// A Printer writes tokens as compact JSON, at any depth. The zero Printer is ready.
type Printer struct {
	open  []container
	token Token
}

type container struct {
	isObject bool
	items    uint8 // 1 stands for any more too, which keeps a value of many levels small
}

// Append reads one value from r and appends it to dst. The caller checks r.Err.
func (p *Printer) Append(dst []byte, r Reader) []byte {
	p.open = p.open[:0]
	for {
		r.Next(&p.token)
		switch p.token.Kind {
		case Invalid:
			return dst
		case List:
			dst, p.open = append(dst, '['), append(p.open, container{})
		case Object:
			dst, p.open = append(dst, '{'), append(p.open, container{isObject: true})
		default:
			dst = AppendScalar(dst, &p.token)
		}
		for more := false; !more; {
			if len(p.open) == 0 {
				return dst
			}
			dst, more = p.advance(dst, r)
		}
	}
}

// advance steps to the next item of the innermost container, or closes it.
func (p *Printer) advance(dst []byte, r Reader) (_ []byte, more bool) {
	top := &p.open[len(p.open)-1]
	var name []byte
	closer := byte(']')
	if top.isObject {
		name, more = r.Member(int(top.items))
		closer = '}'
	} else {
		more = r.Element(int(top.items))
	}
	if !more {
		p.open = p.open[:len(p.open)-1]
		return append(dst, closer), false
	}
	if top.items > 0 {
		dst = append(dst, ',')
	}
	top.items = 1
	if top.isObject {
		dst = append(AppendString(dst, name), ':')
	}
	return dst, true
}

// AppendScalar appends a token that is no list or object as JSON.
func AppendScalar(dst []byte, t *Token) []byte {
	switch t.Kind {
	case Bool:
		return strconv.AppendBool(dst, t.Bits != 0)
	case Int, Time:
		dst = strconv.AppendInt(dst, int64(t.Bits), 10)
		if t.Kind == Time && t.Width == BeyondNanoseconds {
			dst = append(dst, "000000000"[:3*(Nanoseconds-t.Unit)]...)
		}
		return dst
	case Uint:
		return strconv.AppendUint(dst, t.Bits, 10)
	case Float:
		return AppendFloat(dst, t.Float64(), t.Width)
	case Number, Decimal, JSON:
		return append(dst, t.Text...)
	case String, Cell:
		return AppendString(dst, t.Text)
	case Bytes:
		return AppendBase64(dst, t.Text)
	}
	return append(dst, "null"...)
}

// AppendTextOrBytes appends data as a string if it is UTF-8, and else in base64.
func AppendTextOrBytes(dst, data []byte) []byte {
	if utf8.Valid(data) {
		return AppendString(dst, data)
	}
	return AppendBase64(dst, data)
}

// shortRun is how many plain bytes are looked at one by one, before a call is worth it.
const shortRun = 24

var isPlainASCII = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// AppendString appends text as a JSON string with every control character
// escaped. A byte that is not UTF-8 becomes U+FFFD: use AppendBase64 for data.
// A json feature is stored in this form, so it must not change.
func AppendString(dst, text []byte) []byte { return appendString(dst, text, false) }

// AppendPrintedString is AppendString for what a terminal may show. It also escapes line separators and bidi controls.
func AppendPrintedString(dst, text []byte) []byte { return appendString(dst, text, true) }

func appendString(dst, text []byte, isPrinted bool) []byte {
	dst = append(dst, '"')
	for len(text) > 0 {
		var taken int
		dst, taken = appendShortRuns(dst, text[:min(len(text), 4<<10)])
		text = text[taken:]
		if len(text) > 0 && isPlainASCII[text[0]] {
			// JSON allows DEL, so PlainRun passes over it.
			run, _, _ := bytes.Cut(text[:simd.PlainRun(text[:min(len(text), 4<<10)], 0)], []byte{0x7f})
			dst, text = append(dst, run...), text[len(run):]
		}
		for len(text) > 0 && (text[0] < ' ' || text[0] > '~') {
			dst, taken = appendOddRune(dst, text, isPrinted)
			text = text[taken:]
		}
	}
	return append(dst, '"')
}

// appendShortRuns appends printable ASCII, until so many bytes in a row have needed no escape.
func appendShortRuns(dst, text []byte) (_ []byte, taken int) {
	out, end, run := slices.Grow(dst, 2*len(text))[:len(dst)+2*len(text)], len(dst), 0
	for ; taken < len(text) && run < shortRun; taken, end, run = taken+1, end+1, run+1 {
		c := text[taken]
		if !isPlainASCII[c] {
			if c != '"' && c != '\\' {
				break
			}
			out[end], end, run = '\\', end+1, 0
		}
		out[end] = c
	}
	return out[:end], taken
}

// appendOddRune appends the first character of a text that does not begin with printable ASCII.
func appendOddRune(dst, text []byte, isPrinted bool) (_ []byte, size int) {
	switch r, size := utf8.DecodeRune(text); {
	case r >= 0xa0 && size > 1 && (!isPrinted || !movesText(r)):
		return append(dst, text[:size]...), size
	case r == '\n':
		return append(dst, `\n`...), size
	case r == '\r':
		return append(dst, `\r`...), size
	case r == '\t':
		return append(dst, `\t`...), size
	default:
		return appendEscape(dst, r), size
	}
}

// AppendFloat appends the fewest digits that give v again when they are parsed
// as a float64 and then narrowed to width bits. A whole number keeps a ".0".
func AppendFloat(dst []byte, v float64, width uint8) []byte {
	switch {
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	}
	if width == 32 {
		// strconv's answer assumes one rounding, straight to float32. Readers round
		// twice, which takes 7.038531e-26 to a neighbour.
		// In this range nine digits never come close enough to the middle between two floats for that.
		out := appendDigits(dst, v, 32)
		if size := math.Abs(v); size >= 1e-4 && size < 1e15 {
			return out
		}
		if parsed, _ := ParseFloat(out[len(dst):len(out):len(out)]); Narrow(parsed, width) == v {
			return out
		}
	}
	if width != 0 && width != 64 {
		v = shortest(v, width)
	}
	return appendDigits(dst, v, 64)
}

func appendDigits(dst []byte, v float64, bits int) []byte {
	start, least := len(dst), 1e-4
	if bits == 32 {
		least = float64(float32(least))
	}
	if size := math.Abs(v); size != 0 && (size < least || size >= 1e16) {
		return strconv.AppendFloat(dst, v, 'e', -1, bits)
	}
	dst = strconv.AppendFloat(dst, v, 'f', -1, bits)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

// shortest returns the float64 of fewest digits that narrows to v.
func shortest(v float64, width uint8) float64 {
	var buffer [32]byte
	for digits := range 17 {
		parsed, _ := strconv.ParseFloat(ViewString(strconv.AppendFloat(buffer[:0], v, 'e', digits, 64)), 64)
		if Narrow(parsed, width) == v {
			return parsed
		}
	}
	return v
}

var errBase64 = errors.New("not valid base64")
