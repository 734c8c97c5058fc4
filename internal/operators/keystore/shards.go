package keystore

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A Source is where a task finds the keys of earlier appends: a File or, where those are stale or were never kept, a Shard.
type Source struct {
	File  File           `json:",omitzero"`
	Shard operator.Shard `json:",omitzero"`
	// Spec is the path of the dataset's, for a shard.
	Spec string `json:",omitempty"`
}

// Sources returns the store's files, or else the shards of the earlier dataset, which may be nil.
func (s Store) Sources(earlier *operator.Earlier) (sources []Source) {
	if s.IsStale(earlier) {
		return Shards(earlier)
	}
	for _, file := range s.Files(earlier) {
		sources = append(sources, Source{File: file})
	}
	if sources == nil {
		return Shards(earlier)
	}
	return sources
}

// IsStale reports whether the keys must be taken from the shards, so that those of deleted records are forgotten.
func (s Store) IsStale(earlier *operator.Earlier) bool {
	return earlier != nil && earlier.HasStaleKeys && s.IsInShards
}

// StayAsTheyAre reports whether some fields reach the shards with the very values that they have.
func StayAsTheyAre(fields []operator.Field, stored *operator.Schema) bool {
	for _, f := range fields {
		isSame := func(s operator.Field) bool {
			return s.Key == f.Key && slices.Contains(s.AllColumns(), f.Column) && len(s.Shape) == len(f.Shape)
		}
		if f.DType.IsFloat() || f.Feature.Unknown != "" || !slices.ContainsFunc(stored.Fields, isSame) {
			return false
		}
	}
	return fields != nil
}

// Shards returns a source for each shard of an earlier dataset, which may be nil.
func Shards(earlier *operator.Earlier) (sources []Source) {
	for i := 0; earlier != nil && i < len(earlier.Shards); i++ {
		sources = append(sources, Source{Shard: earlier.Shards[i], Spec: storage.Join(earlier.Dir, filenames.Spec)})
	}
	return sources
}

// IsMissing reports whether an earlier dataset, which may be nil, has records and none of the store's files.
func (s Store) IsMissing(earlier *operator.Earlier) bool {
	return earlier != nil && earlier.Shards != nil && s.Files(earlier) == nil
}

// AreStored reports whether a dataset's shards hold the values that some fields of the records had.
func AreStored(earlier *operator.Earlier, fields []operator.Field) bool {
	leaves := earlier.Spec.Leaves()
	for _, f := range fields {
		isChanged := f.Feature.Unknown != "" || f.Feature.Fill != "" || f.Feature.Rescales() || f.Feature.Length.Max > 0
		if p := f.Node.Pending; p != nil {
			isChanged = p.Asked.Learn == nil || p.Asked.Unknown != ""
		}
		if isChanged || !slices.ContainsFunc(leaves, func(l schema.Leaf) bool { return l.Key == f.Key }) {
			return false
		}
	}
	return true
}

// EachRecord visits the records of the source's shard, one at a time, with a column for each of some leaves.
// It leaves out those that the shard lacks. A label is given by name if its leaf holds text.
func (s Source) EachRecord(ctx context.Context, leaves []schema.Leaf, visit func(r *batch.Batch) error) error {
	spec, err := schema.Load(ctx, s.Spec, nil)
	if err != nil {
		return err
	}
	program, err := record.CompileForReading(spec)
	if err != nil {
		return err
	}
	file, err := storage.Open(ctx, s.Shard.Path, "", 0, -1)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // Checksums vouch for what was read.
	records, err := shardfile.At(ctx, s.Shard.Path, s.Shard.Bytes, spec).Records(file)
	decoder, picked, stored := program.NewDecoder(), batch.New(leaves), spec.Leaves()
	places := make([]int, len(leaves))
	for i, leaf := range leaves {
		places[i] = slices.IndexFunc(stored, func(l schema.Leaf) bool { return l.Key == leaf.Key })
	}
	for err == nil {
		var example []byte
		var decoded *batch.Batch
		if example, err = records.Next(); err == nil {
			decoded, err = decoder.Decode(example)
		}
		if err == nil {
			pick(picked, decoded, places)
			err = visit(picked)
		}
	}
	if err == io.EOF {
		return nil
	}
	return fmt.Errorf("%s: %w", display.Escape(s.Shard.Path), err)
}

func pick(picked, decoded *batch.Batch, places []int) {
	picked.Truncate(0)
	picked.Len = 1
	for i, place := range places {
		switch column := &picked.Columns[i]; {
		case place < 0:
			column.Close(true)
		case column.Kind == decoded.Columns[place].Kind:
			column.AppendRange(&decoded.Columns[place], 0, 1)
		default:
			copyNames(column, &decoded.Columns[place])
		}
	}
}

func copyNames(names, label *batch.Column) {
	names.CopyLists(label)
	for _, index := range label.Ints {
		if index >= 0 && !label.Absent[0] {
			names.Texts.Add(values.View(label.Leaf.Feature.Names[index]))
		} else {
			names.Texts.Close()
		}
	}
}
