package jpeg

import (
	"sync"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// buffers are what one image leaves to the next.
type buffers struct {
	tables  [2][4]huffman
	blocks  []simd.Block
	nonzero []uint64
	bits    bitReader
}

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

// takeBuffers gives each channel its cleared blocks.
func (d *decoder) takeBuffers() {
	d.buffers = spareBuffers.Get().(*buffers)
	rows, columns := 1, divideUp(d.Width, 8*d.mostAcross)
	if d.IsProgressive {
		rows = divideUp(d.Height, 8*d.mostDown)
	}
	total := 0
	for _, c := range d.components {
		total += rows * c.down * columns * c.across
	}
	d.blocks = append(d.blocks[:0], make([]simd.Block, total)...)
	d.nonzero = append(d.nonzero[:0], make([]uint64, total)...)
	start := 0
	for i := range d.components {
		c := &d.components[i]
		c.rowLength = columns * c.across
		end := start + rows*c.down*c.rowLength
		c.blocks, c.nonzero = d.blocks[start:end], d.nonzero[start:end]
		start = end
	}
}

func (d *decoder) releaseBuffers() {
	const mostKept = 32 << 20
	if 128*cap(d.blocks)+cap(d.bits.data) <= mostKept {
		spareBuffers.Put(d.buffers)
	}
}
