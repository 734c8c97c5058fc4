package decide

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// decideAppend takes the files that the dataset does not have yet.
func (r Request) decideAppend(ctx context.Context, dir string, d *Decision, files []sources.File, inputs []shards.Input, changedFiles []string) error {
	old := d.Current
	if !old.Appendable {
		return r.refuse("the dataset was not built with --append, so it cannot grow; build it anew with --append --overwrite")
	}
	stored, err := shards.ReadSpec(ctx, dir)
	if err != nil {
		return err
	}
	fresh, changedInputs := r.newFiles(ctx, old.Inputs, files, inputs)
	if changes := slices.Concat(settings.Changes(stored, r.Spec, old, &d.Target.Base, true), changedInputs, changedFiles); len(changes) > 0 {
		return r.refuse("cannot append: %s; undo that, or build anew with --append --overwrite", listSome(changes))
	}
	d.takeReady(fresh, r.Ready)
	d.UpToDate = len(d.Files) == 0 && (r.Round.CanWait || reflect.DeepEqual(r.Topics, old.Topics)) && len(settings.FeatureChanges(stored.Features, r.Stored().Features, "", false)) == 0
	added, err := r.Manifest(d.Files)
	d.takeRound(r.Round)
	d.Target = publish.Target{Base: *old, Extends: true}
	base := &d.Target.Base
	base.Inputs, base.Topics = slices.Concat(old.Inputs, added.Inputs), added.Topics
	err = cmp.Or(err, r.Fingerprint(base))
	// Old records were made under old settings, so no build from the start may take this dataset for its own.
	base.Fingerprint = settings.Hash(old.Fingerprint, base.Fingerprint)
	return err
}

// newFiles sorts out files, whose entries would be inputs, against those that a dataset lists.
func (r Request) newFiles(ctx context.Context, listed []shards.Input, files []sources.File, inputs []shards.Input) (fresh []sources.File, changes []string) {
	known, names, present := map[shards.Input]bool{}, map[string]bool{}, map[string]bool{}
	for _, input := range inputs {
		present[input.Name] = true
	}
	// On local disk a version is a time and a size, which a file keeps when it moves.
	unmatched := map[string][]string{}
	for _, input := range listed {
		known[input], names[input.Name] = true, true
		if !present[input.Name] {
			unmatched[input.Version] = append(unmatched[input.Version], input.Name)
		}
	}
	for i, input := range inputs {
		switch {
		case files[i].IsPipe:
			changes = append(changes, "the input "+display.Escape(input.Name)+" is a pipe")
		case known[input]:
		case names[input.Name]:
			changes = append(changes, "the input "+display.Escape(input.Name)+" changed after it was added")
		case storage.IsBucket(files[i].Path) || !r.hasMoved(ctx, input, unmatched):
			fresh = append(fresh, files[i])
		}
	}
	return fresh, changes
}

// hasMoved reports whether an input is an old one in another folder. Each old one that is gone stands for one at most.
func (r Request) hasMoved(ctx context.Context, input shards.Input, unmatched map[string][]string) bool {
	for i, former := range unmatched[input.Version] {
		if !r.isGone(ctx, former) {
			continue
		}
		alike := fmt.Sprintf("%s has the size and time of %s, which is gone", display.Escape(input.Name), display.Escape(former))
		if storage.Base(former) != storage.Base(input.Name) {
			r.Warn(alike + "; it has another name, so it is added as new")
			continue
		}
		r.Warn(alike + "; it is taken for that file, moved, and is not added again")
		unmatched[input.Version] = slices.Delete(unmatched[input.Version], i, i+1)
		return true
	}
	return false
}
