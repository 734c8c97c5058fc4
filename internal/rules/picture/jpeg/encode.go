package jpeg

import (
	"encoding/binary"
	"fmt"

	"github.com/recordmill/recordmill/internal/rules/picture/plane"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// Append appends a baseline file with the usual tables, at a quality from 1 to 100 on libjpeg's scale.
// The planes are gray, or else YCbCr with the last two at half the size in both directions. It changes their padding.
func Append(dst []byte, planes []plane.Plane, quality int) ([]byte, error) {
	height, width := planes[0].Height, planes[0].Width
	if max(height, width) > MaxSide {
		return nil, fmt.Errorf("a JPEG cannot be %d by %d; use store_as: png", width, height)
	}
	lumaBlocks := min(len(planes), 2)
	columns := divideUp(width, 8*lumaBlocks)
	sources := make([]source, len(planes))
	for i, p := range planes {
		sources[i] = newSource(p, min(i, 1), quality, columns, max(lumaBlocks-i, 1))
	}
	w := writers.Get().(*bitWriter)
	defer writers.Put(w)
	w.size, w.count = 0, 0
	for row := range divideUp(height, 8*lumaBlocks) {
		for i := range sources {
			sources[i].transformRow(row)
		}
		for column := range columns {
			for i := range sources {
				sources[i].writeUnit(w, column)
			}
		}
	}
	return append(w.appendStuffed(appendHeader(dst, sources)), 0xff, endOfImage), nil
}

// A source is a plane that is being written. A unit has side by side of its blocks.
type source struct {
	plane.Plane
	// table is the number of its tables of both kinds.
	table, side int
	steps       simd.Block
	quantizer   *simd.Quantizer
	// blocks and masks are those of one row of units.
	blocks   []simd.Block
	masks    []uint64
	previous int16
}

func newSource(p plane.Plane, table, quality, columns, side int) source {
	s := source{Plane: p, table: table, side: side, blocks: make([]simd.Block, columns*side*side), masks: make([]uint64, columns*side*side)}
	percent := 200 - 2*quality
	if quality < 50 {
		percent = 5000 / quality
	}
	for i, step := range usualSteps[table] {
		s.steps[i] = int16(min(max((int(step)*percent+50)/100, 1), 255))
	}
	s.quantizer = simd.NewQuantizer(&s.steps)
	p.Extend(8 * side)
	return s
}

func (s *source) transformRow(row int) {
	length := len(s.blocks) / s.side
	for y := range s.side {
		forwardTransform().FromPixels(s.blocks[y*length:][:length], s.masks[y*length:], s.Pix[8*(row*s.side+y)*s.Stride:], s.Stride, s.quantizer)
	}
}

func (s *source) writeUnit(w *bitWriter, column int) {
	length := len(s.blocks) >> (s.side - 1)
	for y := range s.side {
		for x := range s.side {
			number := y*length + column*s.side + x
			block := &s.blocks[number]
			w.writeBlock(block, s.masks[number], block[0]-s.previous, &encodings[s.table])
			s.previous = block[0]
		}
	}
}

func appendHeader(dst []byte, sources []source) []byte {
	segment := func(marker byte, content ...byte) {
		dst = append(binary.BigEndian.AppendUint16(append(dst, 0xff, marker), uint16(2+len(content))), content...)
	}
	dst = append(dst, 0xff, startOfImage)
	// Version 1.1, square pixels, and no thumbnail.
	segment(jfifSegment, 'J', 'F', 'I', 'F', 0, 1, 1, 0, 0, 1, 0, 1, 0, 0)
	tables := min(len(sources), 2)
	for table := range tables {
		steps := [1 + 64]byte{byte(table)}
		for k, place := range zigzag {
			steps[1+k] = byte(sources[table].steps[place])
		}
		segment(stepTables, steps[:]...)
	}
	frame := binary.BigEndian.AppendUint16([]byte{8}, uint16(sources[0].Height))
	frame = append(binary.BigEndian.AppendUint16(frame, uint16(sources[0].Width)), byte(len(sources)))
	scan := []byte{byte(len(sources))}
	for i, s := range sources {
		frame = append(frame, byte(i+1), byte(0x11*s.side), byte(s.table))
		scan = append(scan, byte(i+1), byte(0x11*s.table))
	}
	segment(baselineFrame, frame...)
	for table := range tables {
		for class := range usualCodes {
			segment(huffmanTables, append([]byte{byte(class<<4 | table)}, usualCodes[class][table]...)...)
		}
	}
	segment(startOfScan, append(scan, 0, 63, 0)...)
	return dst
}
