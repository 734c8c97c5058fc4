package transforms

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math/bits"
	"runtime"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/tfrecord"
	"github.com/recordmill/recordmill/transforms/internal/parts"
	"github.com/recordmill/recordmill/transforms/internal/publish"
)

func init() {
	register.DoFn3x1[context.Context, []byte, func(int64, []byte), error](&groupRecordFn{})
	register.DoFn5x1[context.Context, beam.Window, int64, func(*[]byte) bool, func(int64, []byte), error](&writeStageFn{})
	register.Emitter2[int64, []byte]()
}

func (w *datasetWrite) orderKey(record []byte) uint64 {
	return parts.ShuffleKey(w.Spec.Output.Seed, 0, int64(xxhash.Sum64(record)))
}

// groupRecordFn gives each group one stretch of the order, so that sorted groups need no merging.
type groupRecordFn struct {
	Write []byte
	Split int

	write  *datasetWrite
	reader *serializer.Deserializer
}

func (fn *groupRecordFn) Setup() (err error) {
	if fn.write, err = decode[*datasetWrite](fn.Write); err == nil {
		fn.reader, err = serializer.NewDeserializer(fn.write.Spec)
	}
	return err
}

func (fn *groupRecordFn) ProcessElement(ctx context.Context, record []byte, emit func(int64, []byte)) error {
	if err := fn.reader.Check(record); err != nil {
		return fmt.Errorf("a record of the split %s does not fit the spec: %w", fn.write.Splits[fn.Split], err)
	}
	groups := fn.write.Options.Groups
	group, _ := bits.Mul64(fn.write.orderKey(record), uint64(groups))
	emit(int64(fn.Split)*int64(groups)+int64(group), record)
	return ctx.Err()
}

// A writeStage is a step that takes one key's values in one window.
type writeStage string

const (
	sortStage   writeStage = "Sort"
	layOutStage writeStage = "LayOut"
	shardsStage writeStage = "WriteShards"
)

// wholeWindow is the key that brings all of a window's descriptions together.
const wholeWindow = 0

type writeStageFn struct {
	Write []byte
	Stage writeStage

	write *datasetWrite
}

func (fn *writeStageFn) Setup() (err error) {
	fn.write, err = decode[*datasetWrite](fn.Write)
	return err
}

func (fn *writeStageFn) ProcessElement(ctx context.Context, win beam.Window, key int64, next func(*[]byte) bool, emit func(int64, []byte)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	switch w := fn.write.in(win); fn.Stage {
	case sortStage:
		return w.sortGroup(ctx, key, next, emit)
	case layOutStage:
		return w.layOutShards(next, emit)
	default:
		return w.stageShard(ctx, next, emit)
	}
}

// A sortedGroup is one group's records in storage, in their final order.
type sortedGroup struct {
	Key int64
	Run parts.Run
	// Digest is the sum of the records' keys, which does not depend on the grouping.
	Digest uint64
}

func (w windowWrite) sortGroup(ctx context.Context, key int64, next func(*[]byte) bool, emit func(int64, []byte)) (err error) {
	group, sorter := sortedGroup{Key: key}, parts.NewSorter(ctx, w.temp, 1, parts.SortSize)
	var record, keyed []byte
	for err == nil && next(&record) {
		order := w.orderKey(record)
		group.Digest += order
		keyed = tfrecord.Append(binary.LittleEndian.AppendUint64(keyed[:0], order), record)
		err = sorter.Add(0, keyed)
	}
	if err = cmp.Or(err, sorter.Close()); err != nil {
		return err
	}
	count, _ := parts.Size(sorter.Runs[0]...)
	merged := parts.NewWriter(ctx, w.temp, parts.PlainBlockSize)
	defer merged.Abort()
	err = parts.Slice{Runs: sorter.Runs[0], Keyed: true}.Read(ctx, func(r *parts.Reader) (err error) {
		for i := int64(0); i < count && err == nil; i++ {
			if err = merged.Begin(1, 0); err == nil {
				err = r.Copy(merged, 1, nil)
			}
		}
		return err
	})
	if err == nil {
		group.Run, err = merged.Close()
	}
	if err == nil {
		emit(wholeWindow, mustJSON(group))
	}
	return err
}

// A windowShard is first the task of writing one shard, and then its result.
type windowShard struct {
	Fingerprint string
	// Index is the shard's place among the Total of all splits.
	Index, Total int
	Split        string
	Shard        shards.Shard
	Slice        parts.Slice
	Staged       []publish.Staged
}

// decodeDistinct decodes a key's values, and keeps one of any that a retry has repeated.
func decodeDistinct[T any](next func(*[]byte) bool, place func(T) int64) ([]T, error) {
	found := map[int64]T{}
	for data := []byte(nil); next(&data); {
		value, err := decode[T](data)
		if err != nil {
			return nil, err
		}
		found[place(value)] = value
	}
	var values []T
	for _, key := range slices.Sorted(maps.Keys(found)) {
		values = append(values, found[key])
	}
	if values == nil {
		return nil, errIncomplete
	}
	return values, nil
}

func (t windowShard) place() int64 { return int64(t.Index) }

func (w windowWrite) layOutShards(next func(*[]byte) bool, emit func(int64, []byte)) error {
	groups, err := decodeDistinct(next, func(g sortedGroup) int64 { return g.Key })
	if err != nil {
		return err
	}
	runs, digests := make([][]parts.Run, len(w.Splits)), make([]uint64, len(w.Splits))
	for _, group := range groups {
		split := group.Key / int64(w.Options.Groups)
		runs[split], digests[split] = append(runs[split], group.Run), digests[split]+group.Digest
	}
	fingerprint := w.Base.Fingerprint
	var tasks []windowShard
	for split, name := range w.Splits {
		records, bytes := parts.Size(runs[split]...)
		if records == 0 {
			continue
		}
		fingerprint = hash(fingerprint, name, records, bytes, digests[split])
		all := publish.LayOut(&w.Base, name, records, bytes, w.Spec.Output)
		counts := make([]int64, len(all))
		for i := range all {
			counts[i], all[i].Bytes = all[i].Records, bytes/int64(len(all)) // a hint until it is written
		}
		for i, slice := range parts.Cut(runs[split], false, counts) {
			tasks = append(tasks, windowShard{Index: len(tasks), Split: name, Shard: all[i], Slice: slice})
		}
	}
	for _, t := range tasks {
		t.Fingerprint, t.Total = fingerprint, len(tasks)
		emit(t.place(), mustJSON(t))
	}
	return nil
}

func (w windowWrite) stageShard(ctx context.Context, next func(*[]byte) bool, emit func(int64, []byte)) error {
	tasks, err := decodeDistinct(next, windowShard.place)
	if err != nil {
		return err
	}
	t, staging := tasks[0], &publish.Output{Work: w.temp, Run: w.Run}
	err = t.Slice.Read(ctx, func(r *parts.Reader) (err error) {
		t.Staged, err = staging.StageShard(ctx, t.Split, t.Shard, w.Spec.Output, runtime.GOMAXPROCS(0), func(out io.Writer, onRecord func(int64)) error {
			return r.Copy(out, t.Shard.Records, onRecord)
		})
		return err
	})
	if err != nil {
		// A runner that replays this step may come after the dataset was published and the parts cleared.
		if published(ctx, w.dir, t.Fingerprint) == nil {
			return err
		}
		t.Staged = nil
	}
	t.Slice = parts.Slice{}
	emit(wholeWindow, mustJSON(t))
	return nil
}
