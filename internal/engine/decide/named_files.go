package decide

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// AddNamedFiles lists in a manifest more of the files that records name, whose versions are given by path.
// It reports whether one of those was listed as another file.
func (r Request) AddNamedFiles(ctx context.Context, m *shards.Manifest, added map[string]string) (isAnyOther bool) {
	versions, isAdded := merged(m.NamedFiles), map[string]bool{}
	for path, version := range added {
		if strings.ContainsRune(path, utf8.RuneError) {
			continue // JSON has changed a name that is not UTF-8
		}
		name := settings.PathName(r.Dir, path)
		was, isListed := m.NamedFiles[name]
		versions[name], isAdded[name] = version, true
		isAnyOther = isAnyOther || isListed && was != version
	}
	m.NamedFiles = versions
	var lookalikes storage.Lookalikes
	for name, version := range versions {
		lookalikes.Add(r.pathOf(name), version)
	}
	var toSeal []string
	for name, version := range versions {
		if isSealed := m.NamedSeals[name] != ""; isSealed && isAdded[name] || !isSealed && lookalikes.Has(version) {
			toSeal = append(toSeal, name)
		}
	}
	seals := merged(m.NamedSeals)
	for name, now := range r.sealNamedFiles(ctx, m, toSeal) {
		was := seal(seals[name])
		seals[name], isAnyOther = string(now), isAnyOther || was != "" && was.checksum() != now.checksum()
	}
	m.NamedSeals = seals
	return isAnyOther
}

// sealNamedFiles returns today's seals by name. It leaves out the files that do not have their listed versions.
func (r Request) sealNamedFiles(ctx context.Context, m *shards.Manifest, names []string) map[string]seal {
	var files []sources.File
	var listed []seal
	var found []string
	for _, name := range names {
		if info, err := storage.Stat(ctx, r.pathOf(name)); err == nil && info.Version == m.NamedFiles[name] {
			files = append(files, sources.File{Path: info.Path, Size: info.Size, Version: info.Version})
			listed, found = append(listed, seal(m.NamedSeals[name])), append(found, name)
		}
	}
	seals := map[string]seal{}
	for i, now := range r.sealAll(ctx, files, listed, max(len(names), len(m.NamedSeals))) {
		if now != "" {
			seals[found[i]] = now
		}
	}
	return seals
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
	changed = append(changed, r.namedFilesWithOtherContent(ctx, m)...)
	slices.Sort(changed)
	var late []string
	for _, path := range changed {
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

// namedFilesWithOtherContent returns the paths of those that have kept their versions.
func (r Request) namedFilesWithOtherContent(ctx context.Context, m *shards.Manifest) (paths []string) {
	for name, now := range r.sealNamedFiles(ctx, m, slices.Collect(maps.Keys(m.NamedSeals))) {
		if now.checksum() != seal(m.NamedSeals[name]).checksum() {
			paths = append(paths, r.pathOf(name))
		}
	}
	return paths
}
