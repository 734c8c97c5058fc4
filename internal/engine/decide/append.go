package decide

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/lookup"
	"github.com/recordmill/recordmill/internal/schema"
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
	found, err := r.newFiles(ctx, old, files, inputs)
	if err != nil {
		return err
	}
	changes := slices.Concat(r.Changes((*schema.Spec)(stored), old, &d.Target.Base, true), found.changes, changedFiles)
	changes = append(changes, r.changesOfHeirs((*schema.Spec)(stored), old, &d.Target.Base, found)...)
	if len(changes) > 0 && len(changes) == len(found.changes)+len(changedFiles) {
		return r.refuse("cannot append: %s; undo that, follow it with --sync, or build anew with --append --overwrite", listSome(changes))
	} else if len(changes) > 0 {
		return r.refuse("cannot append: %s; undo that, or build anew with --append --overwrite", listSome(changes))
	}
	compacted, err := r.followCompactions(ctx, old, files, &found)
	if err != nil {
		return err
	}
	if err := cmp.Or(r.checkTables(old, found), r.checkWholeRecords((*schema.Spec)(stored))); err != nil {
		return err
	}
	if err := cmp.Or(r.checkFolders(ctx, found), r.checkRepositories(ctx, found), r.checkSuspects(ctx, old, found)); err != nil {
		return err
	}
	d.noteMoves(found.moves)
	d.takeReady(found.fresh, r.Ready)
	d.Marks = r.marksAfterAppend(old, (*schema.Spec)(stored), &d.Target.Base, found)
	d.UpToDate = r.hasNoNews(d, (*schema.Spec)(stored))
	for _, file := range d.Files {
		d.Change.InputsAdded.Add(r.InputOf(file).Name)
	}
	err = r.extend(d, found.handedOver(old.Inputs), found.missing)
	d.Target.Base.Compacted, d.Missing = compacted, found.missing
	return err
}

func (r Request) hasNoNews(d *Decision, stored *schema.Spec) bool {
	return len(d.Files) == 0 && (r.Round.CanWait || reflect.DeepEqual(r.Topics, d.Current.Topics)) && !r.hasOtherFeatures(stored)
}

func (r Request) hasOtherFeatures(stored *schema.Spec) bool {
	return settings.FeatureChanges(stored.Features, r.Stored().Features, "", false) != nil
}

// extend makes the target the dataset that is there, with some of its inputs and the new files. Missing are those that are no longer found.
func (r Request) extend(d *Decision, staying, missing []shards.Input) error {
	old := d.Current
	added, err := r.Manifest(d.Files)
	if err != nil {
		return err
	}
	d.takeRound(r.Round)
	d.Target = publish.Target{Base: *old, Extends: true}
	base := &d.Target.Base
	base.Inputs, base.Topics = slices.Concat(r.withoutLongGone(staying, missing), added.Inputs), added.Topics
	base.Revisions, base.Compacted = r.Revisions(old.Revisions, d.Files), nil
	if len(base.Inputs) < len(old.Inputs)+len(added.Inputs) {
		forgetUnlisted(base)
	}
	err = r.Fingerprint(base)
	// Old records were made under old settings, so no build from the start may take this dataset for its own.
	base.Fingerprint = settings.Hash(old.Fingerprint, base.Fingerprint)
	return err
}

// mostRemembered is how many spooled files stay listed once they are gone, so that one which is delivered again is known.
const mostRemembered = 10_000

func (r Request) withoutLongGone(inputs, missing []shards.Input) []shards.Input {
	isGone := map[shards.Input]bool{}
	for _, input := range missing {
		if len(missing) > mostRemembered && r.OfSource(input.Source).Input.Spool {
			isGone[input] = true
		}
	}
	excess := len(isGone) - mostRemembered
	return slices.DeleteFunc(slices.Clone(inputs), func(input shards.Input) bool {
		if excess <= 0 || !isGone[input] {
			return false
		}
		excess--
		return true
	})
}

// checkTables refuses a lookup's table or a benchmark that is not the one which the old records have met.
func (r Request) checkTables(old *shards.Manifest, found comparison) error {
	if changed := r.changedStepFiles(old); changed != "" {
		return r.refuse("cannot append: %s, and the old records went through the old one; use --sync, or build anew with --append --overwrite", changed)
	}
	pairs := found.successions(old.Inputs)
	for _, spec := range r.BySource() {
		pairs = append(pairs, succession{spec.SourceName(), spec.SourceName()})
	}
	for _, pair := range pairs {
		if err := r.checkTablesOf(pair, old); err != nil {
			return err
		}
	}
	return nil
}

func (r Request) checkTablesOf(pair succession, old *shards.Manifest) error {
	for _, l := range r.OfSource(pair.heir).Input.Lookups {
		was := old.Settings[features.SourceSetting(pair.former, lookup.TableSetting+l.Name)]
		is := r.Hashes[features.SourceSetting(pair.heir, lookup.TableSetting+l.Name)]
		if was == "" || was == is || l.Changes != "" {
			continue
		}
		return r.refuse("cannot append: the table of the lookup %s (%s) has changed, and the old records have its old values; "+
			"--append --overwrite builds the dataset anew, and changes: new_records_only on the lookup leaves them as they are",
			display.Quote(l.Name), display.Escape(strings.Join(l.Input.Splits[0].Paths, ", ")))
	}
	return nil
}

// checkWholeRecords refuses a new feature where a step goes by the whole record, as equal input would no longer give equal records.
func (r Request) checkWholeRecords(stored *schema.Spec) error {
	if len(r.Stored().Leaves()) <= len(stored.Leaves()) {
		return nil
	}
	steps := []schema.Step{{Kind: "partition", Settings: r.Input.Partition}, {Kind: "dedup", Settings: r.Dedup}, {Kind: "group", Settings: r.Group}}
	for _, source := range r.Input.Sources {
		steps = slices.Insert(steps, 0, schema.Step{Kind: "partition", Settings: source.Input.Partition})
	}
	isGroupedLater := false
	for _, step := range slices.Backward(append(steps, r.Steps...)) {
		isWhole := false
		switch s := step.Settings.(type) {
		case *schema.Group:
			isGroupedLater = isGroupedLater || s != nil
		case *schema.Partition:
			isWhole = s != nil && s.Weights != nil && len(s.By) == 0 && !isGroupedLater
		case *schema.Dedup:
			isWhole = s != nil && len(s.By) == 0 && s.Near == ""
		}
		if isWhole {
			return r.refuse("cannot append: a feature is new and %s goes by the whole record, so a row that came before would not be known again; "+
				"build anew with --append --overwrite, and give %[1]s a key with by, so that features can be added later", step.Kind)
		}
	}
	return nil
}

// checkFolders refuses a key=value folder that has both lost files and gained some, as one does that is written again.
// Files below different values of one key, such as h=1 and h=2, are not the same records.
func (r Request) checkFolders(ctx context.Context, found comparison) error {
	// gained has a new file for each folder, and for each key that comes next below it.
	gained := map[string]map[string]string{}
	for _, file := range found.fresh {
		name := settings.InputName(r.Dir, file.Path)
		for _, folder := range keyedFolders(name) {
			if gained[folder.path] == nil {
				gained[folder.path] = map[string]string{}
			}
			gained[folder.path][folder.nextKey] = name
		}
	}
	for _, lost := range found.missing {
		if r.OfSource(lost.Source).Input.Spool {
			continue
		}
		for _, folder := range keyedFolders(lost.Name) {
			for _, key := range slices.Sorted(maps.Keys(gained[folder.path])) {
				if key != "" && key == folder.nextKey || !r.isGone(ctx, lost.Name) {
					continue
				}
				return r.refuse("cannot append: the folder %s has lost %s and gained %s, so its records may have been written again; "+
					"--append --overwrite builds the dataset anew, and input.spool: true says that files are deleted once they are read",
					display.Escape(folder.path), display.Escape(storage.Base(lost.Name)), display.Escape(storage.Base(gained[folder.path][key])))
			}
		}
	}
	return nil
}

// A keyedFolder is one named key=value. Its nextKey is that of the next such folder on the way to a file, or "".
type keyedFolder struct{ path, nextKey string }

// keyedFolders returns those in a file's name, from the innermost.
func keyedFolders(name string) (keyed []keyedFolder) {
	folders, nextKey := strings.Split(name, "/"), ""
	for i := len(folders) - 2; i >= 0; i-- {
		if key, _, ok := strings.Cut(folders[i], "="); ok {
			keyed = append(keyed, keyedFolder{strings.Join(folders[:i+1], "/"), nextKey})
			nextKey = key
		}
	}
	return keyed
}
