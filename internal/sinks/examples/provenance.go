package examples

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/storage/provenance"
	"github.com/recordmill/recordmill/internal/values/crc32c"
)

// In a dataset that is traced, each record's input goes with it to its shard.
//
// Records that stay in order have a table of their own for that, whose entries are an input's ID and the length of a
// run of records, in 8 bytes each. A block there counts the records that it covers. In a shuffle the ID stands in the
// record's frame, in place of the upper half of the length and of its checksum.
const (
	provenancePrefix = "provenance of "
	runSize          = 16
	idOffset         = 4
)

// noteInputs adds the runs of those of a batch's records that are in one split.
func noteInputs(buffer *parts.Records, inputs []int64, members []int) {
	for start, end := 0, 0; start < len(members); start = end {
		input := inputs[members[start]]
		for end < len(members) && inputs[members[end]] == input {
			end++
		}
		buffer.Data = binary.LittleEndian.AppendUint64(buffer.Data, uint64(input))
		buffer.Data = binary.LittleEndian.AppendUint64(buffer.Data, uint64(end-start))
	}
	buffer.Count += int64(len(members))
}

// readInputs fills the lists of some shards, whose records a slice of that table covers.
func readInputs(ctx context.Context, slice parts.Slice, shards []operator.StagedShard, lists []provenance.List) error {
	skip, shard, taken := slice.Skip, 0, int64(0)
	return parts.ReadBlocks(ctx, slice.Runs[0], func(block []byte) (more bool, _ error) {
		for run := range slices.Chunk(block, runSize) {
			input, length := provenance.ID(binary.LittleEndian.Uint64(run)), int64(binary.LittleEndian.Uint64(run[8:]))
			skipped := min(skip, length)
			skip, length = skip-skipped, length-skipped
			for length > 0 && shard < len(shards) {
				own := min(length, shards[shard].Records-taken)
				lists[shard].Add(input, own)
				taken, length = taken+own, length-own
				if taken == shards[shard].Records {
					shard, taken = shard+1, 0
				}
			}
		}
		return shard < len(shards), nil
	})
}

func hideInput(header []byte, input int64) {
	binary.LittleEndian.PutUint64(header[idOffset:], uint64(input))
}

// takeInput undoes hideInput.
func takeInput(header []byte) provenance.ID {
	input := provenance.ID(binary.LittleEndian.Uint64(header[idOffset:]))
	binary.LittleEndian.PutUint32(header[idOffset:], 0)
	binary.LittleEndian.PutUint32(header[8:], crc32c.Masked(header[:8]))
	return input
}
