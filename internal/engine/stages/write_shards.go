package stages

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A shardWriter copies records from parts into the shards' files, still out of a reader's sight.
type shardWriter struct {
	*Build
	threads int
	isKeyed bool
}

// WriteShards returns that stage, for runs that are to be merged by key, or else read in turn.
func (b *Build) WriteShards(isKeyed bool) List {
	s := shardWriter{b, runtime.GOMAXPROCS(0), isKeyed}
	if b.Pool != nil {
		s.threads = b.Pool.Threads()
	}
	return One("WriteShards", s)
}

// WriteProgress counts the bytes of shards. Total is 0 until they are laid out.
type WriteProgress struct{ Written, Total atomic.Int64 }

func (p *WriteProgress) Write(data []byte) (int, error) {
	p.Written.Add(int64(len(data)))
	return len(data), nil
}

// A shardsTask writes shards that follow one another in a split.
type shardsTask struct {
	Split  string
	Shards []shards.Shard
	Slice  parts.Slice
}

type stagedFiles []publish.Staged

func (files stagedFiles) counts() (c Counts) {
	for _, file := range files {
		c.Written += file.Records
	}
	return c
}

func (s shardWriter) Divide(ctx context.Context, state *State) (tasks []shardsTask, err error) {
	p, err := s.Plan(ctx)
	warnings := &state.Summary.Warnings
	for split, runs := range state.Runs {
		name := state.Splits[split]
		records, _ := parts.Size(runs...)
		switch {
		case name == convert.Unassigned:
		case records == 0 && p.Base.Split(name) == nil:
			*warnings = append(*warnings, fmt.Sprintf("the split %s has no records, and so no files", name))
		case records > 0 && records < int64(s.Spec.Output.NumShards):
			*warnings = append(*warnings, fmt.Sprintf("the split %s has only %s, and so as many shards", name, display.Count(records, "record")))
		}
		if records == 0 {
			continue
		}
		tasks = append(tasks, s.divideSplit(&p.Base, name, runs)...)
		if last := tasks[len(tasks)-1].Shards; p.Base.Appendable && publish.IsBeyondTFDS(last[len(last)-1].Name) {
			return nil, &shards.Refusal{Message: "the split " + name + " would have 100,000 shards or more, which TFDS cannot load " +
				"from a dataset that grows; give it as --input to a new dataset, which will have fewer"}
		}
	}
	state.Runs = nil
	return tasks, err
}

// divideSplit gives each task enough shards to be worth finding their start.
func (s shardWriter) divideSplit(base *shards.Manifest, split string, runs []parts.Run) (tasks []shardsTask) {
	records, bytes := parts.Size(runs...)
	leastBytes, mostShards := s.TaskSize, int64(100)
	if s.isKeyed {
		bytes -= parts.KeySize * records
		leastBytes, mostShards = max(leastBytes, parts.WorthMerging(runs)), records
	}
	s.Progress.Total.Add(bytes)
	all := publish.LayOut(base, split, records, bytes, s.Spec.Output)
	each := max(bytes/int64(len(all)), 1)
	var counts []int64
	for group := range slices.Chunk(all, int(min((leastBytes+each-1)/each, mostShards))) {
		count := int64(0)
		for i := range group {
			group[i].Bytes = each // a hint until it is written
			count += group[i].Records
		}
		tasks, counts = append(tasks, shardsTask{Split: split, Shards: group}), append(counts, count)
	}
	for i, slice := range parts.Cut(runs, s.isKeyed, counts) {
		tasks[i].Slice = slice
	}
	return tasks
}

func (s shardWriter) Run(ctx context.Context, _ *convert.Worker, _ int, t shardsTask) (staged stagedFiles, err error) {
	part, sum, isWhole := t.Slice.Whole(t.Shards[0].Records)
	if isWhole && len(t.Shards) == 1 && s.TakesParts && (part.Contained != nil || container.IsPlain(s.Spec.Output.Container, s.Spec.Output.Compression)) {
		shard := t.Shards[0]
		shard.Bytes, shard.CRC32C = sum.Bytes, sum.CRC32C
		_, framed := parts.Size(parts.Run{part})
		s.Progress.Written.Add(framed)
		return []publish.Staged{{Shard: shard, Split: t.Split, Path: part.Path}}, storage.Sync(ctx, part.Path)
	}
	err = t.Slice.Read(ctx, func(records *parts.Reader) error {
		for _, shard := range t.Shards {
			files, err := s.Output.StageShard(ctx, t.Split, shard, s.Spec.Output, s.threads, func(w io.Writer, onRecord func(int64)) error {
				return records.Copy(io.MultiWriter(w, s.Progress), shard.Records, onRecord)
			})
			if err != nil {
				return err
			}
			staged = append(staged, files...)
		}
		return nil
	})
	return staged, err
}

// Collect makes sure that the shards together hold every record.
func (s shardWriter) Collect(_ context.Context, state *State, results []stagedFiles) error {
	state.Shards = slices.Concat(results...)
	records := stagedFiles(state.Shards).counts().Written
	if size := cmp.Or(s.Spec.Output.ShardSize, schema.DefaultShardSize); s.Spec.Output.NumShards == 0 {
		isFarAbove := func(f publish.Staged) bool {
			return f.Records > 1 && f.Bytes > 2*size && size >= container.Named(s.Spec.Output.Container).LeastSize
		}
		if i := slices.IndexFunc(state.Shards, isFarAbove); i >= 0 {
			state.Summary.Warnings = append(state.Summary.Warnings, fmt.Sprintf(
				"%s has %s, far above shard_size, since shards hold equally many records and large ones came together; shuffle: true spreads them",
				state.Shards[i].Name, display.Bytes(state.Shards[i].Bytes)))
		}
	}
	if records != state.Summary.Records {
		return ErrIncomplete
	}
	return nil
}
