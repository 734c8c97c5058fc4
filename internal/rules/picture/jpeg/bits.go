package jpeg

import (
	"bytes"
	"encoding/binary"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// A bitReader has the coded data between two markers, without the zeros that follow each 0xff in it.
type bitReader struct {
	// data has room past its size, so that only the end of a block must be checked against that.
	data []byte
	size int
	// bits has count bits at its top. The next ones are at an offset in data.
	bits        uint64
	count, next uint
}

// blockRoom is more than the bytes that a block can take.
const blockRoom = 512

// load takes the data up to the next marker, and returns the file's rest.
func (r *bitReader) load(rest []byte) []byte {
	r.data = r.data[:0]
	for {
		i := bytes.IndexByte(rest, 0xff)
		if i < 0 {
			r.data, rest = append(r.data, rest...), nil
			break
		}
		after := i + 1
		for after < len(rest) && rest[after] == 0xff {
			after++
		}
		if after == len(rest) || rest[after] != 0 {
			r.data, rest = append(r.data, rest[:i]...), rest[i:]
			break
		}
		r.data, rest = append(r.data, rest[:i+1]...), rest[after+1:]
	}
	r.size = len(r.data)
	r.data = append(r.data, make([]byte, blockRoom)...)
	r.bits, r.count, r.next = 0, 0, 0
	r.refill()
	return rest
}

// refill leaves at least 56 bits.
func (r *bitReader) refill() {
	r.bits |= binary.BigEndian.Uint64(r.data[r.next:]) >> (r.count & 63)
	r.next += (63 - r.count) >> 3
	r.count |= 56
}

func (r *bitReader) isPastEnd() bool { return 8*int(r.next)-int(r.count) > 8*r.size }

func (r *bitReader) skip(count uint) {
	r.bits <<= count & 63
	r.count -= count
}

// take returns up to 56 bits.
func (r *bitReader) take(count uint) uint64 {
	r.refill()
	taken := r.bits >> 1 >> ((63 - count) & 63)
	r.skip(count)
	return taken
}

func (r *bitReader) symbol(h *huffman) symbol {
	r.refill()
	s := h.fast[r.bits>>(64-fastBits)]
	if s&isPartial != 0 {
		s = h.complete(s, r.bits)
	}
	r.skip(s.length())
	return s
}

// readBlock reads one of a sequential file, and reports whether it is sound. It is symbol in a loop, with the reader's state in registers.
func (r *bitReader) readBlock(block *simd.Block, p *part) bool {
	bits, count, next, data := r.bits, r.count, r.next, r.data
	var s symbol
	for k, h := 0, p.dc; k < 64; k, h = k+1, p.ac {
		// The lookup need not wait for the refill, since a symbol leaves enough bits for it.
		s = h.fast[bits>>(64-fastBits)]
		bits |= binary.BigEndian.Uint64(data[next:next+8]) >> (count & 63)
		next += (63 - count) >> 3
		count |= 56
		if s&isPartial != 0 {
			if s.length() == 0 {
				if s = h.long(bits); s == noSymbol {
					return false
				}
			}
			s = s.withValue(bits)
		}
		bits <<= s.length()
		count -= s.length()
		if k += s.run(); k > 63 {
			break
		}
		block[zigzag[k&63]&63] = s.value()
		s = 0
	}
	r.bits, r.count, r.next = bits, count, next
	p.previous += block[0]
	block[0] = p.previous
	return s.value() == 0 && !r.isPastEnd()
}
