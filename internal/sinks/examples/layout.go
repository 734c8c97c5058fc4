package examples

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/container"
)

// LayOut gives shards that differ by at most one record, and none that is empty.
func (e *examples) LayOut(records, bytes int64) []int64 {
	size := cmp.Or(e.output.ShardSize, schema.DefaultShardSize)
	bytes += container.Named(e.output.Container).Overhead(records, e.output.GroupSize)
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

// mostGrowing is how many shards a growing split cannot reach. TFDS would then want six digits in every name.
const mostGrowing = 100_000

// ShardName follows TFDS.
func (e *examples) ShardName(split string, index, total int) string {
	stem := e.Spec.Name + "-" + split + "." + container.Named(e.output.Container).Name
	if total == 0 {
		return fmt.Sprintf("%s-%05d", stem, index)
	}
	width := max(5, len(strconv.Itoa(total)))
	return fmt.Sprintf("%s-%0*d-of-%0*d", stem, width, index, width, total)
}
