package sources

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A manifest is the little that a search needs of one. Package shards, which lies above this one, has the rest.
type manifest struct {
	Splits []struct {
		Shards []struct {
			Name  string
			Bytes int64
		}
	}
}

// settleDatasets replaces the files that a walk has found in each of Recordmill's datasets with those of one version
// of it, since a build may have published another during the walk. It returns, by folder, why a dataset cannot be read.
// That is left to the caller because the dataset may turn out to be no input.
func (s *search) settleDatasets(root string, glob []string, files []File) ([]File, map[string]error) {
	if s.input.Format != "" && !slices.Contains(container.Names(), s.input.Format) {
		return files, nil
	}
	isCandidate := map[string]bool{}
	for _, file := range files {
		if name := storage.Base(file.Path); isShard(name) || name == filenames.Features {
			isCandidate[storage.Dir(file.Path)] = true
		}
	}
	matches := func(path string) bool {
		matched, _ := matchGlob(glob, segmentsBelow(root, path))
		return matched && !isMarker(storage.Base(path), s.input.ReadyMarker)
	}
	faults, isSettled := map[string]error{}, map[string]bool{}
	var settled []File
	for _, dir := range slices.Sorted(maps.Keys(isCandidate)) {
		// A glob that picks some shards asks for a part.
		mustBeWhole := matches(storage.Join(dir, filenames.Manifest)) && !s.options.AllowPartial
		listing, err := s.listDataset(dir, mustBeWhole)
		if err != nil {
			faults[dir] = err
			continue
		}
		isSettled[dir] = listing != nil
		for _, name := range slices.Sorted(maps.Keys(listing)) {
			if info := listing[name]; !info.IsDir && matches(info.Path) {
				settled = append(settled, newFile(info, root))
			}
		}
	}
	if settled == nil {
		return files, faults
	}
	files = slices.DeleteFunc(files, func(file File) bool { return isSettled[storage.Dir(file.Path)] })
	return append(files, settled...), faults
}

// isOwnDataset tells a folder that Recordmill wrote from TFDS's, and from one with a spec or a manifest of the user's.
func isOwnDataset(listing storage.Listing) bool {
	return listing.Has(filenames.Spec) && listing.Has(filenames.Features)
}

// listDataset returns one version of the files in dir, or nil if that is no dataset of Recordmill's.
func (s *search) listDataset(dir string, mustBeWhole bool) (storage.Listing, error) {
	listing, err := storage.ListByName(s.ctx, dir)
	if err == nil && mustBeWhole && !isOwnDataset(listing) && listing.Has(filenames.Info) {
		err = checkNumbered(dir, listing)
	}
	if err != nil || !isOwnDataset(listing) {
		return nil, err
	}
	listing, err = storage.ListSettled(s.ctx, dir, func(listing storage.Listing) error {
		if !mustBeWhole {
			return nil
		}
		return s.checkWhole(dir, listing)
	})
	if err == nil && listing.Has(filenames.Features) {
		s.datasets[dir] = true
	}
	return listing, err
}

var numberedShard = regexp.MustCompile(`^(.+-)(\d{5,6})-of-(\d{5,6})$`)

// checkNumbered holds a dataset of TFDS's to the totals in its shards' names.
func checkNumbered(dir string, listing storage.Listing) error {
	isChecked := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(listing)) {
		parts := numberedShard.FindStringSubmatch(name)
		if parts == nil || !isShard(name) || isChecked[parts[1]+parts[3]] {
			continue
		}
		isChecked[parts[1]+parts[3]] = true
		total, _ := strconv.Atoi(parts[3])
		for number := range total {
			if shard := fmt.Sprintf("%s%0*d-of-%s", parts[1], len(parts[2]), number, parts[3]); !listing.Has(shard) {
				return &DataError{fmt.Sprintf("%s is no whole dataset: its shard %s is missing; to read its shards as they are, name them with a glob",
					display.Escape(dir), display.Escape(shard))}
			}
		}
	}
	return nil
}

// checkWhole holds a dataset's shards to its manifest.
func (s *search) checkWhole(dir string, listing storage.Listing) error {
	refuse := func(format string, args ...any) error {
		return &DataError{fmt.Sprintf("%s is no whole dataset: %s; to read its shards as they are, name them with a glob",
			display.Escape(dir), fmt.Sprintf(format, args...))}
	}
	if !listing.Has(filenames.Manifest) {
		return refuse("it has no %s, so a build is publishing it, or was stopped in that", filenames.Manifest)
	}
	var m manifest
	if err := storage.ReadJSON(s.ctx, storage.Join(dir, filenames.Manifest), &m); err != nil {
		return err
	}
	isListed := map[string]bool{}
	for _, split := range m.Splits {
		for _, shard := range split.Shards {
			isListed[shard.Name] = true
			if !listing.Has(shard.Name) {
				return refuse("its shard %s is missing", display.Escape(shard.Name))
			}
			if size := listing[shard.Name].Size; size != shard.Bytes {
				return refuse("its shard %s has %s, and the manifest says %s",
					display.Escape(shard.Name), display.Count(size, "byte"), display.Number(shard.Bytes))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(listing)) {
		if listing.Has(name) && holdsRecords(name) && !isListed[name] {
			return refuse("%s is a stray shard, which the manifest does not list", display.Escape(name))
		}
	}
	return nil
}

// holdsRecords reports whether a search would take a file of this name for one of a dataset's shards.
func holdsRecords(name string) bool {
	isLeftOut := filenames.IsMetadata(name) || isHidden(name) || isUnfinished(name)
	return !isLeftOut && (isShard(name) || slices.Contains(container.Names(), formatByName(name)))
}
