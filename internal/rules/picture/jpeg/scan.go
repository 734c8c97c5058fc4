package jpeg

import (
	"cmp"
	"slices"
)

// A scan has some coefficients of some channels. It goes through units: of all its channels' blocks in an area, or of one block.
type scan struct {
	*decoder
	parts []part
	unit  []place
	// It has the coefficients from first to last. Of those it has the bits from low up or, if it refines them, just that one.
	first, last int
	low         uint
	refines     bool
	// emptyBlocks is how many more have no new coefficient.
	emptyBlocks int
}

// A part is a channel of a scan. A unit has so many of its blocks.
type part struct {
	*component
	across, down int
	dc, ac       *huffman
	previous     int16
}

// A place is that of a block in a unit: so far from the first of its channel there.
type place struct {
	*part
	offset int
}

func (d *decoder) newScan(header []byte) (*scan, error) {
	const mostBlocks, mostLow = 10, 13
	if len(header) < 6 || int(header[0]) > d.Components || len(header) != 4+2*int(header[0]) {
		return nil, damaged("a scan's header is wrong")
	}
	s, band := &scan{decoder: d, last: 63}, header[len(header)-3:]
	if d.IsProgressive {
		s.first, s.last = int(band[0]), int(band[1])
		s.low, s.refines = uint(band[2]&15), band[2]>>4 != 0
		isBandWrong := s.first > s.last || s.last > 63 || s.first == 0 && s.last > 0 || s.first > 0 && header[0] > 1
		if isBandWrong || s.low > mostLow || s.refines && uint(band[2]>>4) != s.low+1 {
			return nil, damaged("a progressive scan's header is wrong")
		}
	}
	for own := range slices.Chunk(header[1:len(header)-3], 2) {
		p, err := s.newPart(own[0], int(own[1]>>4), int(own[1]&15))
		if err != nil {
			return nil, err
		}
		if header[0] == 1 {
			p.across, p.down = 1, 1
		}
		s.parts = append(s.parts, p)
	}
	for i, p := range s.parts {
		for k := range p.across * p.down {
			s.unit = append(s.unit, place{&s.parts[i], k/p.across*p.rowLength + k%p.across})
		}
	}
	if len(s.unit) > mostBlocks {
		return nil, damaged("a scan has more than %d blocks in a unit", mostBlocks)
	}
	return s, nil
}

func (s *scan) newPart(id byte, dcNumber, acNumber int) (p part, err error) {
	// Some files give several channels one id.
	for i := 0; i < len(s.components) && p.component == nil; i++ {
		if c := &s.components[i]; c.id == id && !slices.ContainsFunc(s.parts, func(other part) bool { return other.component == c }) {
			p = part{component: c, across: c.across, down: c.down}
		}
	}
	switch {
	case p.component == nil:
		return p, damaged("a scan is of no channel")
	case p.steps != nil && !s.IsProgressive, p.steps == nil && (s.first > 0 || s.refines):
		return p, damaged("its scans are out of order")
	case !s.hasSteps[p.stepsNumber]:
		return p, damaged("a table of steps is missing")
	case p.steps == nil:
		p.steps = new(s.steps[p.stepsNumber])
	}
	if s.first == 0 && !s.refines {
		p.dc, err = s.table(dcClass, dcNumber)
	}
	if s.last > 0 && err == nil {
		p.ac, err = s.table(acClass, acNumber)
	}
	return p, err
}

func (d *decoder) table(class, number int) (*huffman, error) {
	if number >= len(d.tables[class]) {
		return nil, damaged("a Huffman table is missing")
	}
	return &d.tables[class][number], d.tables[class][number].build(d.codes[class][number], class)
}

func (s *scan) read() error {
	rows, columns := divideUp(s.Height, 8*s.mostDown), divideUp(s.Width, 8*s.mostAcross)
	if len(s.parts) == 1 {
		rows, columns = s.blocksOf(s.parts[0].component)
	}
	s.rest = s.bits.load(s.rest)
	restarts, untilRestart := 0, cmp.Or(s.interval, rows*columns)
	for row := range rows {
		for column := 0; column < columns; {
			if untilRestart == 0 {
				if err := s.restart(restarts); err != nil {
					return err
				}
				restarts, untilRestart = restarts+1, s.interval
			}
			count := min(columns-column, untilRestart)
			if !s.readUnits(row, column, column+count) {
				return s.failure(row, rows)
			}
			column, untilRestart = column+count, untilRestart-count
		}
		for i := 0; i < len(s.parts) && !s.IsProgressive; i++ {
			for y, p := 0, &s.parts[i]; y < p.down; y++ {
				s.finishRow(p.component, p.blocks[y*p.rowLength:], row*p.down+y)
			}
		}
	}
	return nil
}

func (s *scan) failure(row, rows int) error {
	if len(s.rest) < 2 {
		return ErrCutShort
	} else if s.bits.isPastEnd() {
		return damaged("its coded pixels end early, %d%% of the way down", 100*row/rows)
	}
	return damaged("its coded pixels make no sense, %d%% of the way down", 100*row/rows)
}

func (s *scan) restart(number int) error {
	marker, err := s.nextMarker()
	if err != nil {
		return err
	} else if int(marker) != firstRestart+number%8 {
		return damaged("a restart marker is missing")
	}
	s.rest, s.emptyBlocks = s.bits.load(s.rest), 0
	for i := range s.parts {
		s.parts[i].previous = 0
	}
	return nil
}

// readUnits reads those of a row from first up to end, and reports whether they are sound.
func (s *scan) readUnits(row, first, end int) bool {
	switch {
	case s.first > 0:
		return s.readBands(row, first, end)
	case s.IsProgressive:
		return s.readMeans(row, first, end)
	}
	for column, r := first, &s.bits; column < end; column++ {
		for _, p := range s.unit {
			if !r.readBlock(&p.blocks[column*p.across+p.offset], p.part) {
				return false
			}
		}
	}
	return true
}
