package publish

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

// LayOut names and sizes the new shards of a split of m, for records that take
// so many bytes uncompressed. They differ by at most one record, and none is empty.
func LayOut(m *shards.Manifest, split string, records, bytes int64, output specs.Output) []shards.Shard {
	size := cmp.Or(output.ShardSize, specs.DefaultShardSize)
	count := min(cmp.Or(int64(output.NumShards), (bytes+size-1)/size), records)
	first, total := 0, int(count)
	if m.Appendable {
		total = 0
		if old := m.Split(split); old != nil {
			first = len(old.Shards)
		}
	}
	planned := make([]shards.Shard, count)
	for i := range planned {
		planned[i].Name, planned[i].Records = shardName(m.Name, split, first+i, total), records/count
		if int64(i) < records%count {
			planned[i].Records++
		}
	}
	return planned
}

// shardName follows TFDS. A dataset that grows has no total in its names, which is 0.
func shardName(dataset, split string, index, total int) string {
	if total == 0 {
		return fmt.Sprintf("%s-%s.tfrecord-%05d", dataset, split, index)
	}
	width := max(5, len(strconv.Itoa(total)))
	return fmt.Sprintf("%s-%s.tfrecord-%0*d-of-%0*d", dataset, split, width, index, width, total)
}
