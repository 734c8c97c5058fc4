package examples

import (
	"cmp"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/tfrecord"
)

// LayOut gives shards that differ by at most one record, and none that is empty.
func (e *examples) LayOut(records, bytes int64) []int64 {
	size := cmp.Or(e.output.ShardSize, schema.DefaultShardSize)
	bytes = e.sizeInShards(records, bytes)
	count := min(cmp.Or(int64(e.output.NumShards), (bytes+size-1)/size), records)
	counts := make([]int64, count)
	for i := range count {
		counts[i] = records / count
		if i < records%count {
			counts[i]++
		}
	}
	return counts
}

// sizeInShards estimates what framed records take in the container, before any compression.
func (e *examples) sizeInShards(records, framed int64) int64 {
	if e.container.HoldsExamples() {
		return framed + e.container.Overhead(records, e.output.GroupSize)
	}
	return max(framed-records*tfrecord.Overhead, records)
}

// mostGrowing is how many shards a growing split cannot reach. TFDS would then want six digits in every name.
const mostGrowing = 100_000

func (e *examples) ShardName(split string, index, total int) string {
	return e.container.ShardName(e.Spec.Name, split, index, total)
}
