package expr

import (
	"crypto/sha256"

	"cel.dev/cel-go/common/types"

	"github.com/recordmill/recordmill/internal/values"
)

func (c *call) hashes() loop {
	const s, b, i = types.StringKind, types.BytesKind, types.IntKind
	switch {
	case c.name == "sha256" && (c.takes(s) || c.takes(b)):
		return c.unary(c.sha256)
	case c.name != "hash_bucket":
	case c.takes(s, i), c.takes(b, i):
		return c.binary(hashBuckets)
	case c.takes(i, i):
		digits := (&call{name: "string", args: c.args[:1], kinds: c.kinds[:1], out: &vector{kind: s}}).numbers()
		return (&call{args: []loop{digits, c.args[1]}, out: c.out}).binary(hashBuckets)
	}
	return nil
}

func hashBuckets(out, keys, buckets *vector) {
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
