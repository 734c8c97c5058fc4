package textenc

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

var (
	replacement = []byte("\ufffd")
	notUTF8     = []byte{0xff}
)

// A strictDecoder gives a byte that is not UTF-8 for what it cannot decode, so that the record that holds it is
// refused. The library gives U+FFFD, which would change a value silently.
type strictDecoder struct {
	transform.Transformer
	// ownReplacement is U+FFFD in this encoding, which the text may really hold. It is empty if the encoding has none.
	ownReplacement []byte
}

func newStrictDecoder(e encoding.Encoding) strictDecoder {
	own, _ := e.NewEncoder().Bytes(replacement)
	return strictDecoder{e.NewDecoder(), own}
}

// beforeReplacement returns src up to the first U+FFFD that it really holds.
func (d strictDecoder) beforeReplacement(src []byte) (before []byte, found bool) {
	if len(d.ownReplacement) == 0 {
		return src, false
	}
	for i := 0; i < len(src); i += len(d.ownReplacement) {
		if bytes.HasPrefix(src[i:], d.ownReplacement) {
			return src[:i], true
		}
	}
	return src, false
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	for read < len(src) {
		plain, found := d.beforeReplacement(src[read:])
		out := dst[written:]
		n, taken, err := d.Transformer.Transform(out, plain, atEOF || found)
		written += copy(out, bytes.ReplaceAll(out[:n], replacement, notUTF8))
		read += taken
		if err != nil || !found {
			return written, read, err
		}
		if written+len(replacement) > len(dst) {
			return written, read, transform.ErrShortDst
		}
		written += copy(dst[written:], replacement)
		read += len(d.ownReplacement)
	}
	return written, read, nil
}
