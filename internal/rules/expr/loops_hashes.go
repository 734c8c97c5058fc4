package expr

import (
	"crypto/sha256"
	"math"
	"math/bits"

	"cel.dev/cel-go/common/types"
	"github.com/dgryski/go-farm"

	"github.com/recordmill/recordmill/internal/values"
)

func (c *call) hashes() loop {
	const s, b, i = types.StringKind, types.BytesKind, types.IntKind
	switch {
	case c.name == "sha256" && (c.takes(s) || c.takes(b)):
		return c.unary(c.sha256)
	case c.name != "hash_bucket":
	case c.takes(s, i), c.takes(b, i):
		return c.hashBuckets()
	case c.takes(i, i):
		digits := (&call{name: "string", args: c.args[:1], kinds: c.kinds[:1], out: &vector{kind: s}}).numbers()
		return (&call{args: []loop{digits, c.args[1]}, constants: c.constants, out: c.out}).hashBuckets()
	}
	return nil
}

func (c *call) hashBuckets() loop {
	count, isConstant := c.constants[1].(types.Int)
	if !isConstant || count < 1 {
		return c.binary(hashToAnyBuckets)
	}
	// A product takes the place of a division. Its quotient is right, or too low by one.
	buckets, inverse := uint64(count), math.MaxUint64/uint64(count)
	return c.unary(func(out, keys *vector) {
		ints := out.ints[:len(keys.texts)]
		for row, key := range keys.texts {
			hash := farm.Fingerprint64(values.View(key))
			quotient, _ := bits.Mul64(hash, inverse)
			rest := hash - quotient*buckets
			ints[row] = int64(min(rest, rest-buckets))
		}
	})
}

func hashToAnyBuckets(out, keys, buckets *vector) {
	for row, key := range keys.texts {
		out.ints[row] = bucketOf(values.View(key), max(buckets.ints[row], 1))
		if buckets.ints[row] < 1 {
			out.giveUp(row)
		}
	}
}

func (c *call) sha256(out, a *vector) {
	if !c.budget.take(2 * sha256.Size * len(a.texts)) {
		clear(out.texts)
		return
	}
	for row, text := range a.texts {
		start := len(out.buffer)
		out.buffer = appendSHA256(out.buffer, values.View(text))
		out.endText(row, start)
	}
}
