package decide

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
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

func (r Request) pathOf(name string) string { return storage.Resolve(cmp.Or(r.Dir, "."), name) }

// isGone is also true of a file that has been emptied, as a rotated log is.
func (r Request) isGone(ctx context.Context, name string) bool {
	info, err := storage.Stat(ctx, r.pathOf(name))
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Size == 0
}
