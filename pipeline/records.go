package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// recordFiles are the files that an argument stands for.
type recordFiles struct {
	files []recordFile
	// dataset is set for a dataset's folder.
	dataset *shards.Snapshot
	// lacksManifest says that the folder is what is left of a dataset.
	lacksManifest bool
}

// A recordFile is one version of a file of records.
type recordFile struct {
	path   string
	size   int64
	isPipe bool
	// records is known only for a dataset's shard.
	records int64
	open    func(offset, length int64) (io.ReadCloser, error)
	// shard has the spec too, for a dataset's shard.
	shard shardfile.File
}

// recordsFrom is container.OpenAt for any shard.
func (f recordFile) recordsFrom(stream io.Reader, index int64) (_ container.Reader, passed int64, _ error) {
	if !f.shard.HoldsExamples() {
		records, err := f.shard.Records(stream)
		if err == nil {
			passed, err = container.Skip(records, index)
		}
		return records, passed, err
	}
	var seekable io.ReaderAt
	if !f.isPipe && index > 0 {
		seekable = feed.File{Size: f.size, Open: f.open}
	}
	return container.OpenAt(stream, seekable, f.size, index)
}

// optionalSpec checks the arguments of a command that reads records, and loads its spec if it was given one.
func optionalSpec(ctx context.Context, specPath string, paths []string) (*schema.Spec, error) {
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
	return operators.Stored(spec), nil
}

// findRecords returns the files of a dataset, a folder or a glob: all, or those of one split.
func findRecords(ctx context.Context, c *console, path, split string) (recordFiles, error) {
	dataset, err := shards.ReadSnapshot(ctx, path)
	if isNoDataset(err) {
		return findBareFiles(ctx, c, path, split)
	} else if err != nil {
		return recordFiles{}, err
	}
	found := recordFiles{dataset: dataset, files: shardsOf(ctx, dataset, path, split)}
	return found, checkSplit(path, dataset.Manifest.Splits, split)
}

// isNoDataset reports whether reading a dataset failed because its path is a file, a glob or some other folder.
func isNoDataset(err error) bool {
	return errors.Is(err, shards.ErrNoDataset) || errors.Is(err, syscall.ENOTDIR)
}

func findBareFiles(ctx context.Context, c *console, path, split string) (found recordFiles, err error) {
	if dataset := datasetBelow(ctx, path); dataset != "" {
		c.warn(display.Escape(path) + " is read as bare files, with no manifest or spec; did you mean " +
			display.Escape(dataset) + "?")
	}
	search := &schema.Spec{Input: schema.Input{Splits: []schema.Split{{Name: schema.DefaultSplit, Paths: []string{path}}}}}
	files, err := sources.Find(ctx, search, sources.FindOptions{Warn: c.warn, AllowPartial: true})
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
			found.files = append(found.files, bareFile(ctx, file))
		}
	}
	if found.files == nil {
		return found, usageError("no file's name in " + display.Escape(path) + " has the split " + display.Quote(split))
	}
	return found, nil
}

func bareFile(ctx context.Context, file sources.File) recordFile {
	open := func(offset, length int64) (io.ReadCloser, error) {
		if file.Path == sources.StandardInput {
			return io.NopCloser(os.Stdin), nil
		}
		return storage.Open(ctx, file.Path, file.Version, offset, length)
	}
	return recordFile{path: file.Path, size: file.Size, isPipe: file.IsPipe, open: open}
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

// shardsOf returns the shards of one split, or of all.
func shardsOf(ctx context.Context, dataset *shards.Snapshot, dir, only string) (files []recordFile) {
	spec, _ := dataset.Spec() // whoever reads the records meets that error
	open := func(path string, offset int64) (io.ReadCloser, error) {
		return dataset.Open(ctx, storage.Base(path), offset, -1)
	}
	for _, split := range dataset.Manifest.Splits {
		if only != "" && only != split.Name {
			continue
		}
		for _, shard := range split.Shards {
			path, size := storage.Join(dir, shard.Name), dataset.Size(shard.Name)
			files = append(files, recordFile{
				path:    path,
				size:    size,
				shard:   shardfile.File{Path: path, Size: size, Spec: (*schema.Spec)(spec), Open: open},
				records: shard.Records,
				open: func(offset, length int64) (io.ReadCloser, error) {
					return dataset.Open(ctx, shard.Name, offset, length)
				},
			})
		}
	}
	return files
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
