package batch

import (
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

// A ContentHasher gives a record the same hash in whatever format it was saved. So a float counts with the digits of a float32,
// and a value that is missing counts as an empty one. It is far quicker than a [KeyHasher], and not fit to decide that two records are equal.
// Datasets store these hashes, so they are part of the format.
type ContentHasher struct {
	hashes []uint64
}

// HashAll returns a hash of each of so many records. They are valid until the next call.
func (h *ContentHasher) HashAll(columns []*Column, records int) []uint64 {
	h.hashes = slices.Grow(h.hashes[:0], records)[:records]
	clear(h.hashes)
	for _, c := range columns {
		// Each column adds its share, so their order does not matter.
		seed := xxh3.HashString(c.Leaf.Key)
		for record := range records {
			if !c.Absent[record] {
				h.hashes[record] += c.hashValues(seed, c.Start(record), c.Start(record+1))
			}
		}
	}
	return h.hashes
}

func (c *Column) hashValues(seed uint64, start, end int) uint64 {
	hash := seed
	switch c.Kind {
	case Int:
		for _, v := range c.Ints[start:end] {
			hash = mix(hash, uint64(v))
		}
	case Float:
		for _, v := range c.Floats[start:end] {
			hash = mix(hash, uint64(math.Float32bits(float32(v))))
		}
	default:
		for i := start; i < end; i++ {
			if text := c.Texts.At(i); len(text) > 0 {
				hash = mix(hash, xxh3.Hash(text))
			}
		}
	}
	return hash - seed
}

func mix(hash, value uint64) uint64 {
	high, low := bits.Mul64(hash^value, 0x9e3779b97f4a7c15)
	return high ^ low
}
