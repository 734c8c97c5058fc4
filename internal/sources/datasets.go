package sources

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/tfds"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

// withoutStrayDatasets notes the splits of the datasets among some files. It leaves out any
// dataset below root if there is raw input too, since that is likely to have been built from it.
func (s *search) withoutStrayDatasets(root string, files []File) []File {
	isDataset := map[string]bool{}
	for _, file := range files {
		if name := storage.Base(file.Path); name == filenames.Info || name == filenames.Features {
			isDataset[storage.Dir(file.Path)] = false
		}
	}
	if len(isDataset) == 0 {
		return files
	}
	for i := range files {
		dir, name := storage.Dir(files[i].Path), storage.Base(files[i].Path)
		if _, hasInfo := isDataset[dir]; hasInfo && IsShardName(name) {
			isDataset[dir], files[i].ownSplit = true, strings.ReplaceAll(container.SplitOf(name), "-", "_")
		} else if hasInfo && slices.Contains(tfdsCompanions, name) {
			files[i].isCompanion = true
		}
	}
	isRaw := func(file File) bool { return !isDataset[storage.Dir(file.Path)] && !isNote(storage.Base(file.Path)) }
	if (s.input.Format == "" || slices.Contains(container.Names(), s.input.Format)) && !slices.ContainsFunc(files, isRaw) {
		return files
	}
	return slices.DeleteFunc(files, func(file File) bool {
		dir := storage.Dir(file.Path)
		if isDataset[dir] && dir != root && storage.Base(file.Path) == filenames.Features {
			s.options.Warn("skipped " + display.Escape(dir) + ", which is a dataset among raw input; to read it, name it")
		}
		return isDataset[dir] && dir != root
	})
}

// tfdsCompanions are what TFDS itself may write beside the usual metadata.
var tfdsCompanions = []string{"LICENSE", "metadata.json", "image.image.json"}

func (s *search) isInDataset(path string) (bool, error) {
	if !isShard(storage.Base(path)) {
		return false, nil
	}
	dir := storage.Dir(path)
	if _, known := s.datasets[dir]; !known {
		_, err := storage.Stat(s.ctx, storage.Join(dir, filenames.Features))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		s.datasets[dir] = err == nil
	}
	return s.datasets[dir], nil
}

// StoredSpec returns the features of a dataset that Recordmill or TFDS wrote, or nil if a spec cannot describe them.
func StoredSpec(ctx context.Context, dir string) (*schema.Spec, error) {
	spec, err := schema.Load(ctx, storage.Join(dir, filenames.Spec), nil)
	if errors.Is(err, fs.ErrNotExist) {
		// The search saw this file. Without it, a dataset that is being replaced would pass for bare records.
		if _, err := storage.Stat(ctx, storage.Join(dir, filenames.Features)); err != nil {
			return nil, err
		}
		return tfds.ReadSpec(ctx, dir)
	} else if errors.As(err, new(schema.Problems)) {
		return nil, errors.New(err.Error()) // this is damage to a dataset, not a mistake in the user's spec
	}
	return spec, err
}

// SharedSpec returns the first dataset's features, with the classes of all, or nil unless every file is a dataset's shard.
func SharedSpec(ctx context.Context, files []File) (shared *schema.Spec, _ error) {
	seen := map[string]bool{}
	for _, file := range files {
		dir := storage.Dir(file.Path)
		if !file.IsInDataset {
			return nil, nil
		} else if seen[dir] {
			continue
		}
		spec, err := StoredSpec(ctx, dir)
		if spec == nil {
			return nil, err
		}
		if len(seen) == 0 {
			shared, spec.Dir = spec, ""
			// Its images have their size already, so nothing is left to follow them.
			for _, leaf := range spec.Leaves() {
				leaf.Feature.Like = schema.LikeNothing
			}
		}
		seen[dir] = true
		addClasses(shared, spec)
	}
	return shared, nil
}

func addClasses(to, from *schema.Spec) {
	labels := map[string]*schema.Feature{}
	for _, leaf := range to.Leaves() {
		labels[leaf.Key] = leaf.Feature
	}
	for _, leaf := range from.Leaves() {
		label, isKnown := labels[leaf.Key], map[string]bool{}
		if label == nil || label.Names == nil {
			continue
		}
		for _, name := range label.Names {
			isKnown[name] = true
		}
		for _, name := range leaf.Feature.Names {
			if !isKnown[name] {
				label.Names, label.NumClasses = append(label.Names, name), 0
			}
		}
	}
}

// IsShardName reports whether a file is named as a dataset's shards are.
func IsShardName(name string) bool { return container.SplitOf(name) != "" }
