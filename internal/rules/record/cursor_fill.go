package record

import (
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
)

// fill is Decoder.fill for one leaf.
func (c *cursor) fill(l *column) bool {
	// Where two dimensions are unknown, the values may have no shape but a flat list.
	hasShape := len(c.levels)+len(c.block) == len(c.valueDims())
	if c.lenient && (!c.isTakenAsStored || !hasShape || len(c.levels) < c.SequenceRank || c.kind != c.storedKind && c.count() > 0) {
		return false
	}
	before := l.Count()
	if !c.copyValues(l) {
		return false
	}
	switch {
	case l.Kind == batch.Int && c.flip == 0 && !c.holdsAll(l.Ints[before:]):
		return false
	case l.Kind == batch.Float && !c.lenient && (c.width < 32 || c.class == boxSide):
		if slices.ContainsFunc(l.Floats[before:], func(v float64) bool { return !c.isStoredFloat(v) }) {
			return false
		}
	}
	l.seen = true
	if !l.IsScalar {
		c.copyLengths(l, hasShape)
	}
	return true
}

// fillScalar is load and fill where holdsScalar. If it declines, it has added nothing.
func (c *cursor) fillScalar(l *column) bool {
	if c.lenient && !c.isTakenAsStored || !c.loadScalar() {
		return false
	}
	switch l.Kind {
	case batch.Int:
		if least, most := c.intRange(); c.flip == 0 && (c.ints[0] < least || c.ints[0] > most) {
			return false
		}
		l.putInt(c.ints[0])
	case batch.Float:
		if c.width < 32 {
			return false
		}
		l.putFloat(float64(c.floats[0]))
	default:
		if c.class == jsonText {
			return false
		}
		l.putBytes(c.strings[0])
	}
	l.seen = true
	return true
}

// isTakenAsStored reports whether the rules do no more with a value that was stored for the leaf than check its range.
func (l *leaf) isTakenAsStored() bool {
	switch l.class {
	case label:
		return l.labels.byID == nil
	case byteString:
		return !l.feature.Base64
	}
	return l.class == float || l.takesInts()
}

func (c *cursor) copyValues(l *column) bool {
	l.Ints = append(l.Ints, c.ints...)
	floats := extend(&l.Floats, len(c.floats))
	for i, v := range c.floats {
		floats[i] = float64(v)
	}
	for i, text := range c.strings {
		if !c.isEncoded {
			if c.class == jsonText && c.scanner.Check(text) != nil {
				return false
			}
			l.putBytes(text)
			continue
		}
		raw, fault := c.openTensor(i)
		if fault != nil {
			return false
		}
		encode.AppendTensor(l.Column, raw)
		// As in the walk, no length shows inside an empty list.
		for i, dim := range c.tensor.dims {
			if c.lenient && slices.Contains(c.tensor.dims[:i], 0) {
				dim = max(c.Shape[c.SequenceRank+i], 0)
			}
			l.Shapes.Push(int64(dim))
		}
	}
	return true
}

func (c *cursor) copyLengths(l *column, hasShape bool) {
	items := int64(1)
	for depth, lengths := range c.levels {
		l.Lengths[depth].Values = append(l.Lengths[depth].Values, lengths...)
		items = 0
		for _, length := range lengths {
			items += length
		}
	}
	for i := 0; i < len(c.block) && hasShape && len(c.block) == len(l.extents) && !c.isEncoded && items > 0; i++ {
		l.extents[i], items = c.block[i], int64(c.block[i])
	}
}

// A tensorDecoder holds the buffers for reading encoded tensors.
type tensorDecoder struct {
	inflater encode.Inflater
	dims     []int
	// numbers holds the tensor being restored, up to next.
	numbers *batch.Column
	next    int
}

// openTensor returns the bytes of one tensor, and sets c.tensor.dims.
func (c *cursor) openTensor(index int) ([]byte, *Error) {
	raw, size := c.strings[index], c.DType.Bits()/8
	if c.feature.Encoding == schema.Zlib {
		var err error
		if raw, err = c.tensor.inflater.Inflate(raw); err != nil {
			return nil, c.fault(kindSyntax, "cannot inflate the value: %v", err)
		}
	}
	if !c.findTensorShape(index, len(raw)/size) || len(raw)%size != 0 {
		return nil, c.fault(kindShape, "%d bytes do not make a %s tensor of the shape %s", len(raw), c.DType, shapeText(c.tensor.dims))
	}
	return raw, nil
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
			if dim < 0 || dims[i] != schema.Unknown && int64(dims[i]) != dim {
				return false
			}
			dims[i] = int(dim)
		}
	}
	product := 1.0
	for _, dim := range dims {
		if dim != schema.Unknown {
			product *= float64(dim)
		}
		if product > float64(count+maxEmptyItems) {
			return false
		}
	}
	if i := slices.Index(dims, schema.Unknown); i >= 0 {
		dims[i] = count / max(int(product), 1)
		product *= float64(dims[i])
	}
	return product == float64(count)
}
