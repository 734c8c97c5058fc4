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
	text string
	// weight is how many values the cell stands for, and hits how many of them were in the sample.
	weight, hits int64
	priority     uint32
}

const (
	longestListed = 64
	mostExact     = 1024
	rowSize       = 256
	mostTop       = 10
	// fewestHits is how often a sample must have a string for a share: one record that stands for many says nothing.
	fewestHits = 3
	// mostHits is where a stored count of hits stops.
	mostHits = 1 << 30
)

func (s *Strings) add(text []byte, weight int64, random uint64) {
	if len(text) > longestListed {
		s.long += weight
	} else {
		s.addCell(cell{values.ViewString(text), weight, 1, uint32(random >> 36)})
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
	c.hits += other.hits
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

// total returns the weight of all the strings.
func (s *Strings) total() int64 {
	total := s.long
	for _, c := range s.exact {
		total += c.weight
	}
	for _, c := range s.cells[:len(s.cells)/2] {
		total += c.weight
	}
	return total
}

// isEstimate reports whether the shares are not counts of every value.
func (s *Strings) isEstimate() bool {
	for _, c := range s.exact {
		if c.hits != c.weight {
			return true
		}
	}
	return s.cells != nil
}

// Shares returns that of each string which is known to be there. Among very many, those are the ones of about 1% or more.
func (s *Strings) Shares() map[string]float64 { return s.shares(s.isEstimate()) }

func (s *Strings) shares(isEstimate bool) map[string]float64 {
	shares, total := map[string]float64{}, s.total()
	for _, c := range s.exact {
		if !isEstimate || c.hits >= fewestHits {
			shares[c.text] = float64(c.weight) / float64(total)
		}
	}
	if s.cells == nil {
		return shares
	}
	// A usual cell holds only the rare strings which share it, and its hits vary by about their square root.
	usualWeight := s.median(func(c cell) int64 { return c.weight })
	usualHits := s.median(func(c cell) int64 { return c.hits })
	neededHits := usualHits + fewestHits + int64(3*math.Sqrt(float64(usualHits)))
	for _, c := range s.cells {
		first, second := s.cellsOf(c.text)
		weight := min(first.weight, second.weight) - usualWeight
		if c.weight > 0 && weight >= total/200 && weight > usualWeight && min(first.hits, second.hits) >= neededHits {
			shares[c.text] = float64(weight) / float64(total)
		}
	}
	return shares
}

func (s *Strings) median(of func(cell) int64) int64 {
	counts := make([]int64, rowSize)
	for i := range counts {
		counts[i] = of(s.cells[i])
	}
	slices.Sort(counts)
	return counts[rowSize/2]
}

// Frequent is a string with about how often it occurs.
type Frequent struct {
	Value string `json:"value"`
	Count int64  `json:"count"`
}

func (s *Strings) top(count int64, isEstimate bool) (top []Frequent) {
	for text, share := range s.shares(isEstimate) {
		if utf8.ValidString(text) {
			top = append(top, Frequent{text, int64(math.Round(share * float64(count)))})
		}
	}
	slices.SortFunc(top, func(a, b Frequent) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Value, b.Value)) })
	return top[:min(len(top), mostTop)]
}

// MarshalText gives base64 of varints: whether there are cells, the long weight, and then each count's weight plus one, priority, size and text.
// Above a priority's 32 bits stand the hits, or 0 if they equal the weight.
func (s *Strings) MarshalText() ([]byte, error) {
	data, cells := binary.AppendUvarint([]byte{byte(bit(s.cells != nil))}, uint64(s.long)), s.cells
	for _, text := range slices.Sorted(maps.Keys(s.exact)) {
		cells = append(cells, *s.exact[text])
	}
	for _, c := range cells {
		priority := uint64(c.priority)
		if c.hits != c.weight {
			priority |= uint64(min(c.hits, mostHits)) << 32
		}
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(c.weight+1)), priority)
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
		weight, priority := r.weight()-1, r.number()
		c := cell{text: r.text(), weight: weight, hits: cmp.Or(int64(priority>>32), weight), priority: uint32(priority)}
		if hasCells {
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
