package plan

import (
	"context"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

// fewThreads can all be kept busy by one range, whose reading and writing take turns.
const fewThreads = 4

// countedRange returns a whole split as one range, if its metadata says how many records it has and one task is enough.
// The sink can then end its parts where the shards will end. It returns nil otherwise.
func (p Planner) countedRange(ctx context.Context, s share) (sources.Range, error) {
	files, size := s.files, s.bytes
	isWorthIt := size > p.AlignFrom/32 && size/int64(len(files)) > p.AlignFrom/256
	isOneTask := size <= p.AlignFrom || size <= largestAligned && p.Pool.Threads <= fewThreads
	if !isWorthIt || !isOneTask || !p.canAlign() {
		return nil, nil
	}
	records := recordsOfShards(ctx, files)
	if records == 0 && size <= p.AlignFrom {
		index, err := sources.NewRecordIndex(ctx, files, s.reading)
		if index == nil || index.LargestRowGroup == 0 {
			return nil, err
		}
		records = index.Guess
	}
	// A count that is out of all proportion is damage, and laying out its shards could take any memory.
	if records == 0 || records > 1000*size {
		return nil, nil
	}
	whole := wholeOf(files)
	whole[0].IsAligned, whole[0].Records = true, records
	return whole, nil
}

// recordsOfShards returns 0 unless the files are all shards of one dataset.
func recordsOfShards(ctx context.Context, files []sources.File) (records int64) {
	dir := storage.Dir(files[0].Path)
	if !files[0].IsInDataset || storage.IsBucket(dir) {
		return 0
	}
	m, err := shards.ReadManifest(ctx, dir)
	if err != nil {
		return 0 // TFDS wrote it
	}
	counts := map[string]int64{}
	for _, split := range m.Splits {
		for _, shard := range split.Shards {
			counts[storage.Join(dir, shard.Name)] = shard.Records
		}
	}
	for _, file := range files {
		if counts[file.Path] == 0 {
			return 0
		}
		records += counts[file.Path]
	}
	return records
}
