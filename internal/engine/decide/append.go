package decide

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/settings"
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
	if len(changes) > 0 {
		return r.refuse("cannot append: %s; undo that, or build anew with --append --overwrite", listSome(changes))
	}
	if err := cmp.Or(r.checkTables(old), r.checkFolders(ctx, found)); err != nil {
		return err
	}
	d.takeReady(found.fresh, r.Ready)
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

// checkTables refuses a lookup's table that is not the one which the old records were joined to.
func (r Request) checkTables(old *shards.Manifest) error {
	for _, l := range r.Input.Lookups {
		setting := lookup.TableSetting + l.Name
		if was := old.Settings[setting]; was == "" || was == r.Hashes[setting] || l.Changes != "" {
			continue
		}
		return r.refuse("cannot append: the table of the lookup %s (%s) has changed, and the old records have its old values; "+
			"--append --overwrite builds the dataset anew, and changes: new_records_only on the lookup leaves them as they are",
			display.Quote(l.Name), display.Escape(strings.Join(l.Input.Splits[0].Paths, ", ")))
	}
	return nil
}

// checkFolders refuses a key=value folder that has both lost files and gained some, as one does that is written again.
func (r Request) checkFolders(ctx context.Context, found comparison) error {
	if r.Input.Spool {
		return nil
	}
	gained := map[string]string{}
	for _, file := range found.fresh {
		name := settings.PathName(r.Dir, file.Path)
		gained[keyedFolder(name)] = name
	}
	for _, lost := range found.missing {
		folder := keyedFolder(lost.Name)
		if folder == "" || gained[folder] == "" || !r.isGone(ctx, lost.Name) {
			continue
		}
		return r.refuse("cannot append: the folder %s has lost %s and gained %s, so its records may have been written again; "+
			"--append --overwrite builds the dataset anew, and input.spool: true says that files are deleted once they are read",
			display.Escape(folder), display.Escape(storage.Base(lost.Name)), display.Escape(storage.Base(gained[folder])))
	}
	return nil
}

// keyedFolder returns the innermost key=value folder in a file's name, with those above it, or "".
func keyedFolder(name string) string {
	folders := strings.Split(name, "/")
	for i := len(folders) - 2; i >= 0; i-- {
		if strings.Contains(folders[i], "=") {
			return strings.Join(folders[:i+1], "/")
		}
	}
	return ""
}
