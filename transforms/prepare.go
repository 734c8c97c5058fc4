package transforms

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms/internal/publish"
)

// prepared is a build that holds its output.
type prepared struct {
	output   *publish.Output
	current  *shards.Manifest
	upToDate bool
	// isWaiting says that some files were not ready.
	isWaiting bool
	plan      plan
}

// prepare finds the input, claims the output, and works out what is to be done.
func (j *job) prepare(ctx context.Context) (*prepared, error) {
	files, err := j.findFiles(ctx)
	if err != nil {
		return nil, err
	}
	output, err := publish.Claim(ctx, j.Spec.Output.Dir, j.Options.LeaseTerm)
	if err != nil {
		return nil, err
	}
	p := &prepared{output: output}
	if j.Options.Append && j.Spec.Input.Format != "files" {
		// An empty file may yet be filled, which would be a change if it were listed.
		files = slices.DeleteFunc(files, func(f sources.File) bool { return f.Size == 0 && !f.IsPipe })
	}
	if files, err = j.decide(ctx, p, files); err == nil && !p.upToDate {
		err = j.writePlan(ctx, p, files)
	}
	if err != nil {
		_ = p.finish(ctx, err) // the first error says more
		return nil, err
	}
	return p, nil
}

func (j *job) findFiles(ctx context.Context) ([]sources.File, error) {
	files, err := sources.Find(ctx, j.Spec, sources.FindOptions{Exclude: j.Spec.Output.Dir, AllowNone: j.Options.Ready != nil, Warn: j.warn})
	if errors.Is(err, sources.ErrNoMatch) && j.Options.Append {
		// The inputs of a dataset that grows may have been cleared away.
		if _, noDataset := shards.ReadManifest(ctx, j.Spec.Output.Dir); noDataset == nil {
			j.warn(err.Error())
			return sources.Find(ctx, j.Spec, sources.FindOptions{Exclude: j.Spec.Output.Dir, AllowNone: true, Warn: j.warn})
		}
	}
	for i := 0; i < len(files) && err == nil && !j.isLocal(); i++ {
		// Workers elsewhere have another working folder.
		below := len(files[i].Path) - files[i].RootLength
		files[i].Path, err = storage.Abs(files[i].Path)
		files[i].RootLength = len(files[i].Path) - below
	}
	return files, err
}

// finish clears temporary files, but for those that a build after this failed one could reuse, and gives up the output.
func (p *prepared) finish(ctx context.Context, failure error) error {
	ctx = context.WithoutCancel(ctx)
	resumable := p.upToDate && p.isWaiting || failure != nil && !errors.As(failure, new(*sources.DataError))
	return cmp.Or(p.output.Clean(ctx, resumable), p.output.Release(ctx))
}
