// Package rewrite reads shards of a stored dataset, to take records out of them, join them or count their statistics anew.
package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/storage/provenance"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/tfrecord"
)

// A Task makes one shard of some that follow one another. It travels as JSON, and may run twice.
type Task struct {
	Dataset Dataset
	Shards  []operator.StagedShard
	// The records of Inputs, which rise, are removed, and those for which Where holds.
	Inputs []provenance.ID `json:",omitempty"`
	Where  string          `json:",omitempty"`
	// SourceOf has that of each input, in a dataset with sources.
	SourceOf map[provenance.ID]string `json:",omitempty"`
	// Writes asks for the new shard, and Counts for its statistics. Without either, the task only says what it would remove.
	Writes, Counts bool
}

// A Result is what a task has made.
type Result struct {
	// Names are those of the old shards.
	Names []string
	// Shard has no records if none is left, and is the old one if nothing was written.
	Shard operator.StagedShard
	Tally parts.File `json:",omitzero"`
	// Removed is by source, or under "" where that is not known.
	Removed map[string]Removed `json:",omitempty"`
}

// Removed counts some records and their tokens.
type Removed struct{ Records, Tokens int64 }

// Records returns how many were removed.
func (r *Result) Records() (total int64) {
	for _, removed := range r.Removed {
		total += removed.Records
	}
	return total
}

// A job is a task under way.
type job struct {
	Task
	*reading
	ctx      context.Context
	visitors []container.Visitor

	// inputs has that of each record of the shard that is being read, if that is known and needed.
	inputs []provenance.ID
	path   string

	// These belong to whoever delivers.
	out      io.Writer
	onRecord func(size int)
	frame    []byte
	kept     provenance.List
	result   Result
	err      error
}

// Do runs the task on so many threads.
func (t Task) Do(ctx context.Context, folder *parts.Folder, output sink.Sink, threads int) (_ Result, err error) {
	j := &job{Task: t, ctx: ctx, result: Result{Removed: map[string]Removed{}}}
	if j.reading, err = t.Dataset.open(ctx, t.Where); err != nil {
		return Result{}, err
	}
	j.result.Shard = t.Shards[0]
	j.result.Shard.Bytes, j.result.Shard.Records = 0, 0
	for _, shard := range t.Shards {
		j.result.Names = append(j.result.Names, shard.Name)
		j.result.Shard.Bytes += shard.Bytes
	}
	var workers []*worker
	for range threads {
		workers = append(workers, j.newWorker())
		j.visitors = append(j.visitors, workers[len(workers)-1])
	}
	if t.Writes {
		err = j.write(folder, output)
	} else {
		err = j.scanAll()
	}
	if err == nil && t.Counts && j.result.Shard.Records > 0 {
		j.result.Tally, err = ledger.WriteTally(folder, j.statistics(workers))
	}
	return j.result, err
}

func (j *job) write(folder *parts.Folder, output sink.Sink) error {
	shard := &j.result.Shard
	content := shardfile.Content{Spec: j.spec, Vocabulary: j.Dataset.Vocabulary}
	err := output.WriteShard(folder, shard, content, func(w io.Writer, onRecord func(int)) error {
		j.out, j.onRecord = w, onRecord
		return j.scanAll()
	})
	shard.Provenance = provenance.Stored{}
	isUnknown := func(s operator.StagedShard) bool { return !s.Provenance.IsKnown() }
	if err == nil && !slices.ContainsFunc(j.Shards, isUnknown) {
		shard.Provenance, err = j.kept.Store(folder)
	}
	return err
}

func (j *job) statistics(workers []*worker) (all stats.Dataset) {
	for _, w := range workers {
		all.Merge(w.counter.Take([]string{j.Shards[0].Split}))
	}
	return all
}

func (j *job) scanAll() error {
	for _, shard := range j.Shards {
		if err := j.scan(shard); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) scan(shard operator.StagedShard) error {
	j.path, j.inputs = shard.Path, nil
	if shard.Provenance.IsKnown() && (j.Writes || j.Inputs != nil || j.SourceOf != nil) {
		list, err := shard.Provenance.Load(j.ctx, shard.Records)
		if err != nil {
			return fmt.Errorf("%s: %w", display.Escape(shard.Path), err)
		}
		if j.dropsUnread(list) {
			return nil
		}
		j.inputs = make([]provenance.ID, 0, shard.Records)
		for input, length := range list.Runs() {
			j.inputs = append(j.inputs, slices.Repeat([]provenance.ID{input}, int(length))...)
		}
	}
	file, err := storage.Open(j.ctx, shard.Path, "", 0, -1)
	if err != nil {
		return err
	}
	count := shardfile.At(j.ctx, shard.Path, shard.Bytes, j.spec).Scan(file, j.visitors...)
	if err := cmp.Or(j.ctx.Err(), j.err, file.Close()); err != nil {
		return err
	}
	if count != shard.Records {
		return miscounted(shard)
	}
	return nil
}

func miscounted(shard operator.StagedShard) error {
	return shards.Fault{Path: shard.Path, Cause: "it does not have the " + display.Count(shard.Records, "record") + " that the manifest says"}
}

// dropsUnread removes all of a shard's records without reading them, if they all go and have no tokens to count.
func (j *job) dropsUnread(list *provenance.List) bool {
	if j.tokens != nil || slices.ContainsFunc(list.Inputs, func(input provenance.ID) bool { return !j.removesInput(input) }) {
		return false
	}
	for i, input := range list.Inputs {
		j.countRemoved(input, Removed{Records: list.Records[i]})
	}
	return true
}

func (j *job) removesInput(input provenance.ID) bool {
	_, found := slices.BinarySearch(j.Inputs, input)
	return found
}

// inputOf returns 0 where that is not known.
func (j *job) inputOf(record *container.Record) provenance.ID {
	if record.Number < 1 || record.Number > int64(len(j.inputs)) {
		return 0
	}
	return j.inputs[record.Number-1]
}

func (j *job) countRemoved(input provenance.ID, more Removed) {
	source := j.SourceOf[input]
	sum := j.result.Removed[source]
	j.result.Removed[source] = Removed{sum.Records + more.Records, sum.Tokens + more.Tokens}
}

func (j *job) keep(record *container.Record) (err error) {
	j.result.Shard.Records++
	if !j.Writes {
		return nil
	}
	j.kept.Add(j.inputOf(record), 1)
	j.frame = tfrecord.Append(j.frame[:0], record.Data)
	j.onRecord(len(j.frame))
	_, err = j.out.Write(j.frame)
	return err
}
