package record

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// A tensorEncoder packs each tensor of a feature with an encoding into one byte string.
type tensorEncoder struct {
	size int // of a value
	raw  []byte
	// shapes holds the dimensions of each tensor as varints.
	shapes     []byte
	compressed bytes.Buffer
	zlib       *zlib.Writer
}

func (e *tensorEncoder) put(bits uint64) {
	e.raw = binary.LittleEndian.AppendUint64(e.raw, bits)[:len(e.raw)+e.size]
}

func floatBits(v float64, width uint8) uint64 {
	switch width {
	case 16:
		return uint64(values.HalfBits(v))
	case values.BrainWidth:
		return uint64(math.Float32bits(float32(v)) >> 16)
	case 32:
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}

func floatFromBits(bits uint64, width uint8) float64 {
	switch width {
	case 16:
		return values.HalfFromBits(uint16(bits))
	case values.BrainWidth:
		return float64(math.Float32frombits(uint32(bits) << 16))
	case 32:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (l *column) beginTensor() {
	l.encoder.raw = l.encoder.raw[:0]
	l.forgetExtents()
}

func (l *column) endTensor() {
	e := l.encoder
	for i, extent := range l.extents {
		// Inside an empty list no length shows.
		e.shapes = binary.AppendUvarint(e.shapes, uint64(max(extent, l.Shape[l.SequenceRank+i], 0)))
	}
	data := e.raw
	if l.feature.Encoding == specs.Zlib {
		e.compressed.Reset()
		if e.zlib == nil {
			e.zlib = zlib.NewWriter(&e.compressed)
		}
		// Writing to a bytes.Buffer cannot fail.
		e.zlib.Reset(&e.compressed)
		_, _ = e.zlib.Write(data)
		_ = e.zlib.Close()
		data = e.compressed.Bytes()
	}
	l.values = appendField(l.values, firstField, data)
}

// A tensorDecoder holds the buffers for reading encoded tensors.
type tensorDecoder struct {
	source   bytes.Reader
	zlib     io.ReadCloser
	inflated bytes.Buffer
	dims     []int
}

// maxInflated bounds what a compressed tensor may expand to.
const maxInflated = 1 << 30

func (t *tensorDecoder) inflate(data []byte) (_ []byte, err error) {
	t.source.Reset(data)
	if t.zlib == nil {
		t.zlib, err = zlib.NewReader(&t.source)
	} else {
		err = t.zlib.(zlib.Resetter).Reset(&t.source, nil)
	}
	if err != nil {
		t.zlib = nil
		return nil, err
	}
	t.inflated.Reset()
	if _, err = t.inflated.ReadFrom(io.LimitReader(t.zlib, maxInflated+1)); err == nil && t.inflated.Len() > maxInflated {
		err = bytes.ErrTooLarge
	}
	return t.inflated.Bytes(), err
}

func (c *cursor) restoreTensor(tape *values.Tape, index int) *Error {
	raw, size := c.strings[index], c.DType.Bits()/8
	if c.feature.Encoding == specs.Zlib {
		var err error
		if raw, err = c.tensor.inflate(raw); err != nil {
			return c.fault(kindSyntax, "cannot inflate the value: %v", err)
		}
	}
	if len(raw)%size != 0 || !c.findTensorShape(index, len(raw)/size) {
		return c.fault(kindShape, "%d bytes do not make a %s tensor of the shape %s", len(raw), c.DType, shapeText(c.tensor.dims))
	}
	for i := 0; c.counted != nil && i < len(c.tensor.dims); i++ {
		c.counted.encoder.shapes = binary.AppendUvarint(c.counted.encoder.shapes, uint64(c.tensor.dims[i]))
	}
	return nested(tape, c.tensor.dims, func() *Error {
		var word [8]byte
		copy(word[:], raw[:size])
		bits, unused := binary.LittleEndian.Uint64(word[:]), 64-8*size
		raw = raw[size:]
		switch {
		case c.class == float:
			return c.restoreFloat(tape, floatFromBits(bits, c.width))
		case c.DType.IsUnsigned():
			return c.restoreInt(tape, int64(bits))
		}
		return c.restoreInt(tape, int64(bits<<unused)>>unused)
	})
}

// findTensorShape sets c.tensor.dims, and reports whether count values fill them.
func (c *cursor) findTensorShape(index, count int) bool {
	dims := append(c.tensor.dims[:0], c.Shape[c.SequenceRank:]...)
	c.tensor.dims = dims
	if c.StoresShape() {
		if len(c.shapes) != len(dims)*len(c.strings) {
			return false
		}
		for i, dim := range c.shapes[index*len(dims):][:len(dims)] {
			if dim < 0 || dims[i] != specs.Unknown && int64(dims[i]) != dim {
				return false
			}
			dims[i] = int(dim)
		}
	}
	product := 1.0
	for _, dim := range dims {
		if dim != specs.Unknown {
			product *= float64(dim)
		}
		if product > float64(count+maxEmptyItems) {
			return false
		}
	}
	if i := slices.Index(dims, specs.Unknown); i >= 0 {
		dims[i] = count / max(int(product), 1)
		product *= float64(dims[i])
	}
	return product == float64(count)
}
