package encode

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// Tensors packs each tensor of a feature with an encoding into one byte string. The zero value is ready.
type Tensors struct {
	// Texts holds the tensors that were packed, and Ends where each record's end.
	Texts batch.Lists[byte]
	Ends  []int

	raw        []byte
	compressed bytes.Buffer
	zlib       *zlib.Writer
}

// Pack takes all of a column's tensors.
func (t *Tensors) Pack(c *batch.Column) {
	t.Texts.Truncate(0)
	t.Ends = t.Ends[:0]
	for record, isAbsent := range c.Absent {
		start := c.Start(record)
		if c.Dims == 0 {
			for ; !isAbsent && start < c.Start(record+1); start++ {
				t.add(c, start, start+1)
			}
		} else {
			for shapes := c.Shapes.At(record); len(shapes) > 0; shapes = shapes[c.Dims:] {
				size := 1
				for _, dim := range shapes[:c.Dims] {
					size *= int(dim)
				}
				t.add(c, start, start+size)
				start += size
			}
		}
		t.Ends = append(t.Ends, len(t.Texts.Ends))
	}
}

func (t *Tensors) add(c *batch.Column, start, end int) {
	if c.Leaf.Feature.Encoding != schema.Zlib {
		t.Texts.Values = appendRaw(t.Texts.Values, c, start, end)
		t.Texts.Close()
		return
	}
	t.raw = appendRaw(t.raw[:0], c, start, end)
	t.compressed.Reset()
	if t.zlib == nil {
		t.zlib = zlib.NewWriter(&t.compressed)
	}
	// Writing to a bytes.Buffer cannot fail.
	t.zlib.Reset(&t.compressed)
	_, _ = t.zlib.Write(t.raw)
	_ = t.zlib.Close()
	t.Texts.Add(t.compressed.Bytes())
}

// appendRaw appends numbers as their dtype lies in memory, little-endian.
func appendRaw(dst []byte, c *batch.Column, start, end int) []byte {
	if c.Width == 32 {
		return simd.AppendNarrowed(dst, c.Floats[start:end])
	}
	// Each number is written as a whole word, whose excess the next overwrites.
	size, at := c.Leaf.DType.Bits()/8, len(dst)
	out := extend(dst, size*(end-start)+8)
	for i := start; i < end; i, at = i+1, at+size {
		if c.Kind == batch.Int {
			binary.LittleEndian.PutUint64(out[at:at+8], uint64(c.Ints[i]))
		} else {
			binary.LittleEndian.PutUint64(out[at:at+8], floatBits(narrow(c.Floats[i], c.Width), c.Width))
		}
	}
	return out[:at]
}

func floatBits(v float64, width uint8) uint64 {
	switch width {
	case 16:
		return uint64(values.HalfBits(v))
	case values.BFloat16Width:
		return uint64(math.Float32bits(float32(v)) >> 16)
	}
	return math.Float64bits(v)
}

// AppendTensor adds the numbers of a tensor that is not compressed to a column's open record.
func AppendTensor(c *batch.Column, raw []byte) {
	if c.Width == 32 {
		c.Floats = simd.AppendWidened(c.Floats, raw)
		return
	}
	size, isUnsigned := c.Leaf.DType.Bits()/8, c.Leaf.DType.IsUnsigned()
	for ; len(raw) > 0; raw = raw[size:] {
		var word [8]byte
		copy(word[:], raw[:size])
		bits, unused := binary.LittleEndian.Uint64(word[:]), 64-8*size
		switch {
		case c.Width == 16:
			c.Floats = append(c.Floats, values.HalfFromBits(uint16(bits)))
		case c.Width == values.BFloat16Width:
			c.Floats = append(c.Floats, float64(math.Float32frombits(uint32(bits)<<16)))
		case c.Width == 64:
			c.Floats = append(c.Floats, math.Float64frombits(bits))
		case isUnsigned:
			c.Ints = append(c.Ints, int64(bits))
		default:
			c.Ints = append(c.Ints, int64(bits<<unused)>>unused)
		}
	}
}

// An Inflater expands compressed tensors. The zero value is ready.
type Inflater struct {
	source   bytes.Reader
	zlib     io.ReadCloser
	inflated bytes.Buffer
}

// maxInflated bounds what a compressed tensor may expand to.
const maxInflated = 1 << 30

// Inflate returns bytes that are valid until the next call.
func (f *Inflater) Inflate(data []byte) (_ []byte, err error) {
	f.source.Reset(data)
	if f.zlib == nil {
		f.zlib, err = zlib.NewReader(&f.source)
	} else {
		err = f.zlib.(zlib.Resetter).Reset(&f.source, nil)
	}
	if err != nil {
		f.zlib = nil
		return nil, err
	}
	f.inflated.Reset()
	if _, err = f.inflated.ReadFrom(io.LimitReader(f.zlib, maxInflated+1)); err == nil && f.inflated.Len() > maxInflated {
		err = bytes.ErrTooLarge
	}
	return f.inflated.Bytes(), err
}
