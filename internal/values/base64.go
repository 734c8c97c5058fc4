package values

import (
	"bytes"
	"encoding/base64"
)

// AppendBase64 appends bytes as {"b64":"..."}.
func AppendBase64(dst, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, `{"b64":"`...), data), `"}`...)
}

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
