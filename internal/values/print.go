package values

import (
	"bytes"
	"encoding/base64"
	"errors"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/simd"
)

// A Printer writes tokens as compact JSON, at any depth. The zero Printer is ready.
type Printer struct {
	open  []container
	token Token
}

type container struct {
	isObject bool
	items    int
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
		name, more = r.Member(top.items)
		closer = '}'
	} else {
		more = r.Element(top.items)
	}
	if !more {
		p.open = p.open[:len(p.open)-1]
		return append(dst, closer), false
	}
	top.items++
	if top.items > 1 {
		dst = append(dst, ',')
	}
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
		return strconv.AppendInt(dst, int64(t.Bits), 10)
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

// AppendBase64 appends bytes as {"b64":"..."}.
func AppendBase64(dst, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, `{"b64":"`...), data), `"}`...)
}

// AppendTextOrBytes appends data as a string if it is UTF-8, and else in base64.
func AppendTextOrBytes(dst, data []byte) []byte {
	if utf8.Valid(data) {
		return AppendString(dst, data)
	}
	return AppendBase64(dst, data)
}

// AppendString appends text as a JSON string with every control character
// escaped. A byte that is not UTF-8 becomes U+FFFD: use AppendBase64 for data.
func AppendString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	// JSON allows DEL, so PlainRun must be kept from passing over one.
	plain, limit := 0, -1
	for i := 0; i < len(text); {
		if i > limit {
			before, _, _ := bytes.Cut(text[i:], []byte{0x7f})
			limit = i + len(before)
		}
		if i = simd.PlainRun(text[:limit], i); i == len(text) {
			break
		}
		r, size := utf8.DecodeRune(text[i:])
		if r >= 0xa0 && size > 1 {
			i += size
			continue
		}
		dst = append(dst, text[plain:i]...)
		switch r {
		case '"', '\\':
			dst = append(dst, '\\', byte(r))
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		}
		i += size
		plain = i
	}
	return append(append(dst, text[plain:]...), '"')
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
		out := appendDigits(dst, v, 32)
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

// DecodeBase64 appends the bytes of text in either alphabet, padded or not.
func DecodeBase64(dst, text []byte) ([]byte, error) {
	standard, urlSafe := base64.RawStdEncoding, base64.RawURLEncoding
	if bytes.IndexByte(text, '=') >= 0 {
		standard, urlSafe = base64.StdEncoding, base64.URLEncoding
	}
	decoded, err := standard.AppendDecode(dst, text)
	if err != nil {
		decoded, err = urlSafe.AppendDecode(dst, text)
	}
	if err != nil {
		return dst, errBase64
	}
	return decoded, nil
}

// Base64Object reads the rest of an object just opened, if it is {"b64": "..."},
// and appends the bytes to dst. If it is another object, ok is false and the caller rewinds.
func Base64Object(dst []byte, r Reader, token *Token) (_ []byte, ok bool, err error) {
	if name, more := r.Member(0); !more || string(name) != "b64" {
		return dst, false, nil
	}
	r.Next(token)
	if token.Kind != String {
		return dst, false, nil
	}
	decoded, err := DecodeBase64(dst, token.Text)
	if _, more := r.Member(1); more || r.Err() != nil {
		return dst, false, nil
	}
	return decoded, true, err
}
