// Package revision makes the next version of a dataset from the files that stay and the files that are new, and publishes it.
package revision

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/rewrite"
	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/shards"
)

// A Draft is the next dataset.
type Draft struct {
	// Manifest gets its splits and its files as the draft is published.
	Manifest shards.Manifest
	// Ledger has the shards. One without records stands for a gap.
	Ledger *ledger.Ledger
	// Files has the others by name, and Folder is for those that are new.
	Files  map[string]parts.File
	Folder *parts.Folder
	// KeepsOrder closes gaps by renaming all later shards. Otherwise the last shards move into them.
	KeepsOrder bool
	// Approve, if set, is shown the manifest that is about to be published.
	Approve func(*shards.Manifest) error

	output *publish.Output
	sink   sink.Sink
}

// Open starts from a manifest, which lists those of the output's files that may stay.
func Open(ctx context.Context, output *publish.Output, s sink.Sink, base shards.Manifest) (_ *Draft, err error) {
	d := &Draft{Manifest: base, Files: map[string]parts.File{}, Folder: parts.NewFolder(ctx, output.Temp("files")), output: output, sink: s}
	for _, file := range base.Files {
		if !ledger.Owns(file.Name) {
			d.Files[file.Name] = ledger.FileIn(output.Dir, file)
		}
	}
	d.Manifest.Accounts = base.AllAccounts()
	d.Manifest.Sources = accounts.SumSources(base.Sources)
	d.Ledger, err = ledger.Read(ctx, output.Dir, &base)
	return d, err
}

// Write adds some small files, by name.
func (d *Draft) Write(files map[string][]byte) (err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if d.Files[name], err = d.Folder.WriteBytes(files[name]); err != nil {
			return err
		}
	}
	return nil
}

// Apply puts what tasks have made in place of the shards that they read, and counts what they have removed.
func (d *Draft) Apply(results []rewrite.Result) {
	places := map[string]int{}
	for i, shard := range d.Ledger.Shards {
		places[shard.Name] = i
	}
	for _, result := range results {
		for _, name := range result.Names[1:] {
			d.Ledger.Shards[places[name]].Records = 0
		}
		shard := &d.Ledger.Shards[places[result.Names[0]]]
		shard.StagedShard = result.Shard
		if result.Tally.Path != "" {
			shard.Tally = d.Ledger.AddTally(result.Tally)
		}
		for source, removed := range result.Removed {
			d.countRemoved(source, removed)
		}
	}
}

func (d *Draft) countRemoved(source string, removed rewrite.Removed) {
	m := &d.Manifest
	m.Removed += removed.Records
	m.Tokens = max(m.Tokens-removed.Tokens, 0)
	if account := m.Sources[source]; account != nil {
		account.Records -= removed.Records
		account.Tokens = max(account.Tokens-removed.Tokens, 0)
	}
}

// Add takes new shards, and the lots that divide their records if those have tallies. They go into their splits' gaps first.
func (d *Draft) Add(added []operator.StagedShard, lots []operator.Lot) {
	gaps, lotsOf := map[string][]int{}, map[string][]operator.Lot{}
	for i, shard := range d.Ledger.Shards {
		if shard.Records == 0 {
			gaps[shard.Split] = append(gaps[shard.Split], i)
		}
	}
	for _, lot := range lots {
		lotsOf[lot.Split] = append(lotsOf[lot.Split], lot)
	}
	tally, left := 0, int64(0)
	for _, staged := range added {
		if own := lotsOf[staged.Split]; left <= 0 && own != nil {
			tally, left = d.Ledger.AddTally(own[0].Tally), own[0].Records
			lotsOf[staged.Split] = own[1:]
		}
		left -= staged.Records
		shard := ledger.Shard{StagedShard: staged, Tally: tally}
		if own := gaps[shard.Split]; len(own) > 0 {
			d.Ledger.Shards[own[0]], gaps[shard.Split] = shard, own[1:]
		} else {
			d.Ledger.Shards = append(d.Ledger.Shards, shard)
		}
	}
}

// Records returns how many the draft has.
func (d *Draft) Records() (total int64) {
	for _, shard := range d.Ledger.Shards {
		total += shard.Records
	}
	return total
}

// SetStatistics writes them for a dataset with the given spec.
func (d *Draft) SetStatistics(all stats.Dataset, stored *schema.Spec) error {
	var keys []string
	for _, leaf := range stored.Leaves() {
		keys = append(keys, leaf.Key)
	}
	all.Finish(keys)
	data, err := json.MarshalIndent(all, "", " ")
	if err != nil {
		return err
	}
	return d.Write(map[string][]byte{filenames.Statistics: append(data, '\n')})
}

// AddUpStatistics sets them from the tallies, after records were removed.
func (d *Draft) AddUpStatistics(ctx context.Context, stored *schema.Spec) error {
	all, err := d.Ledger.Statistics(ctx, d.Folder)
	if err != nil {
		return err
	}
	return d.SetStatistics(all, stored)
}
