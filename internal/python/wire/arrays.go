package wire

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// rows gives those of an array's first dimension.
func (a Array) rows() iter.Seq[Array] {
	return func(yield func(Array) bool) {
		size := len(a.Data) / max(a.Shape[0], 1)
		for i := 0; i < a.Shape[0] && yield(Array{a.Kind, a.Shape[1:], a.Data[i*size:][:size]}); i++ {
		}
	}
}

func (a Array) appendInts(dst []int64) []int64 {
	for i := 0; i < len(a.Data) && a.Kind == "u1"; i++ {
		dst = append(dst, int64(a.Data[i]))
	}
	for i := 0; i < len(a.Data) && a.Kind != "u1"; i += 8 {
		dst = append(dst, int64(binary.LittleEndian.Uint64(a.Data[i:])))
	}
	return dst
}

func (a Array) appendFloats(dst []float64) []float64 {
	if a.Kind == "f4" {
		return simd.AppendWidened(dst, a.Data)
	}
	for i := 0; i < len(a.Data); i += 8 {
		dst = append(dst, math.Float64frombits(binary.LittleEndian.Uint64(a.Data[i:])))
	}
	return dst
}

func (r *Reader) addArray(tape *values.Tape, a Array) {
	switch isPixels := a.Kind == "u1" && len(a.Shape) == 3 && (a.Shape[2] == 1 || a.Shape[2] == 3); {
	case a.Kind == "bytes":
		tape.Bytes(a.Data)
	case isPixels && r.IsImage != nil && r.IsImage(r.path):
		// As lists, they would take many times as long.
		tape.Add(values.Token{Kind: values.Bytes, Width: values.Pixels, Bits: uint64(a.Shape[0])<<32 | uint64(a.Shape[1]), Text: a.Data})
	case len(a.Shape) == 1 && (a.Kind == "u1" || a.Kind == "i8"):
		a.appendInts(tape.IntList(a.Shape[0], 64)[:0])
	case len(a.Shape) == 1 && a.Kind == "f4":
		tape.Float32List(a.Data)
	case len(a.Shape) == 1 && a.Kind == "f8":
		a.appendFloats(tape.FloatList(a.Shape[0], 64)[:0])
	case len(a.Shape) == 0:
		tape.Time(int64(binary.LittleEndian.Uint64(a.Data)), values.UnitNamed(a.Kind))
	default:
		tape.BeginList()
		for row := range a.rows() {
			r.addArray(tape, row)
		}
		tape.End()
	}
}

// fillFromArray reads the array whose key has just been read, as a column.
func (r *Reader) fillFromArray(v *values.Vector) error {
	a, err := r.array()
	switch {
	case err != nil:
		return err
	case a.Kind == "bytes":
		return errMalformed
	case len(a.Shape) > 1:
		for row := range a.rows() {
			v.Marks = append(v.Marks, v.Tape.Len())
			r.addArray(v.Tape, row)
		}
	case a.Kind == "f4" || a.Kind == "f8":
		v.Kind, v.Floats = values.Float, a.appendFloats(v.Floats)
		v.Width = uint8(8 * cmp.Or(sizesByKind[a.Kind], 8))
	case a.Kind == "u1" || a.Kind == "i8":
		v.Kind, v.Width, v.Ints = values.Int, 64, a.appendInts(v.Ints)
	default:
		v.Kind, v.Unit, v.Ints = values.Time, values.UnitNamed(a.Kind), a.appendInts(v.Ints)
	}
	return nil
}
