// Package decide compares what a build was asked for with the dataset that is there,
// and says what is to be done: nothing, a new dataset, an append, or a refusal.
package decide

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/build/publish"
	"github.com/recordmill/recordmill/internal/build/rejects"
	"github.com/recordmill/recordmill/internal/build/rounds"
	"github.com/recordmill/recordmill/internal/build/settings"
	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

// A Request is what a build was asked for.
type Request struct {
	settings.Values
	Round            rounds.Round
	Overwrite, Force bool
	Allowance        rejects.Allowance
	// Ready, if set, says whether a file that the dataset does not have yet may be read.
	Ready func(path, version string) bool
	Warn  func(string)
}

// A Decision is what a build is to do.
type Decision struct {
	// Current is the dataset that is there, unless it is to be replaced.
	Current  *shards.Manifest
	UpToDate bool
	// Files are to be converted, and IsWaiting says that others were not ready.
	Files     []sources.File
	IsWaiting bool
	Target    publish.Target
}

// Decide returns what to do with the input's files, given what stands in the folder dir.
func (r Request) Decide(ctx context.Context, dir string, existing publish.Existing, files []sources.File) (d Decision, err error) {
	d.Current, r.Topics = existing.Manifest, r.Round.Topics
	if d.Target.Base, err = r.Manifest(files); err != nil {
		return d, err
	}
	old, known := existing.Manifest, d.Target.Base
	var changedFiles []string
	if old != nil {
		known.Inputs = r.underListedNames(ctx, old.Inputs, files, known.Inputs)
		if changedFiles, err = r.changedNamedFiles(ctx, old); err == nil {
			err = r.Fingerprint(&known)
		}
	}
	if err != nil {
		return d, err
	}
	hasFingerprint := old != nil && old.Fingerprint == known.Fingerprint
	isSame := hasFingerprint && !r.Force && changedFiles == nil && !slices.ContainsFunc(files, func(f sources.File) bool { return f.IsPipe })
	switch {
	case isSame && existing.Damage == "" && (r.Append || r.Allowance.Allows(old.Rejected, old.AllAccounts().Read-old.Rejected)):
		d.UpToDate = true
	case old == nil || r.Overwrite:
		d.takeReady(files, r.Ready)
		if d.IsWaiting {
			d.Target.Base, err = r.Manifest(d.Files)
		}
		d.takeRound(r.Round)
		d.Current, d.Target.Repairs, d.Target.MayBeEmpty = nil, hasFingerprint, r.Round.FixesStart
		d.UpToDate = len(d.Files) == 0 && r.Ready != nil && !r.Round.FixesStart
	case existing.Damage != "":
		err = r.refuse("the dataset is damaged: %s; --overwrite builds it anew", display.Escape(existing.Damage))
	case r.Append:
		err = r.decideAppend(ctx, dir, &d, files, known.Inputs, changedFiles)
	default:
		err = r.refuseDifferent(ctx, dir, old, &known, isSame, changedFiles)
	}
	if err != nil || d.UpToDate {
		return d, err
	}
	return d, existing.CheckReplaceable(r.Output.Dir)
}

// takeReady keeps the new files that may be read now, numbered afresh, in the memory of files.
func (d *Decision) takeReady(files []sources.File, isReady func(path, version string) bool) {
	ordinals := map[string]int{}
	d.Files = files[:0]
	for _, file := range files {
		if isReady == nil || isReady(file.Path, file.WholeVersion()) {
			file.Ordinal = ordinals[file.Split]
			ordinals[file.Split]++
			d.Files = append(d.Files, file)
		}
	}
	d.IsWaiting = len(d.Files) < len(files)
}

// takeRound adds the partitions after the files of their splits.
func (d *Decision) takeRound(round rounds.Round) {
	if round.Files != nil {
		d.Files = sources.NumberBySplit(slices.Concat(d.Files, round.Files))
	}
}

func (r Request) refuse(format string, args ...any) error {
	return &shards.Refusal{Message: display.Escape(r.Output.Dir) + ": " + fmt.Sprintf(format, args...)}
}

func (r Request) refuseDifferent(ctx context.Context, dir string, old, next *shards.Manifest, isSame bool, changedFiles []string) error {
	stored, err := shards.ReadSpec(ctx, dir)
	if err != nil {
		return err
	}
	changes := slices.Concat(settings.Changes(stored, r.Spec, old, next, false), inputChanges(old.Inputs, next.Inputs), changedFiles)
	if isSame {
		changes = []string{fmt.Sprintf("it was built skipping %s, more than --max_bad_records allows", display.Count(old.Rejected, "bad record"))}
	} else if len(changes) == 0 {
		changes = []string{"its description changed, or the input is a pipe"}
	}
	remedy := "--overwrite replaces it"
	if old.Appendable {
		remedy += ", and --append adds new files to it"
	}
	return r.refuse("a different dataset is there: %s; %s", listSome(changes), remedy)
}

func inputChanges(old, next []shards.Input) (changes []string) {
	was := map[[2]string]shards.Input{}
	for _, input := range old {
		was[[2]string{input.Split, input.Name}] = input
	}
	for _, input := range next {
		key := [2]string{input.Split, input.Name}
		if before, known := was[key]; !known {
			changes = append(changes, "the input "+display.Escape(input.Name)+" is new")
		} else if before != input {
			changes = append(changes, "the input "+display.Escape(input.Name)+" changed")
		}
		delete(was, key)
	}
	for _, input := range old {
		if _, gone := was[[2]string{input.Split, input.Name}]; gone {
			changes = append(changes, "the input "+display.Escape(input.Name)+" is gone")
		}
	}
	return changes
}

func listSome(items []string) string {
	const most = 5
	if len(items) > most {
		items = append(items[:most:most], "and "+display.Count(len(items)-most, "more change"))
	}
	return strings.Join(items, ", ")
}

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
