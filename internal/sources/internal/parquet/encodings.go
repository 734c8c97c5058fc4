package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/format"
)

// oldDictionary is PLAIN_DICTIONARY, which writers are told to drop but readers still meet.
const oldDictionary format.Encoding = 2

var errValues = damaged("the values end too soon")

// A decoder reads the values of one page, a part at a time, and keeps its memory for the next page.
type decoder struct {
	*valueType
	encoding   format.Encoding
	dictionary *dictionary
	limit      sizeLimit
	// data is the encoded values that are left, but the whole page where they
	// are bits or split streams, of which done have been read.
	data []byte
	done int

	runs             hybrid
	deltas, prefixes deltas
	// previous is the value that the next may share a prefix with.
	previous []byte

	indices             []int32
	ints, prefixLengths []int64
	scratch             []byte
	refs                []textRef
}

// reset starts on data, which has padding and holds at most count values.
func (d *decoder) reset(encoding format.Encoding, data []byte, count int) (err error) {
	d.encoding, d.data, d.done, d.previous = encoding, data, 0, d.previous[:0]
	isBytes := d.physical == format.ByteArray || d.physical == format.FixedLenByteArray
	switch {
	case encoding == format.Plain:
	case len(data) == 0:
		// A page of nulls may lack even the encoding's header.
		d.encoding = format.Plain
	case encoding == format.RLEDictionary || encoding == oldDictionary:
		if d.dictionary == nil || data[0] > 32 {
			return damaged("the indices have no dictionary that fits them")
		}
		d.encoding, d.runs = format.RLEDictionary, hybrid{data: data[1:], width: uint(data[0])}
		return d.dictionary.load()
	case encoding == format.RLE && d.physical == format.Boolean:
		d.runs = hybrid{width: 1}
		d.runs.data, _, err = cutSized(data)
	case encoding == format.DeltaBinaryPacked && (d.physical == format.Int32 || d.physical == format.Int64):
		return d.deltas.reset(data, count)
	case encoding == format.DeltaLengthByteArray && d.physical == format.ByteArray:
		d.data, err = d.deltas.resetBefore(data, count)
	case encoding == format.DeltaByteArray && isBytes:
		if data, err = d.prefixes.resetBefore(data, count); err == nil {
			d.data, err = d.deltas.resetBefore(data, count)
		}
	case encoding == format.ByteStreamSplit && d.size > 0 && d.physical != format.Boolean:
		if len(data)%d.size != 0 {
			return errValues
		}
	case encoding == format.ALP && (d.physical == format.Float || d.physical == format.Double):
		return d.expandALP(count)
	default:
		return fmt.Errorf("encoding %d (%s) is not supported for %s", encoding, encoding, d.physical)
	}
	return err
}

// cutSized splits off the bytes that follow their length.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errValues
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// expandALP turns the whole page into a plain one.
func (d *decoder) expandALP(count int) (err error) {
	const countOffset = 3
	if len(d.data) < countOffset+4 || int64(binary.LittleEndian.Uint32(d.data[countOffset:])) > int64(count) {
		return errValues
	}
	if err := d.limit.checkPage(count * d.size); err != nil {
		return err
	}
	var floats any
	if d.size == 4 {
		floats, err = new(alp.Encoding).DecodeFloat(nil, d.data)
	} else {
		floats, err = new(alp.Encoding).DecodeDouble(nil, d.data)
	}
	if err != nil {
		return damaged("%v", err)
	}
	d.scratch, err = binary.Append(d.scratch[:0], binary.LittleEndian, floats)
	d.encoding, d.data = format.Plain, d.scratch
	return err
}

// fixed returns the next n values of a fixed size, end to end. They last until the next call.
func (d *decoder) fixed(n int) (_ []byte, err error) {
	switch {
	case d.encoding == format.RLEDictionary:
		return d.lookUpNumbers(n)
	case d.encoding == format.RLE:
		d.scratch = resize(d.scratch, n)
		return d.scratch, d.runs.readLevels(d.scratch)
	case d.encoding == format.DeltaBinaryPacked:
		return d.sumDeltas(n)
	case d.encoding == format.DeltaByteArray:
		err = d.joinPrefixes(n)
		return d.scratch, err
	case d.encoding == format.ByteStreamSplit:
		return d.joinStreams(n)
	case d.physical == format.Boolean:
		return d.spreadBits(n)
	case n > len(d.data)/d.size:
		return nil, errValues
	}
	plain := d.data[:n*d.size]
	d.data = d.data[len(plain):]
	return plain, nil
}

func (d *decoder) sumDeltas(n int) ([]byte, error) {
	d.ints, d.scratch = resize(d.ints, n), resize(d.scratch, n*d.size)
	if err := d.deltas.read(d.ints); err != nil {
		return nil, err
	}
	// The upper half of a 32-bit value lands where the next overwrites it, or in the padding.
	for i, v := range d.ints {
		binary.LittleEndian.PutUint64(d.scratch[i*d.size:i*d.size+8], uint64(v))
	}
	return d.scratch, nil
}

func (d *decoder) joinStreams(n int) ([]byte, error) {
	size, total := d.size, len(d.data)/d.size
	if n > total-d.done {
		return nil, errValues
	}
	joined := resize(d.scratch, n*size)
	for stream := range size {
		for i, b := range d.data[stream*total+d.done:][:n] {
			joined[i*size+stream] = b
		}
	}
	d.scratch, d.done = joined, d.done+n
	return joined, nil
}

func (d *decoder) spreadBits(n int) ([]byte, error) {
	if n > 8*len(d.data)-d.done {
		return nil, errValues
	}
	d.scratch = resize(d.scratch, n)
	for i := range d.scratch {
		bit := d.done + i
		d.scratch[i] = d.data[bit/8] >> (bit % 8) & 1
	}
	d.done += n
	return d.scratch, nil
}
