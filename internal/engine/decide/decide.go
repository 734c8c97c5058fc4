// Package decide compares what a build was asked for with the dataset that is there,
// and says what is to be done: nothing, a new dataset, an append, or a refusal.
package decide

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/rounds"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A Request is what a build was asked for.
type Request struct {
	settings.Values
	Round            rounds.Round
	Overwrite, Force bool
	Allowance        rejects.Allowance
	// Sync goes with Append. Tie and GrowsExactly are then as the program gives them.
	Sync         bool
	Tie          string
	GrowsExactly func(hasDeletions bool) bool
	// Ledger is that of the dataset that is there, if it may be gone on from.
	Ledger *ledger.Ledger
	// Ready, if set, says whether a file that the dataset does not have yet may be read.
	Ready func(path, version string) bool
	Warn  func(string)
}

// A Decision is what a build is to do.
type Decision struct {
	// Current is the dataset that is there, unless it is to be replaced.
	Current  *shards.Manifest
	UpToDate bool
	// IsAmended says that Current has been told of files that were moved or copied, and so must be written even if it is up to date.
	IsAmended bool
	// Files are to be converted, and IsWaiting says that others were not ready.
	Files     []sources.File
	IsWaiting bool
	Target    publish.Target
	// Missing has the inputs that an append no longer finds.
	Missing []shards.Input

	// Change names the inputs that come and go, and Marks are for the next ledger.
	Change shards.Change
	Marks  ledger.Marks
	// Unlisted has the inputs whose records a sync takes out, and Gone those of them that it does not read again.
	Unlisted, Gone []shards.Input
	// synced has all the files whose records a dataset holds after a sync.
	synced []sources.File
	// isInDoubt says that some file is not the one that was read, and that no checksum tells whether it is a copy.
	isInDoubt bool
}

// Decide returns what to do with the input's files, given what stands in the folder dir.
func (r Request) Decide(ctx context.Context, dir string, existing publish.Existing, files []sources.File) (d Decision, err error) {
	if err := r.checkSharedFiles(files); err != nil {
		return d, err
	}
	d.Current, r.Topics = existing.Manifest, r.Round.Topics
	if d.Target.Base, err = r.Manifest(files); err != nil {
		return d, err
	}
	input := sealing{files: files}
	stamp, isSmall := input.stamp(), input.isSmall()
	old, known := existing.Manifest, d.Target.Base
	var changedFiles []string
	if old != nil {
		if changedFiles, err = r.compareFiles(ctx, &d, files, &known); err != nil {
			return d, err
		}
		d.isInDoubt = d.isInDoubt || old.Stamp != "" && old.Stamp != stamp
	}
	hasFingerprint := old != nil && old.Fingerprint == known.Fingerprint
	// A sync looks further than the fingerprint.
	isSame := hasFingerprint && (!r.Sync || r.Overwrite) && !r.Force && changedFiles == nil && !slices.ContainsFunc(files, func(f sources.File) bool { return f.IsPipe })
	mayStand := isSame && existing.Damage == "" && (r.Append || r.Allowance.Allows(old.Rejected, old.AllAccounts().Read-old.Rejected))
	switch {
	case mayStand && !d.isInDoubt:
		d.UpToDate = true
	case mayStand && !r.Append:
		r.confirm(&d, files)
	case old == nil || r.Overwrite:
		d.takeReady(files, r.Ready)
		if d.IsWaiting {
			d.Target.Base, err = r.Manifest(d.Files)
		}
		d.takeRound(r.Round)
		d.Current, d.Target.MayBeEmpty = nil, r.Round.FixesStart
		d.Target.Repairs = old != nil && old.Fingerprint == d.Target.Base.Fingerprint
		d.UpToDate = len(d.Files) == 0 && r.Ready != nil && !r.Round.FixesStart
		d.Marks.Ways = r.ways(&d.Target.Base)
		d.noteAdded(d.Target.Base.Inputs)
		if old != nil && old.Deletions != nil && !d.UpToDate {
			r.Warn("the new dataset does not obey the old one's rules of deletion: " + display.Escape(strings.Join(old.Deletions, "; ")))
		}
	case existing.Damage != "":
		err = r.refuse("the dataset is damaged: %s; --overwrite builds it anew", display.Escape(existing.Damage))
	case r.Sync:
		err = r.decideSync(ctx, dir, &d, files, known.Inputs, changedFiles)
	case r.Append:
		err = r.decideAppend(ctx, dir, &d, files, known.Inputs, changedFiles)
	default:
		err = r.refuseDifferent(ctx, dir, old, &known, isSame, changedFiles)
	}
	if err != nil || d.UpToDate {
		return d, err
	}
	if err := existing.CheckChangeable(r.Output.Dir); err != nil {
		return d, err
	}
	if err := r.inherit(ctx, dir, &d); err != nil {
		return d, err
	}
	return d, r.sealInputs(ctx, &d, stamp, isSmall)
}

// compareFiles gives a manifest of today's files the fingerprint that the dataset has if they are its own.
// It words which of the files that records name have changed.
func (r Request) compareFiles(ctx context.Context, d *Decision, files []sources.File, known *shards.Manifest) (changes []string, err error) {
	known.Inputs = slices.Clone(r.underListedNames(ctx, d.Current, files, known.Inputs))
	if err := r.markHiddenChanges(ctx, d, files, known.Inputs); err != nil {
		return nil, err
	}
	if changes, err = r.changedNamedFiles(ctx, d); err != nil {
		return nil, err
	}
	return changes, r.Fingerprint(known)
}

// confirm has the input converted again, to see whether it still gives the dataset that is there.
func (r Request) confirm(d *Decision, files []sources.File) {
	r.Warn("the input has its old sizes and times, but has been copied or replaced, and is read again to see whether the dataset is up to date")
	d.takeReady(files, nil)
	d.takeRound(r.Round)
	d.Current = nil
	d.Target.Repairs, d.Target.Confirms, d.Target.MayReplace = true, true, r.Overwrite
}

// takeReady keeps the new files that may be read now, numbered afresh, in the memory of files.
func (d *Decision) takeReady(files []sources.File, isReady func(path, version string) bool) {
	ordinals := map[string]int{}
	d.Files = files[:0]
	for _, file := range files {
		// A table's log lists only files that are whole.
		if isReady == nil || file.Table.Dir != "" || isReady(file.Path, file.WholeVersion()) {
			file.Ordinal = ordinals[file.Split]
			ordinals[file.Split]++
			d.Files = append(d.Files, file)
		}
	}
	d.IsWaiting = len(d.Files) < len(files)
}

func (d *Decision) noteAdded(inputs []shards.Input) {
	for _, input := range inputs {
		d.Change.InputsAdded.Add(input.Name)
	}
}

// takeRound adds the partitions after the files of their splits.
func (d *Decision) takeRound(round rounds.Round) {
	if round.Files != nil {
		d.Files = sources.NumberBySplit(slices.Concat(d.Files, round.Files))
	}
	for _, partition := range round.Files {
		d.Change.InputsAdded.Add(partition.Name())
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
	changes := slices.Concat(r.Changes((*schema.Spec)(stored), old, next, false), inputChanges(old.Inputs, next.Inputs), changedFiles)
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
