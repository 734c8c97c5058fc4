package transforms

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms/internal/parts"
	"github.com/recordmill/recordmill/transforms/internal/publish"
)

// A shardsTask writes shards that follow one another in a split.
type shardsTask struct {
	Split  string
	Shards []shards.Shard
	Slice  parts.Slice
}

// shardTasks gives each task shards that follow one another, enough of them to be worth finding their start.
func (s *session) shardTasks(st *state, base *shards.Manifest) (tasks []task) {
	const maxShardsInTask = 100
	output, total := s.Spec.Output, int64(0)
	for split, runs := range st.Runs {
		name := s.engine.Splits[split]
		records, bytes := parts.Size(runs...)
		if records == 0 {
			if base.Split(name) == nil {
				st.Outcome.Warnings = append(st.Outcome.Warnings, fmt.Sprintf("the split %s has no records, and so no files", name))
			}
			continue
		}
		if records < int64(output.NumShards) {
			st.Outcome.Warnings = append(st.Outcome.Warnings, fmt.Sprintf("the split %s has only %s, and so as many shards", name, display.Count(records, "record")))
		}
		least := s.Tuning.TaskSize
		if output.Shuffle {
			bytes, least = bytes-parts.KeySize*records, max(least, parts.WorthMerging(runs))
		}
		all := publish.LayOut(base, name, records, bytes, output)
		each := max(bytes/int64(len(all)), 1)
		perTask := int((least + each - 1) / each)
		if !output.Shuffle {
			perTask = min(perTask, maxShardsInTask)
		}
		var counts []int64
		first := len(tasks)
		for group := range slices.Chunk(all, perTask) {
			counts = append(counts, 0)
			for i := range group {
				group[i].Bytes = each // a hint until it is written
				counts[len(counts)-1] += group[i].Records
			}
			tasks = append(tasks, task{Shards: &shardsTask{Split: name, Shards: group}})
		}
		for i, slice := range parts.Cut(runs, output.Shuffle, counts) {
			tasks[first+i].Shards.Slice = slice
		}
		st.Shards, total = st.Shards+len(all), total+bytes
	}
	st.Runs = nil
	s.totalBytes.Store(total)
	s.writing.Store(true)
	return tasks
}

func (s *session) writeShards(ctx context.Context, t *shardsTask) (staged []publish.Staged, err error) {
	if part, crc, ok := t.Slice.Whole(t.Shards[0].Records); ok && len(t.Shards) == 1 && s.storesPartsAsTheyAre() {
		shard := t.Shards[0]
		_, shard.Bytes = parts.Size(parts.Run{part})
		shard.CRC32C = crc
		s.written.Add(shard.Bytes)
		return []publish.Staged{{Shard: shard, Split: t.Split, Path: part.Path}}, storage.Sync(ctx, part.Path)
	}
	err = t.Slice.Read(ctx, func(records *parts.Reader) error {
		for _, shard := range t.Shards {
			files, err := s.output.StageShard(ctx, t.Split, shard, s.Spec.Output, s.engine.Threads(), func(w io.Writer, onRecord func(int64)) error {
				return records.Copy(progressWriter{w, s}, shard.Records, onRecord)
			})
			if staged = append(staged, files...); err != nil {
				return err
			}
		}
		return nil
	})
	return staged, err
}
