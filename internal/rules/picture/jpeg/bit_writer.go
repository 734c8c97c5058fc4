package jpeg

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sync"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// A code has its bits above its length, which takes 8.
type code uint32

// encodings has, by the number of a table and then by class, the code for each byte.
var encodings = func() (all [2][2][256]code) {
	for table := range all {
		for class := range all[table] {
			counts, rest := usualCodes[class][table][:longestCode], usualCodes[class][table][longestCode:]
			next := code(0)
			for i, count := range counts {
				for _, b := range rest[:count] {
					all[table][class][b] = next<<8 | code(i+1)
					next++
				}
				rest, next = rest[count:], next<<1
			}
		}
	}
	return all
}()

// zigzagMasks moves each byte of a block's mask to the order of the file.
var zigzagMasks = func() (all [8][256]uint64) {
	for k, place := range zigzag {
		for b := range 256 {
			all[place/8][b] |= uint64(b>>(place%8)&1) << k
		}
	}
	return all
}()

// A bitWriter has so many whole bytes in its data, and then the count lowest of its bits.
type bitWriter struct {
	data  []byte
	size  uint
	bits  uint64
	count uint
}

var writers = sync.Pool{New: func() any { return new(bitWriter) }}

// withValue returns the bits of a symbol, and their number.
func withValue(codes *[256]code, run int, value int16) (all uint64, length uint) {
	sign := int32(value) >> 31
	coded := int32(value) + sign
	size := uint(bits.Len32(uint32(coded^sign))) & 15
	c := codes[uint8(run<<4|int(size))]
	return uint64(c>>8)<<size | uint64(coded)&(1<<size-1), uint(c&0xff) + size
}

func (w *bitWriter) writeBlock(block *simd.Block, mask uint64, difference int16, codes *[2][256]code) {
	if uint(len(w.data)) < w.size+blockRoom {
		w.data = append(w.data, make([]byte, 64*blockRoom)...)
	}
	data, size := w.data, w.size
	held, count := w.bits, w.count
	write := func(more uint64, length uint) {
		held, count = held<<(length&63)|more, count+length
		binary.BigEndian.PutUint64(data[size:size+8], held<<(-count&63))
		size, count = size+count>>3, count&7
	}
	inOrder := uint64(0)
	for i := range zigzagMasks {
		inOrder |= zigzagMasks[i][uint8(mask>>(8*i))]
	}
	write(withValue(&codes[dcClass], 0, difference))
	previous := 0
	for inOrder &^= 1; inOrder != 0; inOrder &= inOrder - 1 {
		k := bits.TrailingZeros64(inOrder)
		run := k - previous - 1
		for ; run > 15; run -= 16 {
			write(withValue(&codes[acClass], 15, 0))
		}
		write(withValue(&codes[acClass], run, block[zigzag[k&63]&63]))
		previous = k
	}
	if previous < 63 {
		write(withValue(&codes[acClass], 0, 0))
	}
	w.size, w.bits, w.count = size, held, count
}

// appendStuffed fills the last byte with ones, and appends the data with a 0 after each 0xff.
func (w *bitWriter) appendStuffed(dst []byte) []byte {
	data := w.data[:w.size]
	if w.count > 0 {
		data = append(data, byte(w.bits<<(8-w.count))|0xff>>w.count)
	}
	for {
		i := bytes.IndexByte(data, 0xff)
		if i < 0 {
			return append(dst, data...)
		}
		dst, data = append(append(dst, data[:i+1]...), 0), data[i+1:]
	}
}
