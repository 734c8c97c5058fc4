package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/bitpack"
)

var errRuns = damaged("the levels or indices end too soon")

// A hybrid decodes Parquet's mix of repeated and bit-packed runs a part at a
// time, for a few bytes can stand for millions of values. Its data needs padding.
type hybrid struct {
	data  []byte
	width uint
	// The current run has length values, of which done are read. They are in packed, or else all equal value.
	length, done int
	packed       []byte
	value        uint64
}

func (h *hybrid) nextRun() bool {
	header, n := binary.Uvarint(h.data)
	if n <= 0 || header > math.MaxUint32 {
		return false
	}
	h.data, h.done, h.length = h.data[n:], 0, int(header>>1)
	switch size := int(h.width+7) / 8; {
	case header&1 == 0 && size > len(h.data):
		return false
	case header&1 == 0:
		h.packed, h.value, h.data = nil, bitsAt(h.data, 0, 8*uint(size)), h.data[size:]
	case h.width == 0:
		h.packed, h.value, h.length = nil, 0, 8*h.length
	default:
		// Some writers leave out the unused end of the last group.
		size = min(h.length*int(h.width), len(h.data))
		if size == h.length*int(h.width) {
			h.length *= 8
		} else {
			h.length = 8 * size / int(h.width)
		}
		h.packed, h.data = h.data[:size], h.data[size:]
	}
	return true
}

// bitsAt returns value i of those packed in data, for a width up to 32.
func bitsAt(data []byte, i int, width uint) uint64 {
	bit := uint(i) * width
	return binary.LittleEndian.Uint64(data[bit/8:bit/8+8]) >> (bit % 8) & (1<<width - 1)
}

// readLevels needs a width up to 8, and padding in dst.
func (h *hybrid) readLevels(dst []byte) error {
	return readRuns(h, dst, repeatLevel, unpackLevels)
}

func (h *hybrid) readIndices(dst []int32) error {
	return readRuns(h, dst, repeatIndex, bitpack.Unpack[int32])
}

func readRuns[T byte | int32](h *hybrid, dst []T, repeat func([]T, T), unpack func([]T, []byte, uint)) error {
	for len(dst) > 0 {
		for h.done == h.length {
			if !h.nextRun() {
				return errRuns
			}
		}
		n := min(len(dst), h.length-h.done)
		switch {
		case h.packed == nil:
			repeat(dst[:n], T(h.value))
		case h.done%8 != 0:
			dst[0], n = T(bitsAt(h.packed, h.done, h.width)), 1
		default:
			unpack(dst[:n], h.packed[h.done/8*int(h.width):], h.width)
		}
		dst, h.done = dst[n:], h.done+n
	}
	return nil
}

const everyByte = 0x0101010101010101

func repeatLevel(dst []byte, level byte) {
	word := uint64(level) * everyByte
	for i := 0; i < len(dst); i += 32 {
		block := dst[i : i+32]
		binary.LittleEndian.PutUint64(block, word)
		binary.LittleEndian.PutUint64(block[8:], word)
		binary.LittleEndian.PutUint64(block[16:], word)
		binary.LittleEndian.PutUint64(block[24:], word)
	}
}

func repeatIndex(dst []int32, index int32) {
	for i := range dst {
		dst[i] = index
	}
}

// unpackLevels spreads eight levels at a time over a word, by halving the group three times.
func unpackLevels(dst, src []byte, width uint) {
	fours := uint64(1)<<(4*width) - 1
	twos := (uint64(1)<<(2*width) - 1) * 0x0000000100000001
	ones := (uint64(1)<<width - 1) * 0x0001000100010001
	for i, at := 0, uint(0); i < len(dst); i, at = i+8, at+width {
		x := binary.LittleEndian.Uint64(src[at : at+8])
		x = x&fours | x>>(4*width&63)&fours<<32
		x = x&twos | x>>(2*width&63)&twos<<16
		x = x&ones | x>>(width&63)&ones<<8
		binary.LittleEndian.PutUint64(dst[i:i+8], x)
	}
}
