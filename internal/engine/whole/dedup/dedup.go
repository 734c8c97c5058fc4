package dedup

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// Dedup sorts only the records' hashes. An entry's key is the first half of a hash, and its header the second half and a rank.
// So the first entry of each hash is the one that wins. Its body has the record's split and position.
const (
	publishedInOther byte = iota
	publishedInTrain
	newInOther
	newInTrain
)

// A stored key is a hash, and then a byte that is publishedInOther or publishedInTrain. A file holds about keysPerFile, in order.
const (
	storedKeySize = rows.HashSize + 1
	keysPerFile   = 1 << 20
)

// A keySource is the keys of one range or, if it has a File, some of those of earlier appends.
type keySource struct {
	stages.RangeKeys
	// Train has the numbers of the splits that count as train.
	Train []int `json:",omitempty"`
	File  shards.File
}

// A keySorter sorts the keys.
type keySorter struct {
	*stages.Build
	stages.KeyCollector
}

func (s keySorter) Divide(ctx context.Context, state *stages.State) (tasks []keySource, _ error) {
	train := []int{slices.Index(state.Splits, schema.DefaultSplit), slices.Index(state.Splits, convert.Unassigned)}
	for _, keys := range state.RangeKeys {
		tasks = append(tasks, keySource{RangeKeys: keys, Train: train})
	}
	p, err := s.Plan(ctx)
	for _, file := range p.Base.Files {
		if filenames.IsKeys(file.Name) {
			tasks = append(tasks, keySource{File: file})
		}
	}
	state.RangeKeys = nil
	return tasks, err
}

func (s keySorter) Run(ctx context.Context, _ *convert.Worker, _ int, source keySource) (stages.Written, error) {
	out := s.NewKeySorter(ctx)
	if source.File.Name != "" {
		return out.Close(s.addPublished(ctx, out, source.File))
	}
	var header, body []byte
	return out.Close(parts.ReadBlocks(ctx, source.Keys, func(block []byte) (bool, error) {
		for key := range slices.Chunk(block, convert.DedupKeySize) {
			split, rank := &source.Splits[binary.LittleEndian.Uint16(key[rows.HashSize:])], newInOther
			if slices.Contains(source.Train, split.Number) {
				rank = newInTrain
			}
			header = append(append(header[:0], key[8:rows.HashSize]...), rank)
			body = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(body[:0], uint16(split.Number)), uint64(split.Next))
			split.Next++
			if err := out.Add(0, binary.BigEndian.Uint64(key), header, body); err != nil {
				return false, err
			}
		}
		return true, nil
	}))
}

func (s keySorter) addPublished(ctx context.Context, out *stages.Outlet, file shards.File) error {
	path := storage.Join(s.Output.Dir, file.Name)
	keys, err := storage.ReadFile(ctx, path)
	if err == nil && (checksum.Update(0, keys) != file.CRC32C || len(keys)%storedKeySize != 0) {
		err = &shards.Refusal{Message: display.Escape(path) + " is damaged; --overwrite builds the dataset anew"}
	}
	for ; len(keys) > 0 && err == nil; keys = keys[storedKeySize:] {
		err = out.Add(0, binary.BigEndian.Uint64(keys), keys[8:storedKeySize], nil)
	}
	return err
}

// A duplicateFinder gives a verdict on every record that does not win, and stores the keys of a dataset that grows.
type duplicateFinder struct{ *stages.Build }

type duplicateTask struct {
	Keys     parts.Slice
	IsStored bool
}

type duplicates struct {
	stages.Written
	// ForTrain counts the records of other splits that lost to one which train has published.
	ForTrain int64
	Files    []publish.Staged `json:",omitempty"`
}

func (f duplicateFinder) Divide(ctx context.Context, state *stages.State) (tasks []duplicateTask, err error) {
	p, err := f.Plan(ctx)
	cut := f.EvenSlices(state.Keys[0])
	if count, _ := parts.Size(state.Keys[0]...); p.Base.Appendable && count > 0 {
		// The files are published, so only the data may decide where they end.
		cut = parts.CutByKey(state.Keys[0], parts.EvenKeys(1+count/keysPerFile), true)
	}
	for _, slice := range cut {
		tasks = append(tasks, duplicateTask{slice, p.Base.Appendable})
	}
	state.Keys = nil
	return tasks, err
}

func (f duplicateFinder) Run(ctx context.Context, _ *convert.Worker, number int, task duplicateTask) (result duplicates, err error) {
	out := f.NewVerdictSorter(ctx)
	find := func(stored io.Writer) error {
		var winner, key [storedKeySize]byte
		isFirst, winnerRank := true, byte(0)
		return task.Keys.Read(ctx, func(r *parts.Reader) error {
			return r.Each(func(e parts.Entry) error {
				binary.BigEndian.PutUint64(key[:], e.Key)
				copy(key[8:], e.Header)
				rank := key[rows.HashSize]
				if isFirst || [rows.HashSize]byte(key[:]) != [rows.HashSize]byte(winner[:]) {
					winner, winnerRank, isFirst = key, rank, false
					winner[rows.HashSize] = rank % newInOther
					_, err := stored.Write(winner[:])
					return err
				}
				if winnerRank == publishedInTrain && rank == newInOther {
					result.ForTrain++
				}
				return out.Add(int(binary.LittleEndian.Uint16(e.Body)), binary.LittleEndian.Uint64(e.Body[2:]), nil, nil)
			})
		})
	}
	if task.IsStored {
		result.Files = make([]publish.Staged, 1)
		result.Files[0], err = f.Output.Stage(ctx, filenames.Keys(number), 0, find)
	} else {
		err = find(io.Discard)
	}
	result.Written, err = out.Close(err)
	return result, err
}

func (f duplicateFinder) Collect(_ context.Context, state *stages.State, results []duplicates) error {
	forTrain := int64(0)
	for _, r := range results {
		state.Verdicts, state.Files, forTrain = stages.Gather(state.Verdicts, r.Written), append(state.Files, r.Files...), forTrain+r.ForTrain
	}
	state.Summary.Duplicates, _ = parts.Size(slices.Concat(state.Verdicts...)...)
	if forTrain > 0 {
		state.Summary.Warnings = append(state.Summary.Warnings,
			fmt.Sprintf("dedup dropped %s of other splits for a copy that train has had since an earlier append", display.Count(forTrain, "new record")))
	}
	return nil
}
