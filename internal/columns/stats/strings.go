package stats

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/values"
)

// Strings finds the frequent ones in bounded room, and the order of additions never shows in it.
//
// It counts each string until there are too many. From then on each falls into two cells by its hash. A cell has the weight of
// all its strings, and names the one whose occurrence drew the lowest priority: most likely the most frequent.
type Strings struct {
	// long is the weight of those that are too long to be listed.
	long  int64
	exact map[string]*cell
	cells []cell
}

type cell struct {
	text     string
	weight   int64
	priority uint32
}

const (
	longestListed = 64
	mostExact     = 1024
	rowSize       = 256
	mostTop       = 10
)

func (s *Strings) add(text []byte, weight int64, random uint64) {
	if len(text) > longestListed {
		s.long += weight
	} else {
		s.addCell(cell{values.ViewString(text), weight, uint32(random >> 36)})
	}
}

func (c *cell) take(other cell) {
	if c.weight == 0 || other.priority < c.priority || other.priority == c.priority && other.text < c.text {
		c.priority = other.priority
		if c.text != other.text {
			c.text = strings.Clone(other.text)
		}
	}
	c.weight += other.weight
}

func (s *Strings) cellsOf(text string) (first, second *cell) {
	hash := xxhash.Sum64String(text)
	return &s.cells[hash%rowSize], &s.cells[rowSize+hash>>32%rowSize]
}

func (s *Strings) addCell(c cell) {
	if s.cells != nil {
		first, second := s.cellsOf(c.text)
		first.take(c)
		second.take(c)
	} else if own := s.exact[c.text]; own != nil {
		own.take(c)
	} else {
		if s.exact == nil {
			s.exact = map[string]*cell{}
		}
		own = new(cell)
		own.take(c)
		s.exact[own.text] = own
		if len(s.exact) > mostExact {
			s.overflow()
		}
	}
}

func (s *Strings) overflow() {
	exact := s.exact
	s.exact, s.cells = nil, make([]cell, 2*rowSize)
	for _, c := range exact {
		s.addCell(*c)
	}
}

// merged is as in Histogram.
func (s *Strings) merged(other *Strings) *Strings {
	if s == nil || other == nil {
		return nil
	}
	s.long += other.long
	if s.cells == nil && other.cells != nil {
		s.overflow()
	}
	for _, c := range other.exact {
		s.addCell(*c)
	}
	for i, c := range other.cells {
		if c.weight > 0 {
			s.cells[i].take(c)
		}
	}
	return s
}

// resetPriorities gives each counted string the priority that it would be likely to have, so that the order of the records does not show where all are counted.
func (s *Strings) resetPriorities() {
	for text, c := range s.exact {
		c.priority = uint32(xxhash.Sum64String(text) >> 36 / uint64(max(c.weight, 1)))
	}
}

// Shares returns that of each string which is known to be there. Among very many, those are the ones of about 1% or more.
func (s *Strings) Shares() map[string]float64 {
	shares, total := map[string]float64{}, s.long
	for _, c := range s.exact {
		shares[c.text], total = float64(c.weight), total+c.weight
	}
	var weights []int64
	for _, c := range s.cells[:len(s.cells)/2] {
		weights, total = append(weights, c.weight), total+c.weight
	}
	slices.Sort(weights)
	for _, c := range s.cells {
		first, second := s.cellsOf(c.text)
		// A usual cell's weight is that of the rare strings which share it.
		if weight := min(first.weight, second.weight) - weights[rowSize/2]; c.weight > 0 && weight >= total/200 && weight > weights[rowSize/2] {
			shares[c.text] = float64(weight)
		}
	}
	for text := range shares {
		shares[text] /= float64(total)
	}
	return shares
}

// Frequent is a string with about how often it occurs.
type Frequent struct {
	Value string `json:"value"`
	Count int64  `json:"count"`
}

func (s *Strings) top(count int64) (top []Frequent) {
	for text, share := range s.Shares() {
		if utf8.ValidString(text) {
			top = append(top, Frequent{text, int64(math.Round(share * float64(count)))})
		}
	}
	slices.SortFunc(top, func(a, b Frequent) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Value, b.Value)) })
	return top[:min(len(top), mostTop)]
}

// MarshalText gives base64 of varints: whether there are cells, the long weight, and then each count's weight plus one, priority, size and text.
func (s *Strings) MarshalText() ([]byte, error) {
	data, cells := binary.AppendUvarint([]byte{byte(bit(s.cells != nil))}, uint64(s.long)), s.cells
	for _, text := range slices.Sorted(maps.Keys(s.exact)) {
		cells = append(cells, *s.exact[text])
	}
	for _, c := range cells {
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(c.weight+1)), uint64(c.priority))
		data = append(binary.AppendUvarint(data, uint64(len(c.text))), c.text...)
	}
	return base64.StdEncoding.AppendEncode(nil, data), nil
}

// UnmarshalText is the inverse of MarshalText.
func (s *Strings) UnmarshalText(text []byte) error {
	r := newSketchReader(text)
	hasCells := r.number() == 1
	*s = Strings{long: int64(r.number())}
	for r.hasMore() {
		if c := (cell{weight: r.weight() - 1, priority: uint32(r.number()), text: r.text()}); hasCells {
			s.cells = append(s.cells, c)
		} else {
			s.addCell(c)
		}
	}
	if hasCells && len(s.cells) != 2*rowSize {
		return errSketch
	}
	return r.err
}
