package batch

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/schema"
)

// AddContentHashes adds each column's share to a hash of each record, which is then the same in whatever format it was saved.
// So a float counts with the digits of a float32, and what is missing, empty or NaN does not count.
// It is far quicker than a [KeyHasher], and not fit to decide that two records are equal.
// Datasets store these hashes, so they are part of the format.
func AddContentHashes(hashes []int64, columns []*Column) {
	for _, c := range columns {
		seed := xxh3.HashString(c.Leaf.Key)
		switch {
		case c.IsScalar && c.Kind == Int:
			addScalars(hashes, seed, c.Absent, c.Ints)
		case c.IsScalar && c.Kind == Text && c.Leaf.Feature.Type != schema.JSON:
			addTexts(hashes, seed, &c.Texts)
		default:
			for record := range hashes {
				if !c.Absent[record] {
					hashes[record] += c.hashValues(seed, c.Start(record), c.Start(record+1))
				}
			}
		}
	}
}

func addScalars(hashes []int64, seed uint64, absent []bool, values []int64) {
	for record, v := range values[:len(hashes)] {
		share := mix(seed, uint64(v))
		if absent[record] {
			share = 0
		}
		hashes[record] += share
	}
}

func addTexts(hashes []int64, seed uint64, texts *Lists[byte]) {
	start := 0
	for record, end := range texts.Ends[:len(hashes)] {
		// Most cells are short, and a call would cost more than their hash.
		if length := end - start; length <= 8 && start+8 <= len(texts.Values) {
			word := binary.LittleEndian.Uint64(texts.Values[start:]) & (1<<(8*uint(length)) - 1)
			hashes[record] += mixShort(seed, word, length)
		} else {
			hashes[record] += hashText(seed, texts.Values[start:end])
		}
		start = end
	}
}

func hashText(seed uint64, text []byte) int64 {
	if len(text) > 8 {
		return mix(seed, xxh3.Hash(text))
	}
	var word [8]byte
	copy(word[:], text)
	return mixShort(seed, binary.LittleEndian.Uint64(word[:]), len(text))
}

func mixShort(seed, word uint64, length int) int64 { return mix(seed, word) * int64(length) }

// hashJSON does not depend on the order of an object's members.
func hashJSON(seed uint64, text []byte) (sum int64) {
	for member := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '{' || r == '}' || r == ',' }) {
		sum += hashText(seed, member)
	}
	return sum
}

// hashValues gives each place of a list a seed of its own.
func (c *Column) hashValues(seed uint64, start, end int) (sum int64) {
	const step = 0xd6e8feb86659fd93
	switch c.Kind {
	case Int:
		for _, v := range c.Ints[start:end] {
			sum, seed = sum+mix(seed, uint64(v)), seed+step
		}
	case Float:
		for _, v := range c.Floats[start:end] {
			if seed += step; !math.IsNaN(v) {
				sum += mix(seed, uint64(math.Float32bits(float32(v))))
			}
		}
	default:
		hash := hashText
		if c.Leaf.Feature.Type == schema.JSON {
			hash = hashJSON
		}
		for i := start; i < end; i++ {
			sum, seed = sum+hash(seed, c.Texts.At(i)), seed+step
		}
	}
	return sum
}

// mix multiplies the value by itself, so that shares of small numbers do not add up alike.
func mix(seed, value uint64) int64 {
	high, low := bits.Mul64(value^seed, value^0x9e3779b97f4a7c15)
	return int64(high ^ low)
}
