package transforms

import (
	"cmp"
	"context"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms/internal/convert"
	"github.com/recordmill/recordmill/transforms/internal/parts"
	"github.com/recordmill/recordmill/transforms/internal/publish"
)

// A range is aligned only with a shard that is worth a task, and quick to redo after a stop.
const largestAligned = 512 << 20

// storesPartsAsTheyAre reports whether a part can become a shard by being renamed.
func (j *job) storesPartsAsTheyAre() bool {
	out := &j.Spec.Output
	return j.isLocal() && !storage.IsBucket(out.Dir) && !out.Shuffle && !out.Index && out.Compression == uncompressed
}

// alignedRanges cuts a split's large files where its shards are likely to end. A range
// that does make a whole shard is not copied again, which saves a third of a build.
// A wrong guess costs only that saving. It returns nil where it has no guess.
func (j *job) alignedRanges(ctx context.Context, files []sources.File, engine *convert.Engine) ([]sources.Range, error) {
	var whole sources.Range
	for _, file := range files {
		whole = append(whole, sources.Whole(file))
	}
	size, out := inputBytes(whole), j.Spec.Output
	if size <= j.Tuning.AlignFrom || size/int64(len(files)) < j.Tuning.AlignFrom/4 ||
		!j.storesPartsAsTheyAre() || j.Spec.Input.Partition != nil || convert.NamesFiles(j.Spec) {
		return nil, nil
	}
	census, err := sources.NewCensus(ctx, files, &engine.Settings)
	if census == nil {
		return nil, err
	}
	head := sources.Range{{File: files[0], End: min(files[0].Size, 2<<20)}}
	headBytes, headRecords, err := j.measure(ctx, head, convert.Config{Threads: 1, Limit: 256})
	if headRecords == 0 {
		return nil, err
	}
	recordSize := float64(headBytes) / float64(headRecords)
	// A count that makes the output vast is damage or a bad guess, and planning its shards could take any memory.
	estimate := func(records int64) int64 {
		if bytes := recordSize * float64(records); bytes < 1000*float64(size) {
			return int64(bytes)
		}
		return 0
	}
	bytes, shardSize := estimate(census.Guess), cmp.Or(out.ShardSize, specs.DefaultShardSize)
	if out.NumShards > 0 {
		shardSize = bytes / int64(out.NumShards)
	}
	switch {
	case bytes == 0, min(bytes, shardSize) > largestAligned, shardSize < j.Tuning.AlignFrom/4:
		return nil, nil
	case out.NumShards == 1, out.NumShards == 0 && bytes < shardSize*7/8:
		return []sources.Range{whole}, nil
	}
	records, err := census.Count(engine.Threads())
	if err != nil || estimate(records) == 0 {
		return nil, err
	}
	if out.NumShards == 0 {
		// The first records are off by a percent or more, which is a whole shard in a hundred.
		expansion, err := j.sampleExpansion(ctx, census, records, engine.Threads())
		if err != nil {
			return nil, err
		}
		recordSize = cmp.Or(expansion*float64(size)/float64(records), recordSize)
	}
	if bytes = estimate(records); bytes == 0 {
		return nil, nil
	}
	var counts []int64
	for _, shard := range publish.LayOut(new(shards.Manifest), "", records, bytes, out) {
		counts = append(counts, shard.Records)
	}
	if census.Coarsest > counts[0] {
		return nil, nil
	}
	return census.Cut(counts)
}

// sampleExpansion returns the bytes of output for one of input, which varies less than a record's size, or 0.
func (j *job) sampleExpansion(ctx context.Context, census *sources.Census, records int64, threads int) (float64, error) {
	sample, err := census.Sample(records)
	if err != nil {
		return 0, err
	}
	bytes, _, err := j.measure(ctx, sample, convert.Config{Threads: threads})
	return float64(bytes) / float64(max(inputBytes(sample), 1)), err
}

// measure converts a sample and returns its size and records, or zeros if there is a bad one.
func (j *job) measure(ctx context.Context, sample sources.Range, config convert.Config) (bytes, records int64, err error) {
	config.MaxRecordSize = 1 << 20
	engine, err := convert.NewEngine(j.Spec, config)
	if err != nil {
		return 0, 0, err
	}
	worker, err := engine.Acquire(ctx)
	if err != nil {
		return 0, 0, err
	}
	var size sizeOutput
	// The build itself meets and words any fault.
	tally, err := worker.Convert(ctx, sample, &size)
	if err != nil || tally.Rejected > 0 {
		return 0, 0, nil
	}
	return int64(size), tally.Total(), nil
}

// sizeOutput is the convert.Output that only adds up bytes.
type sizeOutput int64

func (s *sizeOutput) Wanted() bool                { return true }
func (s *sizeOutput) Reject(convert.Reject) error { return nil }

func (s *sizeOutput) Records(_ int, records parts.Batch) error {
	*s += sizeOutput(len(records.Data))
	return nil
}
