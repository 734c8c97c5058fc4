package stats

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
)

// A Histogram has the weight of each bucket that holds any. A bucket is the floats that agree in all but so many last bits, which are
// the fewest that leave no more than mostBuckets. So it is exact for few distinct values, and the order of additions never shows.
type Histogram struct {
	shift   uint8
	keys    []uint64
	weights []int64
}

const mostBuckets = 512

// orderedBits rises with the number.
func orderedBits(v float64) uint64 {
	if v < 0 {
		return ^math.Float64bits(v)
	}
	return math.Float64bits(v) | 1<<63
}

func fromOrderedBits(key uint64) float64 {
	if key>>63 == 0 {
		return math.Float64frombits(^key)
	}
	return math.Float64frombits(key &^ (1 << 63))
}

func (h *Histogram) add(v float64, weight int64) {
	if isFinite(v) {
		h.addKey(orderedBits(v), weight)
	}
}

func (h *Histogram) addKey(key uint64, weight int64) {
	key >>= h.shift
	i := countBelow(h.keys, key)
	if i < len(h.keys) && h.keys[i] == key {
		h.weights[i] += weight
		return
	}
	h.keys, h.weights = slices.Insert(h.keys, i, key), slices.Insert(h.weights, i, weight)
	for len(h.keys) > mostBuckets {
		h.coarsen()
	}
}

// countBelow is a binary search with no branch to mispredict.
func countBelow(sorted []uint64, key uint64) (count int) {
	for left := len(sorted); left > 0; left /= 2 {
		_, isBelow := bits.Sub64(sorted[count+left/2], key, 0)
		count += (left + 1) / 2 & -int(isBelow)
	}
	return count
}

func (h *Histogram) coarsen() {
	n := 0
	for i, key := range h.keys {
		if n > 0 && h.keys[n-1] == key>>1 {
			h.weights[n-1] += h.weights[i]
		} else {
			h.keys[n], h.weights[n], n = key>>1, h.weights[i], n+1
		}
	}
	h.shift, h.keys, h.weights = h.shift+1, h.keys[:n], h.weights[:n]
}

// merged changes h. It is nil if either is, since the other alone would mislead.
func (h *Histogram) merged(other *Histogram) *Histogram {
	if h == nil || other == nil {
		return nil
	}
	for h.shift < other.shift {
		h.coarsen()
	}
	for i, key := range other.keys {
		h.addKey(key<<other.shift, other.weights[i])
	}
	return h
}

// A Bucket is a share of some numbers, spread evenly from Low to High.
type Bucket struct{ Low, High, Share float64 }

// Buckets returns the distribution in rising order, or nil if it is not known.
func (n *Numbers) Buckets() (buckets []Bucket) {
	if n == nil || n.Histogram == nil {
		return nil
	}
	h, total := n.Histogram, int64(0)
	least, _ := n.Min.Float64()
	most, _ := n.Max.Float64()
	for _, weight := range h.weights {
		total += weight
	}
	for i, key := range h.keys {
		low, high := fromOrderedBits(key<<h.shift), fromOrderedBits((key+1)<<h.shift-1)
		if h.shift > 0 {
			low, high = min(max(low, least), most), max(min(high, most), least)
		}
		buckets = append(buckets, Bucket{low, high, float64(h.weights[i]) / float64(total)})
	}
	return buckets
}

var quantileShares = map[string]float64{"p1": 0.01, "p5": 0.05, "p25": 0.25, "p50": 0.5, "p75": 0.75, "p95": 0.95, "p99": 0.99}

func (n *Numbers) quantiles() map[string]float64 {
	buckets := n.Buckets()
	if buckets == nil {
		return nil
	}
	quantiles := map[string]float64{}
	for name, rest := range quantileShares {
		i := 0
		for ; i+1 < len(buckets) && rest > buckets[i].Share+1e-12; i++ {
			rest -= buckets[i].Share
		}
		b := buckets[i]
		quantiles[name] = b.Low + float64((b.High-b.Low)*min(max(rest/b.Share, 0), 1))
	}
	return quantiles
}

// MarshalText gives base64 of varints: the shift, and then each key's step from the one before and its weight.
func (h *Histogram) MarshalText() ([]byte, error) {
	data, previous := []byte{h.shift}, uint64(0)
	for i, key := range h.keys {
		data, previous = binary.AppendUvarint(binary.AppendUvarint(data, key-previous), uint64(h.weights[i])), key
	}
	return base64.StdEncoding.AppendEncode(nil, data), nil
}

// UnmarshalText is the inverse of MarshalText.
func (h *Histogram) UnmarshalText(text []byte) error {
	r := newSketchReader(text)
	*h = Histogram{shift: uint8(r.number() % 64)}
	for key := uint64(0); r.hasMore(); {
		key += r.number()
		h.keys, h.weights = append(h.keys, key), append(h.weights, r.weight())
	}
	return r.err
}

type sketchReader struct {
	data []byte
	err  error
}

var errSketch = errors.New("a histogram or a count of strings is malformed")

func newSketchReader(text []byte) *sketchReader {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	return &sketchReader{data, err}
}

func (r *sketchReader) hasMore() bool { return r.err == nil && len(r.data) > 0 }

func (r *sketchReader) number() uint64 {
	v, size := binary.Uvarint(r.data)
	if size <= 0 {
		r.err = errSketch
		return 0
	}
	r.data = r.data[size:]
	return v
}

func (r *sketchReader) weight() int64 { return max(int64(r.number()), 1) }

func (r *sketchReader) text() string {
	size := r.number()
	if size > uint64(len(r.data)) {
		r.err = errSketch
		return ""
	}
	text := string(r.data[:size])
	r.data = r.data[size:]
	return text
}
