package batch

import (
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// AddContentHashes adds each column's share to a hash of each record, which is then the same in whatever format it was saved.
// So a float counts with the digits of a float32, and a missing value counts as an empty one: not at all.
// It is far quicker than a [KeyHasher], and not fit to decide that two records are equal.
// Datasets store these hashes, so they are part of the format.
func AddContentHashes(hashes []int64, columns []*Column) {
	for _, c := range columns {
		seed := xxh3.HashString(c.Leaf.Key)
		for record := range hashes {
			if !c.Absent[record] {
				hashes[record] += int64(c.hashValues(seed, c.Start(record), c.Start(record+1)))
			}
		}
	}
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
