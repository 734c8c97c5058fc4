package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

// recordFiles are the files that an argument stands for.
type recordFiles struct {
	files []string
	// manifest is set for a dataset's folder, and counts then holds the records of each file.
	manifest *shards.Manifest
	counts   []int64
	// lacksManifest says that the folder is what is left of a dataset.
	lacksManifest bool
}

// optionalSpec checks the arguments of a command that reads records, and loads its spec if it was given one.
func optionalSpec(ctx context.Context, specPath string, paths []string) (*specs.Spec, error) {
	if len(paths) == 0 {
		return nil, usageError("give a dataset's folder, or TFRecord or ArrayRecord files")
	}
	if err := checkPaths(paths...); err != nil || specPath == "" {
		return nil, err
	}
	spec, err := loadSpec(ctx, specPath, nil)
	if err != nil {
		return nil, err
	}
	return spec.Stored(), nil
}

// findRecords returns the files of a dataset, a folder or a glob: all, or those of one split.
func findRecords(ctx context.Context, c *console, path, split string) (found recordFiles, err error) {
	found.manifest, err = shards.ReadManifest(ctx, path)
	if err == nil {
		return found, found.addShards(path, split)
	} else if !errors.Is(err, shards.ErrNoDataset) && !errors.Is(err, syscall.ENOTDIR) {
		return found, err
	}
	if dataset := datasetBelow(ctx, path); dataset != "" {
		c.warn(display.Escape(path) + " is read as bare files, with no manifest or spec; did you mean " + display.Escape(dataset) + "?")
	}
	search := &specs.Spec{Input: specs.Input{Splits: []specs.Split{{Name: specs.DefaultSplit, Paths: []string{path}}}}}
	files, err := sources.Find(ctx, search, sources.FindOptions{Warn: c.warn})
	if err != nil {
		return found, err
	}
	if _, err = storage.Stat(ctx, storage.Join(path, filenames.Spec)); err == nil {
		_, err = storage.Stat(ctx, storage.Join(path, filenames.Features))
	}
	found.lacksManifest = err == nil
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return found, err
	}
	for _, file := range files {
		if split == "" || strings.Contains(storage.Base(file.Path), "-"+split+".") {
			found.files = append(found.files, file.Path)
		}
	}
	if found.files == nil {
		return found, usageError("no file's name in " + display.Escape(path) + " has the split " + display.Quote(split))
	}
	return found, nil
}

// datasetBelow returns a dataset in a local folder such as out or out/NAME, which is easily taken for the dataset's own.
func datasetBelow(ctx context.Context, dir string) string {
	if storage.IsBucket(dir) {
		return ""
	}
	for _, levels := range []string{"*/", "*/*/"} {
		manifests, _ := fs.Glob(os.DirFS(dir), levels+filenames.Manifest) // fails only on a bad pattern
		for _, manifest := range slices.Backward(manifests) {
			dataset := storage.Dir(storage.Join(dir, manifest))
			if _, err := shards.ReadManifest(ctx, dataset); err == nil {
				return dataset
			}
		}
	}
	return ""
}

func (f *recordFiles) addShards(dir, only string) error {
	for _, split := range f.manifest.Splits {
		for i := 0; i < len(split.Shards) && (only == "" || only == split.Name); i++ {
			f.files, f.counts = append(f.files, storage.Join(dir, split.Shards[i].Name)), append(f.counts, split.Shards[i].Records)
		}
	}
	return checkSplit(dir, f.manifest.Splits, only)
}

// checkSplit fails unless the name is empty, or that of one of a dataset's splits.
func checkSplit(dir string, splits []shards.Split, name string) error {
	var names []string
	for _, split := range splits {
		names = append(names, split.Name)
	}
	if name == "" || slices.Contains(names, name) {
		return nil
	}
	return usageError(display.Escape(dir) + " has no split " + display.Quote(name) + "; it has " + display.Escape(cmp.Or(strings.Join(names, ", "), "none")))
}
