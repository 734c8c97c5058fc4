package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/engine/read"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A range is aligned only with a shard that is worth a task, and quick to redo after a stop.
const largestAligned = 512 << 20

// alignedRanges cuts a split's large files where its shards are likely to end. A range
// that does make a whole shard is not copied again, which saves a third of a build.
// A wrong guess costs only that saving. It returns nil where it has no guess.
func (p Planner) alignedRanges(ctx context.Context, shares []share) ([]sources.Range, error) {
	size, out := int64(0), p.Program.Env.Spec.Output
	for _, s := range shares {
		size += s.bytes
	}
	if size <= p.AlignFrom || !p.canAlign() {
		return nil, nil
	}

	likely, err := p.guess(ctx, shares)
	if likely == nil {
		return nil, err
	}
	index, recordSize := likely.index, likely.bytes/float64(max(likely.index.Guess, 1))
	// A count that makes the output vast is damage or a bad guess, and planning its shards could take any memory.
	estimate := func(records int64) int64 {
		if bytes := recordSize * float64(records); bytes < 1000*float64(size) {
			return int64(bytes)
		}
		return 0
	}
	bytes, shardSize := estimate(max(index.Guess, 1)), cmp.Or(out.ShardSize, schema.DefaultShardSize)
	if out.NumShards > 0 {
		shardSize = bytes / int64(out.NumShards)
	}
	switch {
	case bytes == 0, min(bytes, shardSize) > largestAligned, shardSize < p.AlignFrom/4:
		return nil, nil
	case out.NumShards == 1, out.NumShards == 0 && bytes < shardSize*7/8:
		var whole sources.Range
		for _, s := range shares {
			whole = append(whole, wholeOf(s.files)...)
		}
		return []sources.Range{whole}, nil
	case !likely.isCountable, slices.ContainsFunc(p.Program.Steps, func(s *operators.Step) bool { return s.IsListed && s.Kind.Filters }):
		return nil, nil // nothing tells how many records will be kept
	}
	records, err := index.Count(p.Pool.Threads)
	if err != nil || estimate(records) == 0 {
		return nil, err
	}
	if out.NumShards == 0 && !likely.isBySize {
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
	counts := p.Sink.LayOut(records, bytes)
	if index.LargestRowGroup > counts[0] {
		return nil, nil
	}
	return index.Cut(counts)
}

// A guess is what some sources are likely to give.
type guess struct {
	bytes float64
	// index has all their files if they are countable.
	index       *sources.RecordIndex
	isCountable bool
	// isBySize says that each file is one record and is stored, so that bytes follows from their sizes.
	isBySize bool
}

// guess returns nil if there is none to be had cheaply.
func (p Planner) guess(ctx context.Context, shares []share) (*guess, error) {
	g := &guess{index: new(sources.RecordIndex), isCountable: true, isBySize: true}
	for _, s := range shares {
		// Beside others, a small source need not be known well. Its output is taken to be as large as it is.
		isSmall := len(shares) > 1 && s.bytes <= p.AlignFrom
		head, isCheap := p.headOf(s, isSmall)
		if !isCheap {
			return nil, nil
		}
		index, err := sources.NewRecordIndex(ctx, s.files, s.reading)
		if err != nil || index == nil && !isSmall {
			return nil, err
		}
		if index == nil {
			g.bytes += float64(s.bytes)
			g.isCountable = false
			continue
		}
		bytes, records, err := p.measure(ctx, head, read.Config{Threads: 1, Limit: 256})
		if records == 0 {
			return nil, err
		}
		if areStored := bytes > head.Bytes(); s.isOfWholeFiles && areStored {
			g.bytes += float64(s.bytes) + float64(bytes-head.Bytes())/float64(records)*float64(index.Guess)
		} else {
			g.bytes += float64(bytes) / float64(records) * float64(index.Guess)
			g.isBySize = false
		}
		g.index.Join(index)
	}
	return g, nil
}

// headOf returns the start of a source, to measure its records by.
// Many small files are dear to count, and a sample of named or converted files is dear to measure.
func (p Planner) headOf(s share, isSmall bool) (head sources.Range, isCheap bool) {
	first := s.files[0]
	if s.isOfWholeFiles {
		hasMedia := func(l schema.Leaf) bool { return l.Feature.Media != schema.Media{Check: l.Feature.Media.Check} }
		return wholeOf(s.files[:min(len(s.files), 16)]), !slices.ContainsFunc(p.Program.Env.Spec.Leaves(), hasMedia)
	}
	isFew := s.bytes/int64(len(s.files)) >= p.AlignFrom/4 || isSmall && len(s.files) <= 16
	isPlain := !slices.ContainsFunc(s.files, func(f sources.File) bool { return f.Partition != nil || f.IsPipe })
	return sources.Range{{File: first, End: min(first.Size, 2<<20)}}, isFew && isPlain && !p.Program.RulesOf(first.Source).NamesFiles()
}

// canAlign reports whether each record that is read goes to the sink in its own split, unless it is lost.
func (p Planner) canAlign() bool {
	// On a cluster, the launcher need not be able to run a user's function, and one worker should not run it on a whole shard.
	if p.Program.Env.AllowsPython && !p.IsLocal {
		return false
	}
	return p.Sink.CanAlign() && p.Pass.IsLast() && !slices.ContainsFunc(p.Pass.Links, func(l operator.Link) bool {
		return l.Divides || l.FansOut || l.Then != nil
	})
}

// sampleExpansion returns the bytes of output for one of input, which varies less than a record's size, or 0.
func (p Planner) sampleExpansion(ctx context.Context, index *sources.RecordIndex, records int64) (float64, error) {
	sample, err := index.Sample(records)
	if err != nil {
		return 0, err
	}
	bytes, _, err := p.measure(ctx, sample, read.Config{Threads: p.Pool.Threads})
	return float64(bytes) / float64(max(sample.Bytes(), 1)), err
}

// measure reads a sample, and returns the bytes that the sink would store and the records read, or zeros if there is a bad one.
func (p Planner) measure(ctx context.Context, sample sources.Range, config read.Config) (bytes, records int64, err error) {
	config.MaxRecordSize = 1 << 20

	worker, err := read.NewPool(p.Program, config).Acquire(ctx)
	if err != nil {
		return 0, 0, err
	}
	task := &operator.Task{Ctx: ctx, Env: p.Program.Env, Notes: p.Notes, Columns: p.Program.Columns, Folder: parts.NewFolder(ctx, "")}
	run := p.Pass.NewRun(task, p.Sink, sink.Guess{})
	defer run.Abort()
	hasBad := false
	run.Weigh = func(d *passes.Delivery) {
		bytes += int64(d.Size - d.Lists.Size())
		hasBad = hasBad || d.Bad.Len() > 0
	}
	tally, err := worker.Read(run, sample, func() bool { return true })
	if errors.As(err, new(*sources.DataError)) || hasBad {
		return 0, 0, nil // the build itself meets and words any fault in the input
	} else if err != nil {
		return 0, 0, err
	}
	return bytes, tally.Read, nil
}
