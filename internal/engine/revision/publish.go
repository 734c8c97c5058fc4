package revision

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

// Publish makes the draft the dataset. It has a ledger if it has a history.
func (d *Draft) Publish(ctx context.Context, metadata publish.Metadata) (*shards.Manifest, error) {
	d.nameShards()
	if _, hasHistory := d.Files[filenames.History]; hasHistory {
		files, err := d.Ledger.Files(ctx, d.Folder)
		if err != nil {
			return nil, err
		}
		maps.Copy(d.Files, files)
	}
	var all []publish.Staged
	for _, shard := range d.Ledger.Shards {
		file := publish.StagedAs(shard.Name, shard.File)
		file.Split, file.Records = shard.Split, shard.Records
		all = append(all, file)
		if shard.Index.Path != "" {
			d.Files[filenames.IndexOf(shard.Name)] = shard.Index
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Files)) {
		all = append(all, publish.StagedAs(name, d.Files[name]))
	}
	if err := d.copyRenamed(ctx, all); err != nil {
		return nil, err
	}
	next := d.Manifest
	staged, err := d.output.Assemble(ctx, &next, all, metadata)
	if err == nil && d.Approve != nil {
		err = d.Approve(&next)
	}
	if err != nil {
		return nil, err
	}
	return d.output.Install(ctx, &next, staged)
}

// nameShards closes the gaps, since TFDS wants the numbers of a split's shards to follow one another.
func (d *Draft) nameShards() {
	bySplit := map[string][]ledger.Shard{}
	for _, shard := range d.Ledger.Shards {
		bySplit[shard.Split] = append(bySplit[shard.Split], shard)
	}
	d.Ledger.Shards = nil
	for _, split := range slices.Sorted(maps.Keys(bySplit)) {
		own := d.closeGaps(bySplit[split])
		total := len(own)
		if d.Manifest.Appendable {
			total = 0
		}
		for i, shard := range own {
			shard.Name = d.sink.ShardName(split, i, total)
			d.Ledger.Shards = append(d.Ledger.Shards, shard)
		}
	}
}

func (d *Draft) closeGaps(list []ledger.Shard) []ledger.Shard {
	isGap := func(s ledger.Shard) bool { return s.Records == 0 }
	if d.KeepsOrder {
		return slices.DeleteFunc(list, isGap)
	}
	for i := 0; i < len(list); {
		if last := len(list) - 1; isGap(list[i]) {
			list[i], list = list[last], list[:last]
		} else {
			i++
		}
	}
	return list
}

// copyRenamed gives a temporary twin to each old file that gets another name, so that the old dataset stays whole until the end.
func (d *Draft) copyRenamed(ctx context.Context, files []publish.Staged) error {
	var copying errgroup.Group
	copying.SetLimit(storage.Concurrency(ctx))
	for i := range files {
		if file := &files[i]; storage.Dir(file.Path) == d.output.Dir && storage.Base(file.Path) != file.Name {
			copying.Go(func() (err error) {
				file.Path, err = d.output.Twin(ctx, *file)
				return err
			})
		}
	}
	return copying.Wait()
}
