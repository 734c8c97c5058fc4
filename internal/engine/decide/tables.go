package decide

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/delta"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/hub"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A tableAppend works out which files of one Delta table have rows that a dataset lacks. Files go by their paths below its folder.
type tableAppend struct {
	// held has the files all of whose rows the dataset has.
	held map[string]bool
	// madeBy and endedBy have the compaction that wrote a file, and the one that replaced it.
	madeBy, endedBy map[string]*delta.Compaction
}

// hasAny reports whether the dataset has any of a file's rows.
func (t *tableAppend) hasAny(name string) bool {
	return t.held[name] || t.madeBy[name] != nil && slices.ContainsFunc(t.madeBy[name].From, t.hasAny)
}

// addLacking adds files that have just those of a file's rows which the dataset lacks, with those of the files made beside it.
func (t *tableAppend) addLacking(lacking map[string]bool, name string) {
	if !t.hasAny(name) {
		lacking[name] = true
	} else if !t.held[name] {
		for _, from := range t.madeBy[name].From {
			t.addLacking(lacking, from)
		}
	}
}

// lastsIn reports whether all the rows of a file are still in some live ones.
func (t *tableAppend) lastsIn(live map[string]bool, name string) bool {
	isLost := func(into string) bool { return !t.lastsIn(live, into) }
	return live[name] || t.endedBy[name] != nil && !slices.ContainsFunc(t.endedBy[name].Into, isLost)
}

// followCompactions changes the fresh files of Delta tables, so that none has rows which the dataset already has.
// It returns the next manifest's Compacted.
func (r Request) followCompactions(ctx context.Context, old *shards.Manifest, files []sources.File, found *comparison) (map[string]string, error) {
	compacted := maps.Clone(old.Compacted)
	if compacted == nil {
		compacted = map[string]string{}
	}
	type table struct{ dir, source, split string }
	isDone := map[table]bool{}
	for _, file := range slices.Clone(found.fresh) {
		if own := (table{file.Table.Dir, file.Source, file.Split}); own.dir != "" && !isDone[own] {
			isDone[own] = true
			isOwn := func(f sources.File) bool { return own == table{f.Table.Dir, f.Source, f.Split} }
			others := slices.DeleteFunc(slices.Clone(found.fresh), isOwn)
			fresh, err := r.freshOfTable(ctx, old, slices.DeleteFunc(slices.Clone(files), func(f sources.File) bool { return !isOwn(f) }), compacted)
			if err != nil {
				return nil, err
			}
			found.fresh = sources.NumberBySplit(append(others, fresh...))
		}
	}
	isOfTable := func(input shards.Input) bool { return compacted[input.Name] != "" }
	found.missing = slices.DeleteFunc(found.missing, isOfTable)
	return compacted, nil
}

// The values of a manifest's Compacted.
const (
	replacedFile = "replaced"
	coveredFile  = "covered"
)

// freshOfTable takes the live files of one table that a split reads.
func (r Request) freshOfTable(ctx context.Context, old *shards.Manifest, files []sources.File, compacted map[string]string) (fresh []sources.File, _ error) {
	dir := files[0].Table.Dir
	prefix := settings.InputName(r.Dir, dir) + "/"
	t, err := readTableAppend(ctx, dir, heldBelow(old, prefix))
	if err != nil {
		return nil, err
	}
	live, err := sources.LiveFiles(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(t.held)) {
		switch {
		case live[name] || compacted[prefix+name] == replacedFile:
		case t.lastsIn(live, name) || r.OfSource(files[0].Source).Input.Spool:
			compacted[prefix+name] = replacedFile
		default:
			return nil, r.refuse("cannot append: the Delta table %s no longer has %s, so its rows were deleted or written again; "+
				"follow that with --sync, or set input.spool: true if old rows only expire", display.Escape(dir), display.Escape(name))
		}
	}
	isTaken := map[string]bool{}
	for _, file := range files {
		own, _ := storage.Below(dir, file.Path)
		lacking := map[string]bool{}
		if t.addLacking(lacking, own); !lacking[own] && !t.held[own] {
			compacted[prefix+own] = coveredFile
		}
		for _, name := range slices.Sorted(maps.Keys(lacking)) {
			if isTaken[name] {
				continue
			}
			next := file
			if name != own {
				compacted[prefix+name] = replacedFile
				next, err = file.Sibling(ctx, name)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil, r.refuse("cannot append: %s has both old and new rows, and the files that it was made of have been vacuumed; use --sync",
					display.Escape(file.Path))
			} else if err != nil {
				return nil, err
			}
			fresh, isTaken[name] = append(fresh, next), true
		}
	}
	return fresh, nil
}

func heldBelow(old *shards.Manifest, prefix string) map[string]bool {
	names, held := slices.Collect(maps.Keys(old.Compacted)), map[string]bool{}
	for _, input := range old.Inputs {
		names = append(names, input.Name)
	}
	for _, name := range names {
		if below, ok := strings.CutPrefix(name, strings.TrimPrefix(prefix, "./")); ok {
			held[below] = true
		}
	}
	return held
}

func readTableAppend(ctx context.Context, dir string, held map[string]bool) (*tableAppend, error) {
	t := &tableAppend{held: held, madeBy: map[string]*delta.Compaction{}, endedBy: map[string]*delta.Compaction{}}
	compactions, err := delta.Compactions(ctx, dir)
	for _, c := range compactions {
		// A file that is written again under an old name, as by a restore, would make a loop.
		if slices.ContainsFunc(c.Into, func(name string) bool { return t.endedBy[name] != nil || slices.Contains(c.From, name) }) {
			continue
		}
		for _, name := range c.From {
			t.endedBy[name] = &c
		}
		for _, name := range c.Into {
			t.madeBy[name] = &c
		}
	}
	return t, err
}

// checkRepositories refuses a dataset on the Hub that has both lost files and gained some, as one does that is uploaded again.
func (r Request) checkRepositories(ctx context.Context, found comparison) error {
	gained := map[string]string{}
	for _, file := range found.fresh {
		if p, isOnHub := hub.Parse(file.Path); isOnHub && file.Table.Dir == "" && !r.OfSource(file.Source).Input.Spool {
			gained[p.Repository] = file.Path
		}
	}
	for _, input := range found.missing {
		lost, _ := hub.Parse(input.Name)
		now, hasGained := hub.Parse(gained[lost.Repository])
		lost.Commit = now.Commit
		if hasGained && r.isGone(ctx, lost.String()) {
			return r.refuse("cannot append: %s is gone and %s is new, so its records may have been uploaded again; follow that with --sync",
				display.Escape(input.Name), display.Escape(now.File))
		}
	}
	return nil
}
