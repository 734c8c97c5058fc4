package decide

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// AddNamedFiles lists in a manifest more of the files that records name, whose versions are given by path.
// It reports whether one of those was listed as another file.
func AddNamedFiles(m *shards.Manifest, specDir string, added map[string]string) (isAnyOther bool) {
	listed := newListedIDs(m.NamedFileIDs)
	versions, ids := merged(m.NamedFiles), merged(m.NamedFileIDs)
	for path, version := range added {
		if strings.ContainsRune(path, utf8.RuneError) {
			continue // JSON has changed a name that is not UTF-8
		}
		name := settings.PathName(specDir, path)
		if was, isListed := m.NamedFiles[name]; isListed && was != version {
			isAnyOther = true
		}
		versions[name] = version
		if ids[name] != "" {
			ids[name] = storage.FileID(path, version)
			isAnyOther = isAnyOther || listed.isExchanged(name, ids[name])
		}
	}
	addIDsOfLookalikes(ids, versions, cmp.Or(specDir, "."))
	m.NamedFiles, m.NamedFileIDs = versions, ids
	return isAnyOther
}

func addIDsOfLookalikes(ids, versions map[string]string, specDir string) {
	var lookalikes storage.Lookalikes
	for name, version := range versions {
		lookalikes.Add(storage.Resolve(specDir, name), version)
	}
	for name, version := range versions {
		if ids[name] == "" && lookalikes.Has(version) {
			ids[name] = storage.FileID(storage.Resolve(specDir, name), version)
		}
	}
}

// changedNamedFiles words which of the files that a dataset's records named are no longer the same.
// Those of a dataset that takes appends may have been cleared away, or have come late, and its watch does not look.
func (r Request) changedNamedFiles(ctx context.Context, m *shards.Manifest) (changes []string, err error) {
	if r.Ready != nil && !r.Sync || r.Force {
		return nil, nil
	}
	versions := map[string]string{}
	for name, version := range m.NamedFiles {
		versions[r.pathOf(name)] = version
	}
	changed, err := storage.Changed(ctx, versions)
	changed = append(changed, r.exchangedNamedFiles(m)...)
	slices.Sort(changed)
	var late []string
	for _, path := range slices.Compact(changed) {
		if r.Append && (!r.Sync || r.hasLastingInput()) {
			if _, err := storage.Stat(ctx, path); err != nil {
				continue
			} else if versions[path] == "" {
				late = append(late, display.Escape(path))
				continue
			}
		}
		changes = append(changes, "the file "+display.Escape(path)+", which a record names, changed")
	}
	if late != nil {
		r.Warn("the record that names " + late[0] + " was left out before that file came, and is not read again (" + display.Count(len(late), "such file") + ")")
	}
	return changes, err
}

func (r Request) exchangedNamedFiles(m *shards.Manifest) (paths []string) {
	listed := newListedIDs(m.NamedFileIDs)
	for name := range m.NamedFileIDs {
		if path := r.pathOf(name); listed.isExchanged(name, storage.FileID(path, m.NamedFiles[name])) {
			paths = append(paths, path)
		}
	}
	return paths
}
