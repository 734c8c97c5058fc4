package transforms

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

// decideAppend returns the files that the dataset does not have yet.
func (j *job) decideAppend(ctx context.Context, p *prepared, files []sources.File) ([]sources.File, error) {
	old := p.current
	if !old.Appendable {
		return nil, j.refuse("the dataset was not built with --append, so it cannot grow; build it anew with --append --overwrite")
	}
	stored, err := shards.ReadSpec(ctx, p.output.Dir)
	if err != nil {
		return nil, err
	}
	changes := slices.Concat(featureChanges(stored.Features, j.Spec.Features, "", true), settingChanges(old, &p.plan.Base, lastingSettings(stored)))
	fresh, changed := j.newFiles(ctx, old.Inputs, files, p.plan.Base.Inputs)
	if changes = append(changes, changed...); len(changes) > 0 {
		return nil, j.refuse("cannot append: %s; undo that, or build anew with --append --overwrite", listSome(changes))
	}
	fresh = p.takeReady(j, fresh)
	p.upToDate = len(fresh) == 0 && len(featureChanges(stored.Features, j.Spec.Features, "", false)) == 0
	p.plan.Base, p.plan.Extends = *old, true
	p.plan.Base.Inputs = slices.Clone(old.Inputs)
	for _, file := range fresh {
		p.plan.Base.Inputs = append(p.plan.Base.Inputs, j.inputOf(file))
	}
	// Old records were made under old settings, so no build from the start may take this dataset for its own.
	err = j.fingerprint(&p.plan.Base)
	p.plan.Base.Fingerprint = hash(old.Fingerprint, p.plan.Base.Fingerprint)
	return fresh, err
}

// newFiles sorts out files, whose entries would be inputs, against those that a dataset lists.
func (j *job) newFiles(ctx context.Context, listed []shards.Input, files []sources.File, inputs []shards.Input) (fresh []sources.File, changes []string) {
	known, names, present := map[shards.Input]bool{}, map[string]bool{}, map[string]bool{}
	for _, input := range inputs {
		present[input.Name] = true
	}
	// On local disk a version is a time and a size, which a file keeps when it moves.
	unmatched := map[string][]string{}
	for _, input := range listed {
		if known[input], names[input.Name] = true, true; !present[input.Name] {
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
		case storage.IsBucket(files[i].Path) || !j.hasMoved(ctx, input, unmatched):
			fresh = append(fresh, files[i])
		}
	}
	return fresh, changes
}

// hasMoved reports whether an input is an old one in another folder. Each old one that is gone stands for one at most.
func (j *job) hasMoved(ctx context.Context, input shards.Input, unmatched map[string][]string) bool {
	for i, former := range unmatched[input.Version] {
		if _, err := storage.Stat(ctx, storage.Resolve(j.Spec.Dir, former)); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		alike := fmt.Sprintf("%s has the size and time of %s, which is gone", display.Escape(input.Name), display.Escape(former))
		if storage.Base(former) != storage.Base(input.Name) {
			j.warn(alike + "; it has another name, so it is added as new")
			continue
		}
		j.warn(alike + "; it is taken for that file, moved, and is not added again")
		unmatched[input.Version] = slices.Delete(unmatched[input.Version], i, i+1)
		return true
	}
	return false
}
