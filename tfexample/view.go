package tfexample

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// A View is a feature whose values have not been decoded yet. It is valid for as
// long as the keys of the [Parser] that it came from. The zero View has no kind.
//
// Each Append method decodes the values onto dst. A View with no kind has none;
// one of another kind gives a [*KindError]. On any error dst comes back at its old length.
type View struct {
	list []byte // a serialized BytesList, FloatList or Int64List
	kind Kind
}

// Kind returns the kind of the values.
func (v View) Kind() Kind { return v.kind }

// isOneField reports whether the list is a single short field, as that of a scalar is.
func (v View) isOneField() bool {
	return len(v.list) >= 2 && uint64(v.list[0]) == firstField && v.list[1] < 0x80 && int(v.list[1]) == len(v.list)-2
}

// AppendInt64s appends the values of an int64 feature.
func (v View) AppendInt64s(dst []int64) ([]int64, error) {
	if v.kind != Int64Kind {
		return dst, checkKind(Int64Kind, v.kind)
	}
	if v.isOneField() && len(v.list) == 3 && v.list[2] < 0x80 {
		return append(dst, int64(v.list[2])), nil
	}
	values := dst
	for list := v.list; len(list) > 0; {
		tag, varints, rest, err := nextField(list)
		if err != nil {
			return dst, err
		}
		list = rest
		if tag != firstField && tag != singleInt64 {
			continue
		}
		if len(varints) > simd.Window {
			values, varints = simd.ReadVarints(values, varints)
		}
		for len(varints) > 0 {
			value, n := uint64(varints[0]), 1
			if value >= 0x80 {
				value, n = protowire.ConsumeVarint(varints)
				if n < 0 {
					return dst, wireError(n)
				}
			}
			values, varints = append(values, int64(value)), varints[n:]
		}
	}
	return values, nil
}

// AppendFloats appends the values of a float feature.
func (v View) AppendFloats(dst []float32) ([]float32, error) {
	if v.kind != FloatKind {
		return dst, checkKind(FloatKind, v.kind)
	}
	if v.isOneField() && len(v.list) == 6 {
		return append(dst, math.Float32frombits(binary.LittleEndian.Uint32(v.list[2:]))), nil
	}
	values := dst
	for list := v.list; len(list) > 0; {
		tag, words, rest, err := nextField(list)
		if err != nil {
			return dst, err
		}
		list = rest
		if tag != firstField && tag != singleFloat {
			continue
		}
		for values = slices.Grow(values, len(words)/4); len(words) >= 4; words = words[4:] {
			values = append(values, math.Float32frombits(binary.LittleEndian.Uint32(words)))
		}
		if len(words) > 0 {
			return dst, errCutOff
		}
	}
	return values, nil
}

// AppendBytes appends the values of a bytes feature. They are borrowed, like the View itself.
func (v View) AppendBytes(dst [][]byte) ([][]byte, error) {
	if v.kind != BytesKind {
		return dst, checkKind(BytesKind, v.kind)
	}
	if v.isOneField() {
		return append(dst, slices.Clip(v.list[2:])), nil
	}
	values := dst
	for list := v.list; len(list) > 0; {
		tag, value, rest, err := nextField(list)
		if err != nil {
			return dst, err
		}
		list = rest
		if tag == firstField {
			values = append(values, value)
		}
	}
	return values, nil
}

// check returns the error that decoding the values would.
func (v View) check() error {
	return eachField(v.list, firstField, func(packed []byte) error {
		if v.kind == FloatKind && len(packed)%4 != 0 {
			return errCutOff
		}
		for v.kind == Int64Kind && len(packed) > 0 {
			_, n := protowire.ConsumeVarint(packed)
			if n < 0 {
				return wireError(n)
			}
			packed = packed[n:]
		}
		return nil
	})
}

// feature decodes the values into a message that borrows nothing.
func (v View) feature() (*Feature, error) {
	switch v.kind {
	case BytesKind:
		values, err := View{bytes.Clone(v.list), BytesKind}.AppendBytes(nil)
		return &Feature{Kind: &Feature_BytesList{BytesList: &BytesList{Value: values}}}, err
	case FloatKind:
		values, err := v.AppendFloats(nil)
		return &Feature{Kind: &Feature_FloatList{FloatList: &FloatList{Value: values}}}, err
	case Int64Kind:
		values, err := v.AppendInt64s(nil)
		return &Feature{Kind: &Feature_Int64List{Int64List: &Int64List{Value: values}}}, err
	}
	return new(Feature), nil
}
