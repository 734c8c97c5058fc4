// Package plan cuts a build's input into ranges, and finds what an earlier build has done of each.
package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/build/convert"
	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/build/publish"
	"github.com/recordmill/recordmill/internal/build/rejects"
	"github.com/recordmill/recordmill/internal/build/settings"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

// A Plan is what a build has decided to do.
type Plan struct {
	publish.Target
	Ranges []Range
	// Learned is the path of what has been learned already, if the build is not to learn.
	Learned string `json:",omitempty"`
	// Baseline is the path of the statistics that drift is measured against, if there are any.
	Baseline string `json:",omitempty"`
}

// A Source gives the plan to a step that needs it, from memory or from storage.
type Source func(context.Context) (Plan, error)

// A Range is one task of converting.
type Range struct {
	Pieces sources.Range
	// Key names the range's work: an equal key means equal parts.
	Key string
	// Receipts are the paths of earlier attempts' receipts.
	Receipts []string `json:",omitempty"`
}

// A Planner cuts files for a pool to convert.
type Planner struct {
	Pool      *convert.Pool
	RangeSize int64
	// AlignFrom is the size above which a split is cut where its shards end.
	AlignFrom int64
}

// Cut returns the ranges of some files, in order.
func (p Planner) Cut(ctx context.Context, files []sources.File) (all []sources.Range, err error) {
	for len(files) > 0 {
		end := slices.IndexFunc(files, func(f sources.File) bool { return f.Split != files[0].Split })
		if end < 0 {
			end = len(files)
		}
		ranges, err := p.cutSplit(ctx, files[:end])
		if err != nil {
			return nil, err
		}
		all, files = append(all, ranges...), files[end:]
	}
	return all, nil
}

func (p Planner) cutSplit(ctx context.Context, files []sources.File) ([]sources.Range, error) {
	var whole sources.Range
	for _, file := range files {
		whole = append(whole, sources.Whole(file))
	}
	if p.Pool.HasLimit() {
		return []sources.Range{whole}, nil // the first records of a split can be told only by reading it in order
	}
	variant, err := p.Pool.VariantFor(ctx, files[0])
	if err != nil {
		return nil, sources.Explain(files[0], err)
	}
	if aligned, err := p.alignedRanges(ctx, files, whole, variant.Settings); err != nil || aligned != nil {
		for _, pieces := range aligned {
			pieces[0].IsAligned = true
		}
		return aligned, err
	}
	return sources.Plan(ctx, files, p.RangeSize, variant.Settings)
}

// WithReceipts gives each range its key, and the receipts in dir that have it. Rules is a hash of all else that decides a range's parts.
func WithReceipts(ctx context.Context, ranges []sources.Range, rules, dir string) (planned []Range, err error) {
	kept, err := storage.List(ctx, dir)
	receipts := map[string][]string{}
	for _, receipt := range kept {
		key, _, _ := strings.Cut(storage.Base(receipt.Path), ".")
		receipts[key] = append(receipts[key], receipt.Path)
	}
	for _, pieces := range ranges {
		r := Range{Pieces: pieces, Key: settings.Hash(rules, pieces)[:32]}
		if !slices.ContainsFunc(pieces, func(piece sources.Piece) bool { return piece.IsPipe }) {
			r.Receipts = receipts[r.Key]
		}
		planned = append(planned, r)
	}
	return planned, err
}

// A range is aligned only with a shard that is worth a task, and quick to redo after a stop.
const largestAligned = 512 << 20

// alignedRanges cuts a split's large files where its shards are likely to end. A range
// that does make a whole shard is not copied again, which saves a third of a build.
// A wrong guess costs only that saving. It returns nil where it has no guess.
func (p Planner) alignedRanges(ctx context.Context, files []sources.File, whole sources.Range, reading *sources.Settings) ([]sources.Range, error) {
	size, out := whole.Bytes(), p.Pool.Spec.Output
	// Small files are dear to count, and a sample of named or converted files is dear to measure.
	isCheap := size/int64(len(files)) >= p.AlignFrom/4 && !p.Pool.NamesFiles()
	head := sources.Range{{File: files[0], End: min(files[0].Size, 2<<20)}}
	if sources.IsOneRecord(files[0], reading) && !slices.ContainsFunc(files, func(f sources.File) bool { return !sources.IsOneRecord(f, reading) }) {
		isCheap, head = !slices.ContainsFunc(p.Pool.Kept, func(l specs.Leaf) bool { return l.Feature.Media != specs.Media{} }), whole[:min(len(whole), 16)]
	}
	if size <= p.AlignFrom || !isCheap || p.Pool.Spec.Input.Partition != nil || p.Pool.Form != convert.Examples {
		return nil, nil
	}
	index, err := sources.NewRecordIndex(ctx, files, reading)
	if index == nil {
		return nil, err
	}
	headBytes, headRecords, err := p.measure(ctx, head, convert.Config{Threads: 1, Limit: 256})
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
	bytes, shardSize := estimate(index.Guess), cmp.Or(out.ShardSize, specs.DefaultShardSize)
	if out.NumShards > 0 {
		shardSize = bytes / int64(out.NumShards)
	}
	switch {
	case bytes == 0, min(bytes, shardSize) > largestAligned, shardSize < p.AlignFrom/4:
		return nil, nil
	case out.NumShards == 1, out.NumShards == 0 && bytes < shardSize*7/8:
		return []sources.Range{whole}, nil
	case p.Pool.Spec.Keep != nil:
		return nil, nil // nothing tells how many records will be kept
	}
	records, err := index.Count(p.Pool.Threads())
	if err != nil || estimate(records) == 0 {
		return nil, err
	}
	if out.NumShards == 0 {
		// The first records are off by a percent or more, which is a whole shard in a hundred.
		expansion, err := p.sampleExpansion(ctx, index, records)
		if err != nil {
			return nil, err
		}
		recordSize = cmp.Or(expansion*float64(size)/float64(records), recordSize)
	}
	bytes = estimate(records)
	if bytes == 0 {
		return nil, nil
	}
	var counts []int64
	for _, shard := range publish.LayOut(new(shards.Manifest), "", records, bytes, out) {
		counts = append(counts, shard.Records)
	}
	if index.Coarsest > counts[0] {
		return nil, nil
	}
	return index.Cut(counts)
}

// sampleExpansion returns the bytes of output for one of input, which varies less than a record's size, or 0.
func (p Planner) sampleExpansion(ctx context.Context, index *sources.RecordIndex, records int64) (float64, error) {
	sample, err := index.Sample(records)
	if err != nil {
		return 0, err
	}
	bytes, _, err := p.measure(ctx, sample, convert.Config{Threads: p.Pool.Threads()})
	return float64(bytes) / float64(max(sample.Bytes(), 1)), err
}

// measure converts a sample and returns its size and records, or zeros if there is a bad one.
func (p Planner) measure(ctx context.Context, sample sources.Range, config convert.Config) (bytes, records int64, err error) {
	config.MaxRecordSize = 1 << 20
	worker, err := convert.NewPool(p.Pool.Program, config).Acquire(ctx)
	if err != nil {
		return 0, 0, err
	}
	var size sizeOutput
	tally, err := worker.Convert(ctx, sample, &size)
	if errors.As(err, new(*sources.DataError)) || tally.Rejected > 0 {
		return 0, 0, nil // the build itself meets and words any fault in the input
	} else if err != nil {
		return 0, 0, err
	}
	return int64(size), tally.Total(), nil
}

// sizeOutput is the convert.Output that only adds up bytes.
type sizeOutput int64

func (s *sizeOutput) Wanted() bool                  { return true }
func (s *sizeOutput) Rejects(*rejects.List) error   { return nil }
func (s *sizeOutput) Dropped(*rejects.List) error   { return nil }
func (s *sizeOutput) DedupKeys(parts.Records) error { return nil }

func (s *sizeOutput) Records(_ int, records parts.Records) error {
	*s += sizeOutput(len(records.Data))
	return nil
}
