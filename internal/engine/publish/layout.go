package publish

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/shards"
)

// LayOut names and sizes the new shards of a split of m, for records that take
// so many bytes in their frames. They differ by at most one record, and none is empty.
func LayOut(m *shards.Manifest, split string, records, bytes int64, output schema.Output) []shards.Shard {
	size, kind := cmp.Or(output.ShardSize, schema.DefaultShardSize), container.Named(output.Container)
	count := min(cmp.Or(int64(output.NumShards), (bytes+kind.Overhead(records, output.GroupSize)+size-1)/size), records)
	first, total := 0, int(count)
	if m.Appendable {
		total = 0
		if old := m.Split(split); old != nil {
			first = len(old.Shards)
		}
	}
	planned := make([]shards.Shard, count)
	for i := range planned {
		planned[i].Name, planned[i].Records = shardName(m.Name+"-"+split+"."+kind.Name, first+i, total), records/count
		if int64(i) < records%count {
			planned[i].Records++
		}
	}
	return planned
}

// IsBeyondTFDS reports whether a growing split's last shard makes 100,000 or more. TFDS would then want six digits in every name.
func IsBeyondTFDS(lastShard string) bool {
	index, _ := strconv.Atoi(lastShard[strings.LastIndexByte(lastShard, '-')+1:])
	return index+1 >= 100_000
}

// shardName follows TFDS. A dataset that grows has no total in its names, which is 0.
func shardName(stem string, index, total int) string {
	if total == 0 {
		return fmt.Sprintf("%s-%05d", stem, index)
	}
	width := max(5, len(strconv.Itoa(total)))
	return fmt.Sprintf("%s-%0*d-of-%0*d", stem, width, index, width, total)
}
