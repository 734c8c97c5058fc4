package npy

import (
	"encoding/binary"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/values"
)

// write puts a value of a shape on the tape. Its last index varies fastest in data.
func (h *header) write(tape *values.Tape, shape []int64, data []byte) {
	if len(shape) == 0 {
		h.writeScalar(tape, data)
		return
	} else if len(shape) == 1 && h.writeNumbers(tape, data) {
		return
	}
	tape.BeginList()
	for i := range shape[0] {
		size := int64(len(data)) / shape[0]
		h.write(tape, shape[1:], data[i*size:][:size])
	}
	tape.End()
}

func (h *header) bits(data []byte) uint64 {
	switch h.size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(h.order.Uint16(data))
	case 4:
		return uint64(h.order.Uint32(data))
	}
	return h.order.Uint64(data)
}

func (h *header) signed(data []byte) int64 {
	return int64(h.bits(data)<<(64-8*h.size)) >> (64 - 8*h.size)
}

func (h *header) float(data []byte) float64 {
	switch bits := h.bits(data); h.size {
	case 2:
		return values.HalfFromBits(uint16(bits))
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

// writeNumbers writes a whole list at once, and reports whether the tape has a way to.
func (h *header) writeNumbers(tape *values.Tape, data []byte) bool {
	count, width := len(data)/h.size, uint8(8*h.size)
	switch {
	case h.kind == 'f' && h.size == 4 && h.order == binary.LittleEndian:
		tape.Float32List(data)
	case h.kind == 'f':
		for i, list := 0, tape.FloatList(count, width); i < len(list); i++ {
			list[i] = h.float(data[i*h.size:])
		}
	case h.kind == 'i':
		for i, list := 0, tape.IntList(count, width); i < len(list); i++ {
			list[i] = h.signed(data[i*h.size:])
		}
	case h.kind == 'u' && h.size < 8:
		for i, list := 0, tape.UintList(count, width); i < len(list); i++ {
			list[i] = int64(h.bits(data[i*h.size:]))
		}
	default:
		return false
	}
	return true
}

func (h *header) writeScalar(tape *values.Tape, data []byte) {
	switch width := uint8(8 * h.size); h.kind {
	case 'b':
		tape.Bool(data[0] != 0)
	case 'i':
		tape.Int(h.signed(data), width)
	case 'u':
		tape.Uint(h.bits(data), width)
	case 'f':
		tape.Float(h.float(data), width)
	case 'M':
		if count := h.signed(data); count == math.MinInt64 {
			tape.Null() // NaT
		} else {
			tape.Time(count, h.unit)
		}
	case 'S':
		tape.String(values.View(strings.TrimRight(values.ViewString(data), "\x00")))
	default:
		var text []byte
		for i := 0; i < len(data); i += 4 {
			if character := rune(h.order.Uint32(data[i:])); utf8.ValidRune(character) {
				text = utf8.AppendRune(text, character)
			} else {
				text = append(text, 0xff) // which makes the text a bad value for a string
			}
		}
		tape.StatedText(values.View(strings.TrimRight(string(text), "\x00")))
	}
}
