package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
)

// maxDeltaBlock is far above the 128 to 2,048 values that writers use.
const maxDeltaBlock = 1 << 16

var errDelta = damaged("the delta-encoded values are not valid")

// A deltas decodes DELTA_BINARY_PACKED a part at a time. Its data needs padding.
type deltas struct {
	data                      []byte
	miniblocks, miniblockSize int
	// left counts the values not yet in ready.
	left           int
	last, minDelta int64
	// widths has the rest of the current block's miniblocks.
	widths        []byte
	ready, buffer []int64
}

// reset starts on data that holds no more than limit values.
func (d *deltas) reset(data []byte, limit int) error {
	var header [4]uint64
	for i := range header {
		var n int
		header[i], n = binary.Uvarint(data)
		if n <= 0 {
			return errDelta
		}
		data = data[n:]
	}
	blockSize, miniblocks, count := header[0], header[1], header[2]
	if blockSize == 0 || blockSize > maxDeltaBlock || miniblocks == 0 || miniblocks > blockSize ||
		blockSize%(8*miniblocks) != 0 || count > uint64(limit) {
		return errDelta
	}
	*d = deltas{
		data: data, miniblocks: int(miniblocks), miniblockSize: int(blockSize / miniblocks),
		last: unzigzag(header[3]), buffer: resize(d.buffer, int(blockSize/miniblocks)),
	}
	if count > 0 {
		d.buffer[0] = d.last
		d.ready, d.left = d.buffer[:1], int(count)-1
	}
	return nil
}

// nextMiniblock steps over a miniblock, and returns its count of values and their bits.
func (d *deltas) nextMiniblock() (n int, packed []byte, width uint, err error) {
	if d.left == 0 {
		return 0, nil, 0, errDelta
	}
	if len(d.widths) == 0 {
		minDelta, size := binary.Varint(d.data)
		if size <= 0 || len(d.data)-size < d.miniblocks {
			return 0, nil, 0, errDelta
		}
		d.minDelta, d.widths, d.data = minDelta, d.data[size:size+d.miniblocks], d.data[size+d.miniblocks:]
	}
	n, packed, width = min(d.left, d.miniblockSize), d.data, uint(d.widths[0])
	if width > 64 || n*int(width) > 8*len(packed) {
		return 0, nil, 0, errDelta
	}
	d.widths, d.left = d.widths[1:], d.left-n
	d.data = d.data[min(d.miniblockSize/8*int(width), len(d.data)):]
	return n, packed, width, nil
}

func (d *deltas) read(dst []int64) error {
	for {
		copied := copy(dst, d.ready)
		dst, d.ready = dst[copied:], d.ready[copied:]
		if len(dst) == 0 {
			return nil
		}
		n, packed, width, err := d.nextMiniblock()
		if err != nil {
			return err
		}
		d.ready = d.buffer[:n]
		if width == 0 {
			clear(d.ready)
		} else {
			bitpack.Unpack(d.ready, packed, width)
		}
		for i, delta := range d.ready {
			d.last += d.minDelta + delta
			d.ready[i] = d.last
		}
	}
}

// resetBefore is reset for data in which something follows the values, and returns that.
func (d *deltas) resetBefore(data []byte, limit int) (rest []byte, err error) {
	if err := d.reset(data, limit); err != nil {
		return nil, err
	}
	scout := *d
	for scout.left > 0 && err == nil {
		_, _, _, err = scout.nextMiniblock()
	}
	return scout.data, err
}
