package decide

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// underListedNames returns the inputs of some files, each under the name by which a dataset already lists that file, if it does.
func (r Request) underListedNames(ctx context.Context, old *shards.Manifest, files []sources.File, inputs []shards.Input) []shards.Input {
	isPresent, isListed := map[string]bool{}, map[string]bool{}
	for _, input := range inputs {
		isPresent[input.Name] = true
	}
	var names storage.RealNames
	byIdentity, byVersion := map[string]string{}, map[string][]string{}
	for _, input := range slices.Concat(old.Inputs, old.Inherited) {
		isListed[input.Name] = true
		if !isPresent[input.Name] {
			byIdentity[names.File(r.pathOf(input.Name))] = input.Name
			byVersion[input.Version] = append(byVersion[input.Version], input.Name)
		}
	}
	if len(byIdentity) == 0 {
		return inputs
	}
	inputs = slices.Clone(inputs)
	for i := range inputs {
		if isListed[inputs[i].Name] {
			continue
		}
		identity := names.File(files[i].Path)
		name := byIdentity[identity]
		// A name that was relative to the spec leads nowhere once the spec has moved.
		for _, former := range byVersion[inputs[i].Version] {
			if name == "" && !isPresent[former] && strings.HasSuffix(identity, "/"+former) && r.isGone(ctx, former) && !r.differs(ctx, files[i], old.Checksums[former]) {
				name = former
			}
		}
		inputs[i].Name, isPresent[name] = cmp.Or(name, inputs[i].Name), true
	}
	return inputs
}

// withHiddenChanges gives another version to each input that has its listed one, and yet other content.
// That comes of renames among files of one size and time, so it looks only where a version has both lost a name and gained one.
func (r Request) withHiddenChanges(ctx context.Context, old *shards.Manifest, files []sources.File, inputs []shards.Input) []shards.Input {
	if old.Checksums == nil {
		return inputs
	}
	hasLost, hasGained := versionsOfOthers(old.Inputs, inputs), versionsOfOthers(inputs, old.Inputs)
	inputs = slices.Clone(inputs)
	for i, input := range inputs {
		if hasLost[input.Version] && hasGained[input.Version] && r.differs(ctx, files[i], old.Checksums[input.Name]) {
			inputs[i].Version += " with other content"
		}
	}
	return inputs
}

// versionsOfOthers returns those of the inputs whose names are not among some known ones.
func versionsOfOthers(inputs, known []shards.Input) map[string]bool {
	isKnown, versions := map[string]bool{}, map[string]bool{}
	for _, input := range known {
		isKnown[input.Name] = true
	}
	for _, input := range inputs {
		if !isKnown[input.Name] {
			versions[input.Version] = true
		}
	}
	return versions
}

func (r Request) pathOf(name string) string { return storage.Resolve(cmp.Or(r.Dir, "."), name) }

// isGone is also true of a file that has been emptied, as a rotated log is.
func (r Request) isGone(ctx context.Context, name string) bool {
	info, err := storage.Stat(ctx, r.pathOf(name))
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Size == 0
}

// WithNamedFiles returns a manifest's list of the files that records name, with more that are given by path.
// It reports whether one of those was listed with another version.
func WithNamedFiles(listed map[string]string, specDir string, added map[string]string) (all map[string]string, isAnyOther bool) {
	all = merged(listed)
	for path, version := range added {
		if strings.ContainsRune(path, utf8.RuneError) {
			continue // JSON has changed a name that is not UTF-8
		}
		name := settings.PathName(specDir, path)
		was, isListed := listed[name]
		all[name], isAnyOther = version, isAnyOther || isListed && was != version
	}
	return all, isAnyOther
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
