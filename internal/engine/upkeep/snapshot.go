package upkeep

import (
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/revision"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A Copy makes a snapshot of a dataset, or rolls one back to its snapshot.
type Copy struct {
	Options
	// Overwrite replaces the dataset that is at the target. That is a rollback, unless the target is a snapshot.
	Overwrite bool
}

// Run claims only the target, so that a build may go on in the other folder.
func (c Copy) Run(ctx context.Context, from, to string) (result Result, _ error) {
	if err := checkApart(from, to); err != nil {
		return result, err
	}
	if _, err := shards.ReadSnapshot(ctx, from); err != nil {
		return result, err
	}
	err := c.holding(ctx, to, false, func(ctx context.Context, output *publish.Output, existing publish.Existing) (err error) {
		if err := existing.CheckReplaceable(to); err != nil {
			return err
		}
		if existing.Manifest != nil && !c.Overwrite {
			return &shards.Refusal{Message: display.Escape(to) + ": a dataset is there; --overwrite replaces it"}
		}
		result, err = c.copy(ctx, from, output, existing)
		return err
	})
	return result, err
}

func checkApart(from, to string) error {
	var names storage.RealNames
	source, target := names.Dir(from), names.Dir(to)
	_, isInside := storage.Below(source, target)
	_, isAround := storage.Below(target, source)
	if source == target || isInside || isAround {
		return &shards.Refusal{Message: "a dataset and its snapshot need folders of their own, and neither may lie in the other"}
	}
	return nil
}

func (c Copy) copy(ctx context.Context, from string, output *publish.Output, existing publish.Existing) (result Result, _ error) {
	v, err := c.takeVersion(ctx, from, output)
	if err != nil {
		return result, err
	}
	isLive := existing.Manifest != nil && !existing.IsFrozen
	switch {
	case isLive:
		return c.rollBack(ctx, from, v, output, existing.Manifest)
	case existing.Manifest == nil && c.Overwrite && v.isFrozen:
		// A dataset that was lost is put back.
	default:
		if v.files, err = output.StageAll(ctx, v.files, map[string][]byte{filenames.Frozen: nil}); err != nil {
			return result, err
		}
	}
	result.Manifest, err = output.Install(ctx, v.manifest, v.files)
	return result, err
}

// rollBack gives the dataset all of the snapshot but its history, which goes on.
func (c Copy) rollBack(ctx context.Context, from string, v *version, output *publish.Output, old *shards.Manifest) (result Result, err error) {
	records := v.manifest.Records()
	change := shards.Change{Time: revision.Now(), Command: "rollback", From: from, Records: records}
	change.Added, change.Removed = max(records-old.Records(), 0), max(old.Records()-records, 0)
	noteInputs(&change, old.Inputs, v.manifest.Inputs)
	for _, rule := range old.Deletions {
		if !slices.Contains(v.manifest.Deletions, rule) {
			change.Undone = append(change.Undone, rule)
			c.Warn("this undoes a delete, whose records may be back: --where=" + display.Escape(rule))
		}
	}
	history, err := revision.WriteHistory(ctx, parts.NewFolder(ctx, output.Temp("files")), output.Dir, change)
	if err != nil {
		return result, err
	}
	files := slices.DeleteFunc(v.files, func(f publish.Staged) bool { return f.Name == filenames.History || f.Name == filenames.Manifest })
	files = append(files, publish.StagedAs(filenames.History, history))
	result.Change = &change
	result.Manifest, err = output.Publish(ctx, *v.manifest, files, func(*shards.Manifest) (map[string][]byte, error) { return nil, nil })
	return result, err
}

func noteInputs(change *shards.Change, before, after []shards.Input) {
	was := map[string]shards.Input{}
	for _, input := range before {
		was[input.Name] = input
	}
	isThere := map[string]bool{}
	for _, input := range after {
		if old, isOld := was[input.Name]; !isOld {
			change.InputsAdded.Add(input.Name)
		} else if old.Version != input.Version {
			change.InputsChanged.Add(input.Name)
		}
		isThere[input.Name] = true
	}
	for _, input := range before {
		if !isThere[input.Name] {
			change.InputsRemoved.Add(input.Name)
		}
	}
}
