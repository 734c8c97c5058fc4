package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// A textRef is where a byte string lies in a buffer of under 2 GiB.
type textRef struct{ start, length uint32 }

// inDictionary, in a start, says that the buffer is the column's dictionary.
const inDictionary = 1 << 31

// texts decodes the next n byte strings to d.refs. It returns the buffer in
// which they lie in order, or nil if they are in the dictionary.
func (d *decoder) texts(n int) (_ []byte, err error) {
	d.refs = d.refs[:0]
	switch {
	case d.encoding == format.RLEDictionary:
		return nil, d.lookUpTexts(n)
	case d.encoding == format.DeltaLengthByteArray:
		return d.cutByLengths(n)
	case d.encoding == format.DeltaByteArray:
		err = d.joinPrefixes(n)
		return d.scratch, err
	case d.size == 0:
		return d.cutPlain(n)
	}
	text, err := d.fixed(n)
	for start := 0; start < len(text); start += d.size {
		d.refs = append(d.refs, textRef{uint32(start), uint32(d.size)})
	}
	return text, err
}

func (d *decoder) cutPlain(n int) ([]byte, error) {
	if n > len(d.data)/4 {
		return nil, errValues
	}
	text, rest := d.data, d.data
	d.refs = resize(d.refs, n)
	for i := range d.refs {
		value, after, err := cutSized(rest)
		if err != nil {
			return nil, err
		}
		d.refs[i], rest = textRef{uint32(len(text) - len(rest) + 4), uint32(len(value))}, after
	}
	d.data = rest
	return text, nil
}

func (d *decoder) cutByLengths(n int) ([]byte, error) {
	d.ints = resize(d.ints, n)
	if err := d.deltas.read(d.ints); err != nil {
		return nil, err
	}
	text := d.data
	for _, v := range d.ints {
		length := uint32(v)
		if int64(length) > int64(len(d.data)) {
			return nil, errValues
		}
		d.refs = append(d.refs, textRef{uint32(len(text) - len(d.data)), length})
		d.data = d.data[length:]
	}
	return text, nil
}

// joinPrefixes decodes DELTA_BYTE_ARRAY to d.scratch and d.refs.
func (d *decoder) joinPrefixes(n int) error {
	d.prefixLengths, d.refs = resize(d.prefixLengths, n), d.refs[:0]
	if err := d.prefixes.read(d.prefixLengths); err != nil {
		return err
	}
	suffixes, err := d.cutByLengths(n)
	if err != nil {
		return err
	}
	total, previousLength := 0, len(d.previous)
	for i, suffix := range d.refs {
		prefix := int(uint32(d.prefixLengths[i]))
		length := prefix + int(suffix.length)
		if prefix > previousLength || d.size > 0 && length != d.size {
			return errDelta
		}
		total, previousLength = total+length, length
	}
	if err := d.limit.checkPage(total); err != nil {
		return err
	}
	text, previous := resize(d.scratch, total)[:0], d.previous
	for i, suffix := range d.refs {
		start := len(text)
		text = append(append(text, previous[:uint32(d.prefixLengths[i])]...), suffixes[suffix.start:][:suffix.length]...)
		previous = text[start:]
		d.refs[i] = textRef{uint32(start), uint32(len(previous))}
	}
	d.scratch, d.previous = text, append(d.previous[:0], previous...)
	return nil
}

// isASCII is a quick way to know that every stretch of data is UTF-8.
func isASCII(data []byte) bool {
	var all uint64
	for ; len(data) >= 16 && all&(0x80*everyByte) == 0; data = data[16:] {
		all |= binary.LittleEndian.Uint64(data) | binary.LittleEndian.Uint64(data[8:])
	}
	return all&(0x80*everyByte) == 0 && !slices.ContainsFunc(data, func(c byte) bool { return c >= 0x80 })
}
