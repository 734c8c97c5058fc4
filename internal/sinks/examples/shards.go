package examples

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/storage/provenance"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/tfrecord"
)

// A shardsTask writes shards that follow one another in a split. Until then their sizes are guesses.
type shardsTask struct {
	Shards []operator.StagedShard
	Slice  parts.Slice
	// Inputs is that of the same records in the table of provenance.
	Inputs parts.Slice `json:",omitzero"`
	// Vocabulary is as in a shardfile.Content.
	Vocabulary int `json:",omitempty"`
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
		own, err := e.divideSplit(r, split, runs, before)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, own...)
	}
	return tasks, nil
}

// divideSplit gives each task enough shards to be worth finding their start. The split has so many from before.
func (e *examples) divideSplit(r *operator.Round, split string, runs []parts.Run, before int) (tasks []shardsTask, _ error) {
	env := r.Env
	records, bytes := parts.Size(runs...)
	leastBytes, mostShards := env.TaskSize, int64(100)
	if e.isKeyed {
		bytes -= parts.KeySize * records
		leastBytes, mostShards = max(leastBytes, parts.WorthMerging(runs)), records
	}
	e.Progress.Total.Add(bytes)
	sizes := e.layOutLots(r.State.Lots, split, records, bytes)
	total, each := len(sizes), max(bytes/int64(len(sizes)), 1)
	if env.Appendable {
		total = 0
	}
	if env.Appendable && before+len(sizes) >= mostGrowing {
		return nil, &operator.Refusal{Message: "the split " + split + " would have 100,000 shards or more, which TFDS cannot load " +
			"from a dataset that grows; recordmill compact joins its small shards"}
	}
	var counts []int64
	for group := range slices.Chunk(sizes, int(min((leastBytes+each-1)/each, mostShards))) {
		task, count := shardsTask{Vocabulary: operator.Vocabulary(r.State.Facts)}, int64(0)
		for _, size := range group {
			shard := operator.StagedShard{Name: e.ShardName(split, before, total), Split: split, Records: size}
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
	if e.IsTraced && !e.isKeyed {
		for i, slice := range parts.Cut(r.TakeTable(provenancePrefix+split), false, counts) {
			tasks[i].Inputs = slice
		}
	}
	return tasks, nil
}

// layOutLots gives each of a split's lots shards of its own, if there are lots.
func (e *examples) layOutLots(lots []operator.Lot, split string, records, bytes int64) (sizes []int64) {
	if lots == nil {
		return e.LayOut(records, bytes)
	}
	for _, lot := range lots {
		if lot.Split == split {
			share := float64(lot.Records) / float64(records)
			sizes = append(sizes, e.LayOut(lot.Records, int64(math.Ceil(share*float64(bytes))))...)
		}
	}
	return sizes
}

func (e *examples) writeShards(t *operator.Task, task shardsTask) (_ []operator.StagedShard, err error) {
	lists := make([]provenance.List, len(task.Shards))
	if err := e.fillShards(t, task, lists); err != nil || !e.IsTraced {
		return task.Shards, err
	}
	if !e.isKeyed {
		if err := readInputs(t.Ctx, task.Inputs, task.Shards, lists); err != nil {
			return nil, err
		}
	}
	for i := range lists {
		if task.Shards[i].Provenance, err = lists[i].Store(t.Folder); err != nil {
			return nil, err
		}
	}
	return task.Shards, nil
}

// fillShards gives each its file. In a shuffle it also fills their lists.
func (e *examples) fillShards(t *operator.Task, task shardsTask, lists []provenance.List) error {
	for _, shard := range task.Shards {
		t.CountWritten(shard.Records)
	}
	part, sum, isWhole := task.Slice.Whole(task.Shards[0].Records)
	// Megatron's dtype goes by the vocabulary, which for ids from another dataset is known only now.
	isWhole = isWhole && (part.Index == nil || task.Vocabulary == e.Vocabulary())
	if isWhole && len(task.Shards) == 1 && e.CanAlign() && (part.Contained != nil || e.isPlain()) {
		task.Shards[0].File = parts.File{Path: part.Path, Sum: sum}
		if part.Index != nil {
			task.Shards[0].Index = *part.Index
		}
		_, framed := parts.Size(parts.Run{part})
		e.Progress.Written.Add(framed)
		return storage.Sync(t.Ctx, part.Path)
	}
	content := shardfile.Content{Vocabulary: task.Vocabulary}
	if !e.container.HoldsExamples() {
		var err error
		if content.Spec, err = e.Stored(t.Ctx, t.Notes); err != nil {
			return err
		}
	}
	task.Slice.OpenIndexed = func(file io.Reader, size int64, index io.Reader) (container.Reader, error) {
		return shardfile.RowsOfMegatron(file, size, index, content.Spec)
	}
	return task.Slice.Read(t.Ctx, func(records *parts.Reader) error {
		for i := range task.Shards {
			if err := e.copyShard(t, &task.Shards[i], content, records, &lists[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e *examples) copyShard(t *operator.Task, shard *operator.StagedShard, content shardfile.Content, records *parts.Reader, list *provenance.List) error {
	newWriter := shardfile.NewWriter
	if e.IsGivenExamples {
		newWriter = shardfile.FromExamples
	}
	return e.writeShard(t.Folder, shard, content, newWriter, func(w io.Writer, onRecord func(size int)) error {
		hidesInputs := e.IsTraced && e.isKeyed
		var onHeader func([]byte)
		if hidesInputs || e.output.Index {
			onHeader = func(header []byte) {
				if hidesInputs {
					list.Add(takeInput(header), 1)
				}
				onRecord(int(binary.LittleEndian.Uint32(header)) + tfrecord.Overhead)
			}
		}
		return records.Copy(io.MultiWriter(w, e.Progress), shard.Records, onHeader)
	})
}

func (e *examples) WriteShard(folder *parts.Folder, shard *operator.StagedShard, content shardfile.Content, fill sink.Fill) error {
	return e.writeShard(folder, shard, content, shardfile.FromExamples, fill)
}

type writerMaker func(output *schema.Output, content shardfile.Content, file, index io.Writer, threads int) (io.WriteCloser, error)

func (e *examples) writeShard(folder *parts.Folder, shard *operator.StagedShard, content shardfile.Content, newWriter writerMaker, fill sink.Fill) (err error) {
	write := func(index io.Writer) (err error) {
		shard.File, err = folder.Write(shard.Bytes, func(file io.Writer) error {
			w, err := newWriter(e.output, content, file, index, e.Threads)
			if err != nil {
				return err
			}
			if err := fill(w, e.indexer(index)); err != nil {
				return err
			}
			return w.Close()
		})
		return err
	}
	if !e.output.Index && e.container.Name != container.Megatron {
		return write(nil)
	}
	shard.Index, err = folder.Write(0, write)
	return err
}

// indexer returns what writes a line for each frame, if the spec asks for an index.
func (e *examples) indexer(index io.Writer) func(size int) {
	if !e.output.Index {
		return func(int) {}
	}
	var line []byte
	var offset int64
	return func(size int) {
		line = append(strconv.AppendInt(line[:0], offset, 10), ' ')
		line = append(strconv.AppendInt(line, int64(size), 10), '\n')
		_, _ = index.Write(line) // the buffer keeps its error
		offset += int64(size)
	}
}

func (e *examples) collectShards(r *operator.Round, results [][]operator.StagedShard) error {
	r.State.Shards = slices.Concat(results...)
	size := cmp.Or(e.output.ShardSize, schema.DefaultShardSize)
	if e.output.NumShards > 0 || size < e.container.LeastSize {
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
