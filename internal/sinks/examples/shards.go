package examples

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A shardsTask writes shards that follow one another in a split. Until then their sizes are guesses.
type shardsTask struct {
	Shards []operator.StagedShard
	Slice  parts.Slice
}

func earlierShards(earlier *operator.Earlier, split string) (count int) {
	for i := 0; earlier != nil && i < len(earlier.Shards); i++ {
		if earlier.Shards[i].Split == split {
			count++
		}
	}
	return count
}

func (e *examples) divideSplits(r *operator.Round) (tasks []shardsTask, _ error) {
	for _, split := range slices.Sorted(maps.Keys(r.State.Records)) {
		runs, before := r.TakeTable(TablePrefix+split), earlierShards(r.Earlier, split)
		records, _ := parts.Size(runs...)
		switch {
		case records == 0 && before == 0:
			r.Warn(fmt.Sprintf("the split %s has no records, and so no files", split))
		case records > 0 && records < int64(e.output.NumShards):
			r.Warn(fmt.Sprintf("the split %s has only %s, and so as many shards", split, display.Count(records, "record")))
		}
		if records == 0 {
			continue
		}
		own, err := e.divideSplit(r.Env, split, runs, before)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, own...)
	}
	return tasks, nil
}

// divideSplit gives each task enough shards to be worth finding their start. The split has so many from before.
func (e *examples) divideSplit(env *operator.Env, split string, runs []parts.Run, before int) (tasks []shardsTask, _ error) {
	records, bytes := parts.Size(runs...)
	leastBytes, mostShards := env.TaskSize, int64(100)
	if e.isKeyed {
		bytes -= parts.KeySize * records
		leastBytes, mostShards = max(leastBytes, parts.WorthMerging(runs)), records
	}
	e.Progress.Total.Add(bytes)
	sizes := e.LayOut(records, bytes)
	total, each := len(sizes), max(bytes/int64(len(sizes)), 1)
	if env.Appendable {
		total = 0
	}
	if env.Appendable && before+len(sizes) >= mostGrowing {
		return nil, &operator.Refusal{Message: "the split " + split + " would have 100,000 shards or more, which TFDS cannot load " +
			"from a dataset that grows; give it as --input to a new dataset, which will have fewer"}
	}
	var counts []int64
	for group := range slices.Chunk(sizes, int(min((leastBytes+each-1)/each, mostShards))) {
		task, count := shardsTask{}, int64(0)
		for _, size := range group {
			shard := operator.StagedShard{Name: e.shardName(split, before, total), Split: split, Records: size}
			shard.Bytes = each
			task.Shards = append(task.Shards, shard)
			before++
			count += size
		}
		tasks, counts = append(tasks, task), append(counts, count)
	}
	for i, slice := range parts.Cut(runs, e.isKeyed, counts) {
		tasks[i].Slice = slice
	}
	return tasks, nil
}

func (e *examples) writeShards(t *operator.Task, task shardsTask) ([]operator.StagedShard, error) {
	for _, shard := range task.Shards {
		t.CountWritten(shard.Records)
	}
	part, sum, isWhole := task.Slice.Whole(task.Shards[0].Records)
	if isWhole && len(task.Shards) == 1 && e.CanAlign() && (part.Contained != nil || e.isPlain()) {
		task.Shards[0].File = parts.File{Path: part.Path, Sum: sum}
		_, framed := parts.Size(parts.Run{part})
		e.Progress.Written.Add(framed)
		return task.Shards, storage.Sync(t.Ctx, part.Path)
	}
	return task.Shards, task.Slice.Read(t.Ctx, func(records *parts.Reader) error {
		for i := range task.Shards {
			if err := e.writeWithIndex(t, &task.Shards[i], records); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e *examples) writeWithIndex(t *operator.Task, shard *operator.StagedShard, records *parts.Reader) error {
	if !e.output.Index {
		return e.writeShard(t, shard, records, nil)
	}
	return t.Publish(shard.Name+filenames.IndexSuffix, func(w io.Writer) error {
		var line []byte
		var offset int64
		return e.writeShard(t, shard, records, func(size int64) {
			line = append(strconv.AppendInt(line[:0], offset, 10), ' ')
			line = append(strconv.AppendInt(line, size, 10), '\n')
			_, _ = w.Write(line) // the buffer keeps its error
			offset += size
		})
	})
}

// writeShard tells onRecord, if that is not nil, the framed size of each.
func (e *examples) writeShard(t *operator.Task, shard *operator.StagedShard, records *parts.Reader, onRecord func(int64)) (err error) {
	shard.File, err = t.Folder.Write(shard.Bytes, func(file io.Writer) error {
		w, err := e.contain(file, e.Threads)
		if err != nil {
			return err
		}
		if err := records.Copy(io.MultiWriter(w, e.Progress), shard.Records, onRecord); err != nil {
			return err
		}
		return w.Close()
	})
	return err
}

func (e *examples) collectShards(r *operator.Round, results [][]operator.StagedShard) error {
	r.State.Shards = slices.Concat(results...)
	size := cmp.Or(e.output.ShardSize, schema.DefaultShardSize)
	if e.output.NumShards > 0 || size < container.Named(e.output.Container).LeastSize {
		return nil
	}
	for _, shard := range r.State.Shards {
		if shard.Records > 1 && shard.Bytes > 2*size {
			r.Warn(fmt.Sprintf("%s has %s, far above shard_size, since shards hold equally many records and large ones came together; shuffle: true spreads them",
				shard.Name, display.Bytes(shard.Bytes)))
			break
		}
	}
	return nil
}
