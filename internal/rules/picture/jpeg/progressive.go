package jpeg

import (
	"math/bits"

	"github.com/recordmill/recordmill/internal/values/simd"
)

// readMeans is readUnits for a scan of each block's first coefficient.
func (s *scan) readMeans(row, first, end int) bool {
	for column := first; column < end; column++ {
		for _, p := range s.unit {
			mean := &p.blocks[row*p.down*p.rowLength+column*p.across+p.offset][0]
			if s.refines {
				*mean |= int16(s.bits.take(1)) << (s.low & 15)
				continue
			}
			difference := s.bits.symbol(p.dc)
			if difference == noSymbol {
				return false
			}
			p.previous += difference.value()
			*mean = p.previous << (s.low & 15)
		}
		if s.bits.isPastEnd() {
			return false
		}
	}
	return true
}

// readBands is readUnits for a scan of other coefficients, which has one channel.
func (s *scan) readBands(row, first, end int) bool {
	p := &s.parts[0]
	blocks, nonzero := p.blocks[row*p.rowLength:][:end], p.nonzero[row*p.rowLength:][:end]
	band := ^uint64(0) << s.first & (^uint64(0) >> (63 - s.last))
	for i := first; i < end; i++ {
		isSound := true
		switch {
		case s.emptyBlocks > 0:
			if s.emptyBlocks--; !s.refines || nonzero[i]&band == 0 {
				continue
			}
			s.correct(&blocks[i], nonzero[i]&band)
		case s.refines:
			isSound = s.refineBand(&blocks[i], &nonzero[i], band, p.ac)
		default:
			isSound = s.readBand(&blocks[i], &nonzero[i], p.ac)
		}
		if !isSound || s.bits.isPastEnd() {
			return false
		}
	}
	return true
}

// readBand reads the high bits of a block's coefficients, and reports whether they are sound.
func (s *scan) readBand(block *simd.Block, nonzero *uint64, h *huffman) bool {
	for k := s.first; k <= s.last; k++ {
		next := s.bits.symbol(h)
		if next.run() >= endOfBlock {
			return s.readEmptyBlocks(next)
		}
		if k += next.run(); next.value() == 0 {
			continue
		} else if k > s.last {
			return false
		}
		block[zigzag[k&63]&63] = next.value() << (s.low & 15)
		*nonzero |= 1 << (k & 63)
	}
	return true
}

// readEmptyBlocks takes the symbol that ends a block, and perhaps some more.
func (s *scan) readEmptyBlocks(end symbol) bool {
	if end == noSymbol {
		return false
	}
	size := uint(end.run() - endOfBlock)
	s.emptyBlocks = 1<<size + int(s.bits.take(size)) - 1
	return true
}

// refineBand reads one more bit. A run counts only the coefficients that are still 0, and the others on its way each get a bit after it.
func (s *scan) refineBand(block *simd.Block, nonzero *uint64, band uint64, h *huffman) bool {
	for left := band; left != 0; {
		next := s.bits.symbol(h)
		if next.run() >= endOfBlock {
			isSound := s.readEmptyBlocks(next)
			s.correct(block, left&*nonzero)
			return isSound
		}
		zeros := left &^ *nonzero
		for range next.run() {
			zeros &= zeros - 1
		}
		// Up to and with the first of those zeros, or all if there is none.
		passed := zeros ^ (zeros - 1)
		s.correct(block, left&*nonzero&passed)
		if left &^= passed; next.value() == 0 {
			continue
		} else if zeros == 0 || next.value()*next.value() != 1 {
			return false
		}
		block[zigzag[bits.TrailingZeros64(zeros)&63]&63] = next.value() << (s.low & 15)
		*nonzero |= zeros & -zeros
	}
	return true
}

// correct reads a bit for each of some coefficients, by which it moves away from 0.
func (s *scan) correct(block *simd.Block, which uint64) {
	for which != 0 {
		s.bits.refill()
		count := uint(min(bits.OnesCount64(which), 56))
		corrections := s.bits.bits
		s.bits.skip(count)
		for ; count > 0; count-- {
			c := &block[zigzag[bits.TrailingZeros64(which)&63]&63]
			*c += (*c>>15 | 1) << (s.low & 15) & int16(int64(corrections)>>63)
			which, corrections = which&(which-1), corrections<<1
		}
	}
}
