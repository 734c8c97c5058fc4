// Package report describes a dataset for a person: as text, as JSON, or as one HTML page.
package report

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A Dataset is what a dataset's metadata says. Its JSON is the output of inspect --json.
type Dataset struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Compression string `json:"compression"`
	Records     int64  `json:"records"`
	Bytes       int64  `json:"bytes"`
	Rejected    int64  `json:"rejected"`
	shards.Accounts
	HasStatistics bool           `json:"has_statistics"`
	Splits        []shards.Split `json:"splits"`
	Features      []Feature      `json:"features"`

	listsDropped bool
	// dir holds the shards, by their split. Shown is the path that the user gave.
	dir, shown string
	stored     map[string][]shards.Shard
	spec       *schema.Spec
}

// A Feature is one leaf of the spec, with its statistics if the dataset has them.
type Feature struct {
	Key          string       `json:"key"`
	Type         schema.Type  `json:"type,omitempty"`
	DType        schema.DType `json:"dtype"`
	Shape        []int        `json:"shape"`
	SequenceRank int          `json:"sequence_rank"`
	Optional     bool         `json:"optional"`
	// Total covers all the splits.
	Total   *stats.Feature            `json:"total,omitempty"`
	BySplit map[string]*stats.Feature `json:"by_split,omitempty"`

	leaf schema.Leaf
}

// Read describes the dataset in dir without opening a shard.
func Read(ctx context.Context, dir string) (*Dataset, error) {
	m, err := shards.ReadManifest(ctx, dir)
	if err != nil {
		return nil, err
	}
	d := &Dataset{Name: m.Name, Version: m.Version, Compression: m.Compression, Records: m.Records(), Rejected: m.Rejected, Splits: m.Splits}
	d.dir, d.shown, d.stored = dir, dir, map[string][]shards.Shard{}
	d.Accounts = m.AllAccounts()
	for _, split := range m.Splits {
		d.Bytes += split.Bytes
		d.stored[split.Name] = split.Shards
	}
	stored, err := shards.ReadSpec(ctx, dir)
	if err != nil {
		return nil, err
	}
	d.spec = (*schema.Spec)(stored)
	for _, leaf := range d.spec.Leaves() {
		d.Features = append(d.Features, Feature{
			Key: leaf.Key, Type: leaf.Feature.Type, DType: leaf.DType, Shape: append([]int{}, leaf.Shape...),
			SequenceRank: leaf.SequenceRank, Optional: leaf.Optional, leaf: leaf,
		})
	}
	d.HasStatistics = slices.ContainsFunc(m.Files, func(f shards.File) bool { return f.Name == filenames.Statistics })
	d.listsDropped = slices.ContainsFunc(m.Files, func(f shards.File) bool { return f.Name == filenames.Dropped })
	if d.HasStatistics {
		err = d.readStatistics(ctx)
	}
	return d, err
}

// StandFor shows some files, by their split, in place of the dataset's shards, which have the same records.
func (d *Dataset) StandFor(path string, files map[string][]shards.Shard) {
	d.shown, d.Bytes, d.Compression = path, 0, ""
	for i := range d.Splits {
		split := &d.Splits[i]
		split.Shards, split.Bytes = files[split.Name], 0
		for _, shard := range split.Shards {
			split.Bytes += shard.Bytes
		}
		d.Bytes += split.Bytes
	}
}

func (d *Dataset) readStatistics(ctx context.Context) error {
	path := storage.Join(d.dir, filenames.Statistics)
	data, err := storage.ReadFile(ctx, path)
	if err != nil {
		return err
	}
	// Merging changes what it is given, so the totals come from a copy.
	var stored, spare, total stats.Dataset
	for _, into := range []*stats.Dataset{&stored, &spare} {
		if err := json.Unmarshal(data, into); err != nil {
			return fmt.Errorf("%s is damaged: %w", display.Escape(path), err)
		}
	}
	for i := range d.Features {
		f := &d.Features[i]
		f.Total, f.BySplit = new(stats.Feature), map[string]*stats.Feature{}
		total.Splits = map[string]*stats.Split{"": {Features: map[string]*stats.Feature{"": f.Total}}}
		for _, split := range d.Splits {
			counts := stored.Splits[split.Name]
			if counts == nil || counts.Features[f.Key] == nil {
				return fmt.Errorf("%s is damaged: the split %s lacks the feature %s", display.Escape(path), display.Quote(split.Name), display.Quote(f.Key))
			}
			f.BySplit[split.Name] = counts.Features[f.Key]
			total.Merge(stats.Dataset{Splits: map[string]*stats.Split{"": {
				Records: counts.Records, Features: map[string]*stats.Feature{"": spare.Splits[split.Name].Features[f.Key]},
			}}})
		}
		total.Finish([]string{""})
	}
	return nil
}
