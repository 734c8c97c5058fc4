package decide

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// AddNamedFiles lists in the next manifest more of the files that records name, whose versions are given by path.
// It reports whether one of those was listed as another file.
func (r Request) AddNamedFiles(ctx context.Context, target *publish.Target, added map[string]string) (isAnyOther bool, _ error) {
	m, earlier := &target.Base, target.Base.NamedSeals
	m.NamedFiles = merged(m.NamedFiles)
	var local []string
	for path, version := range added {
		if strings.ContainsRune(path, utf8.RuneError) {
			continue // JSON has changed a name that is not UTF-8
		}
		name := settings.PathName(r.Dir, path)
		was, isListed := m.NamedFiles[name]
		m.NamedFiles[name], isAnyOther = version, isAnyOther || isListed && was != version
		if !storage.IsBucket(path) && version != "" {
			local = append(local, name)
		}
	}
	slices.Sort(local)
	s, err := r.findNamedFiles(ctx, slices.Compact(local))
	if err != nil || len(local) == 0 {
		return isAnyOther, err
	}
	if isSmall := s.isSmall(); !m.Appendable && !isSmall && !target.Confirms {
		m.NamedSeals.Stamp = s.stamp()
	} else if err := r.addSeals(ctx, &m.NamedSeals, s, isSmall); err != nil {
		return false, err
	}
	for _, name := range local {
		was := earlier.Checksums[name]
		isAnyOther = isAnyOther || was != "" && was != m.NamedSeals.Checksums[name]
	}
	return isAnyOther, nil
}

// findNamedFiles gives a file that is missing the version "".
func (r Request) findNamedFiles(ctx context.Context, names []string) (sealing, error) {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = r.pathOf(name)
	}
	infos, err := storage.StatAll(ctx, paths)
	files := make([]sources.File, len(infos))
	for i, info := range infos {
		files[i] = sources.File{Path: paths[i], Size: info.Size, Version: info.Version, Stamp: info.Stamp, IsPipe: info.IsPipe}
	}
	return sealing{files, func(i int) string { return names[i] }}, err
}

// changedNamedFiles words which of the files that a dataset's records named are no longer the same.
// Those of a dataset that takes appends may have been cleared away, or have come late, and its watch does not look.
func (r Request) changedNamedFiles(ctx context.Context, d *Decision) (changes []string, _ error) {
	if r.Ready != nil && !r.Sync || r.Force {
		return nil, nil
	}
	m := d.Current
	s, err := r.findNamedFiles(ctx, slices.Sorted(maps.Keys(m.NamedFiles)))
	if err != nil {
		return nil, err
	}
	hasListedVersion := func(i int) bool { return s.files[i].Version == m.NamedFiles[s.name(i)] }
	changed, err := r.brokenSeals(ctx, d, &m.NamedSeals, s, hasListedVersion)
	if err != nil {
		return nil, err
	}
	for i := range s.files {
		if !hasListedVersion(i) {
			changed = append(changed, i)
		}
	}
	slices.Sort(changed)
	d.isInDoubt = d.isInDoubt || m.NamedSeals.Stamp != "" && m.NamedSeals.Stamp != s.stamp()
	mayComeAndGo := r.Append && (!r.Sync || r.hasLastingInput())
	var late []string
	for _, i := range changed {
		switch path := display.Escape(s.files[i].Path); {
		case mayComeAndGo && s.files[i].Version == "":
		case mayComeAndGo && m.NamedFiles[s.name(i)] == "":
			late = append(late, path)
		default:
			changes = append(changes, "the file "+path+", which a record names, changed")
		}
	}
	if late != nil {
		r.Warn("the record that names " + late[0] + " was left out before that file came, and is not read again (" + display.Count(len(late), "such file") + ")")
	}
	return changes, nil
}
